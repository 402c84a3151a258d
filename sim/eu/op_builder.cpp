#include "sim/eu/op_builder.hpp"

#include <algorithm>

#include "sim/eu/numbers.hpp"
#include "sim/eu/operands.hpp"
#include "sim/eu/send.hpp"

namespace cruller::sim::eu {
namespace {

using gen::Condition;
using gen::Type;
using vector::Primitive;

struct Unit {
  decltype(&vector::sse2::find_arithmetic) arithmetic;
  decltype(&vector::sse2::find_conversion) conversion;
  decltype(&vector::sse2::find_math) math;
  decltype(&vector::sse2::find_access) access;
};

const Unit& functions_of(VectorUnit unit) {
  using namespace vector;
  static constexpr Unit kSse2{sse2::find_arithmetic, sse2::find_conversion, sse2::find_math,
                              sse2::find_access};
  static constexpr Unit kAvx2{avx2::find_arithmetic, avx2::find_conversion, avx2::find_math,
                              avx2::find_access};
  static constexpr Unit kAvx512{avx512::find_arithmetic, avx512::find_conversion, avx512::find_math,
                                avx512::find_access};
  return unit == VectorUnit::Avx512 ? kAvx512 : unit == VectorUnit::Avx2 ? kAvx2 : kSse2;
}

const Op* set_predicate(Thread& thread, const Op* op, uint32_t lanes) {
  thread.selector = lanes;
  thread.predicated = enabled_lanes(thread, op) & lanes;
  return next(thread, op);
}

const Op* plain_predicate(Thread& thread, const Op* op) {
  return set_predicate(thread, op, read_predicate(thread, op));
}

const Op* any_predicate(Thread& thread, const Op* op) {
  return set_predicate(thread, op, predicate_lanes(thread, op->step->instruction));
}

// Packs source number src[2], whatever its region.
template <class T>
const Op* gather(Thread& thread, const Op* op) {
  const Step& step = *op->step;
  const unsigned index = op->src[2];
  const gen::Operand& operand = step.instruction.src[index];
  uint8_t* to = bytes(thread, op->dst);
  if (operand.is_grf() && !operand.indirect) {
    const uint8_t* from = thread.grf + operand.byte_address();
    for (unsigned lane = 0; lane < step.instruction.exec_size; ++lane)
      store(to + lane * sizeof(T), load<T>(from + step.element_offsets[index][lane]));
  } else {
    thread.step = &step;
    for_each_lane(enabled_lanes(thread, op), [&](unsigned lane) {
      store(to + lane * sizeof(T), T(read_element(thread, step, index, lane)));
    });
  }
  return next(thread, op);
}

// The reverse, for the destination.
const Op* scatter(Thread& thread, const Op* op) {
  const Step& step = *op->step;
  const unsigned stride = op->kind[0] == SourceKind::Packed ? size_of(step.instruction.dst.type) : 0;
  thread.step = &step;
  for_each_lane(enabled_lanes(thread, op), [&](unsigned lane) {
    write_element(thread, step, lane,
                  op->kind[0] == SourceKind::Immediate
                      ? op->immediate
                      : load<uint64_t>(bytes(thread, op->src[0] + lane * stride)));
  });
  return next(thread, op);
}

// The distance in bytes between the elements of the lanes, if they are evenly spaced.
std::optional<unsigned> even_stride(const Step& step, unsigned which) {
  const auto& offsets = step.element_offsets[which];
  const unsigned stride = step.instruction.exec_size == 1 ? 0 : offsets[1];
  for (unsigned lane = 0; lane < step.instruction.exec_size; ++lane) {
    if (offsets[lane] != lane * stride) return std::nullopt;
  }
  return stride;
}

// Whether lanes of `stride` bytes can be narrowed to an element.
bool is_container(unsigned stride, unsigned size) {
  return std::has_single_bit(stride) && stride > size && stride <= 8;
}

uint64_t convert_constant(Value value, Type to) {
  if (!is_float(value.type)) {
    const Integer integer = integer_value(value.type, value.bits);
    return is_float(to) ? float_bits(to, static_cast<long double>(integer)) : uint64_t(integer);
  }
  const double real = float_value(value.type, value.bits);
  return is_float(to) ? float_bits(to, real) : uint64_t(truncate_to(to, real));
}

}  // namespace

VectorUnit best_vector_unit() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
    return VectorUnit::Sse2;
  const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq");
  return avx512 ? VectorUnit::Avx512 : VectorUnit::Avx2;
}

OpBuilder::OpBuilder(const Step& step, VectorUnit unit, std::vector<Op>& ops)
    : step_(step),
      instruction_(step.instruction),
      unit_(unit),
      ops_(ops),
      width_(instruction_.exec_size == 1 ? 1 : std::max<unsigned>(instruction_.exec_size, 8)) {}

Op OpBuilder::masked(Handler run) const {
  const bool predicated = instruction_.predicate != gen::Predicate::None &&
                          instruction_.opcode != gen::Opcode::Sel &&
                          format_of(instruction_) != gen::InstructionFormat::Branch;
  Op op{.run = run,
        .step = &step_,
        .immediate = instruction_.predicate_inverted ? ~0U : 0,
        .lanes = low_lanes(instruction_.exec_size) & write_mask_lanes(instruction_),
        .shift = predicated ? uint8_t{0} : instruction_.channel_offset,
        .flag_shift = uint8_t(flag_shift_of(instruction_)),
        .flag_register = uint8_t(1 << instruction_.flag / 2)};
  if (instruction_.opcode == gen::Opcode::Smov) op.lanes &= instruction_.src[1].immediate;
  if (!instruction_.no_mask) op.mask_word = offsetof(Thread, active);
  if (predicated) op.mask_word = offsetof(Thread, predicated);
  return op;
}

void OpBuilder::evaluate_predicate() {
  if (instruction_.predicate == gen::Predicate::None) return;
  Op& op = ops_.emplace_back(
      masked(instruction_.predicate == gen::Predicate::Normal ? plain_predicate : any_predicate));
  op.mask_word = instruction_.no_mask ? offsetof(Thread, all_lanes) : offsetof(Thread, active);
  op.shift = instruction_.channel_offset;
}

unsigned OpBuilder::width_for(std::initializer_list<Value> sources) const {
  return std::ranges::any_of(sources, [](const Value& value) { return value.kind == SourceKind::Packed; })
             ? width_
             : 1;
}

Value OpBuilder::emit(Handler run, Type type, unsigned width, std::array<Value, 3> sources) {
  // An operation has room for one constant.
  bool has_constant = false;
  for (Value& value : sources) {
    if (value.kind != SourceKind::Immediate || value.offset == kUnused) continue;
    if (has_constant) value = emit(find_arithmetic(Primitive::Move, Type::UQ, 1), value.type, 1, {value});
    has_constant = true;
  }
  failed_ |= run == nullptr || temporaries_ == kTemporaries;
  Op op{.run = run,
        .step = &step_,
        .lanes = low_lanes(width),
        .dst = uint16_t(offsetof(Thread, temporaries) + temporaries_++ * kTemporaryBytes)};
  for (unsigned i = 0; i < sources.size(); ++i) {
    if (sources[i].offset == kUnused) continue;
    op.src[i] = sources[i].offset;
    op.kind[i] = sources[i].kind;
    if (sources[i].kind == SourceKind::Immediate) op.immediate = sources[i].bits;
  }
  ops_.push_back(op);
  last_value_op_ = width == width_ ? ops_.size() : 0;
  last_value_size_ = size_of(type);
  return {type, width == 1 ? SourceKind::Scalar : SourceKind::Packed, op.dst};
}

Handler OpBuilder::find_arithmetic(Primitive primitive, Type type, unsigned width) const {
  const bool moves_bits =
      primitive <= Primitive::Select || (primitive >= Primitive::And && primitive <= Primitive::Xor);
  return functions_of(unit_).arithmetic(primitive, moves_bits ? integer_type(size_of(type)) : type, width);
}

Value OpBuilder::source(unsigned index) {
  const gen::Operand& operand = instruction_.src[index];
  const unsigned size = size_of(operand.type);
  if (operand.is_immediate() && !is_vector(operand.type)) return constant(operand.type, operand.immediate);
  if (std::optional<unsigned> stride = even_stride(step_, index);
      stride && !operand.indirect && !operand.is_immediate()) {
    if (operand.is(gen::Arf::Accumulator)) *stride = *stride / size * 8;
    const Value value{operand.type, *stride == 0 ? SourceKind::Scalar : SourceKind::Packed,
                      uint16_t(offset_in_thread(operand))};
    if (*stride == 0 || *stride == size) return value;
    if (is_container(*stride, size))
      return retyped(convert(retyped(value, integer_type(*stride)), integer_type(size)), operand.type);
  }
  constexpr std::array<Handler, 4> kGathers{gather<uint8_t>, gather<uint16_t>, gather<uint32_t>,
                                            gather<uint64_t>};
  const Type type = !is_vector(operand.type) ? operand.type : operand.type == Type::VF ? Type::F : Type::W;
  const Value value = emit(kGathers[std::countr_zero(size)], type, width_, {});
  govern(ops_.back());
  ops_.back().src[2] = index;
  last_value_op_ = 0;
  return value;
}

Value OpBuilder::accumulator() const {
  return {Type::Q, width_ == 1 ? SourceKind::Scalar : SourceKind::Packed,
          uint16_t(offsetof(Thread, accumulator) + instruction_.channel_offset % 8 * 8)};
}

Value OpBuilder::convert_once(Value value, Type from, Type to) {
  const unsigned width = width_for({value});
  return emit(functions_of(unit_).conversion(from, to, width), to, width, {value});
}

Value OpBuilder::convert(Value value, Type to) {
  const Type from = value.type;
  const unsigned from_size = size_of(from);
  const unsigned to_size = size_of(to);
  if (from == to) return value;
  if (value.kind == SourceKind::Immediate) return constant(to, convert_constant(value, to));
  if (!is_float(from) && !is_float(to)) {
    if (from_size == to_size || (to_size < from_size && value.kind == SourceKind::Scalar))
      return retyped(value, to);
    if (from_size * to_size == 8 && std::min(from_size, to_size) == 1)
      return convert(convert(value, Type::D), to);
    return retyped(
        convert_once(value, to_size < from_size ? integer_type(from_size) : from, integer_type(to_size)), to);
  }
  if (!is_float(from) && from_size < 4) return convert(convert(value, Type::D), to);
  // Any integer that a float does not hold exactly is beyond the range of half.
  if ((from == Type::HF && to != Type::F) || (to == Type::HF && !is_float(from)))
    return convert(convert(value, Type::F), to);
  if (!is_float(to) && to_size < 4) {
    const Value low = apply(Primitive::Maximum, convert(value, Type::D),
                            constant(Type::D, uint64_t(clamp_to(to, INT32_MIN))));
    return convert(apply(Primitive::Minimum, low, constant(Type::D, uint64_t(clamp_to(to, INT32_MAX)))), to);
  }
  return convert_once(value, from, to);
}

Value OpBuilder::apply(Primitive primitive, Value a, Value b, Value c) {
  const unsigned width = primitive == Primitive::Select ? width_ : width_for({a, b, c});
  return emit(find_arithmetic(primitive, a.type, width), a.type, width, {a, b, c});
}

Value OpBuilder::math(Value a, Value b) {
  const unsigned width = width_for({a, b});
  const Value result = emit(functions_of(unit_).math(a.type, width), a.type, width, {a, b});
  ops_.back().src[2] = uint16_t(unsigned(step_.generation) << 8 | unsigned(instruction_.function));
  return result;
}

void OpBuilder::compare(Condition condition, Value a, Value b, bool sets_flag) {
  constexpr std::array kPrimitives{Primitive::Equal,     Primitive::NotEqual, Primitive::Less,
                                   Primitive::LessEqual, Primitive::Less,     Primitive::LessEqual};
  if (condition > Condition::LessEqual) return fail();
  if (condition == Condition::Greater || condition == Condition::GreaterEqual) std::swap(a, b);
  emit(find_arithmetic(kPrimitives[size_t(condition) - 1], a.type, width_), a.type, width_, {a, b});
  last_value_op_ = 0;
  Op& op = ops_.back();
  op.lanes = 0;
  if (sets_flag) govern(op);
}

void OpBuilder::govern(Op& op) const {
  const Op model = masked(nullptr);
  op.lanes = model.lanes;
  op.mask_word = model.mask_word;
  op.shift = model.shift;
  op.flag_shift = model.flag_shift;
  op.flag_register = model.flag_register;
}

void OpBuilder::write(Value value, unsigned offset, unsigned stride) {
  const unsigned size = size_of(value.type);
  if (stride != size) {
    Value wide = convert(retyped(value, integer_type(size)), integer_type(stride));
    if (wide.kind == SourceKind::Immediate) wide = apply(Primitive::Move, wide);
    emit(find_arithmetic(Primitive::Insert, wide.type, width_), wide.type, width_, {wide});
    ops_.back().immediate = (uint64_t{1} << 8 * size) - 1;
  } else if (last_value_op_ == 0 || last_value_op_ != ops_.size() || value.kind == SourceKind::Immediate ||
             ops_.back().dst != value.offset || last_value_size_ != size) {
    emit(find_arithmetic(Primitive::Move, value.type, width_), value.type, width_, {value});
  }
  last_value_op_ = 0;
  ops_.back().dst = offset;
  govern(ops_.back());
}

void OpBuilder::write_destination(Value value) {
  const gen::Operand& dst = instruction_.dst;
  if (dst.is_null()) return;
  const unsigned size = size_of(dst.type);
  const unsigned stride = instruction_.exec_size == 1 ? size : step_.element_offsets[kDestination][1];
  if (dst.is(gen::Arf::Accumulator)) {
    failed_ |= stride != size;
    return write(value, offset_in_thread(dst), 8);
  }
  if (!dst.indirect && (stride == size || is_container(stride, size)))
    return write(value, offset_in_thread(dst), stride);
  // The lanes are written one by one, so none may still be in the registers.
  if (value.kind != SourceKind::Immediate && value.offset < offsetof(Thread, temporaries))
    value = apply(Primitive::Move, value);
  emit(scatter, value.type, width_, {value});
  govern(ops_.back());
}

void OpBuilder::write_accumulator(Value value) {
  last_value_op_ = 0;
  write(value, accumulator().offset, 8);
}

void OpBuilder::access(const gen::Message& message) {
  const gen::MessageLengths lengths = lengths_of(message);
  const unsigned first_part = gen::message_length(instruction_.descriptor);
  const bool split = gen::extended_message_length(instruction_.extended_descriptor) != 0;
  const Handler run = functions_of(unit_).access(message);
  failed_ |= run == nullptr || (split && first_part != lengths.address) || instruction_.end_of_thread ||
             (lengths.response != 0 && instruction_.dst.is_null());
  Op& op = ops_.emplace_back(masked(run));
  op.lanes &= low_lanes(message.simd);
  op.immediate = step_.window;
  op.src[2] = message.channels;
  op.dst = instruction_.dst.byte_address();
  op.src[0] = instruction_.src[0].byte_address();
  op.src[1] = split ? instruction_.src[1].byte_address() : op.src[0] + lengths.address * gen::kRegisterBytes;
}

}  // namespace cruller::sim::eu
