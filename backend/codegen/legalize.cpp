// Turns an operation on whole SIMD values into instructions that this GPU takes. gen/isa has the rules that
// are obeyed here, each with its source.
#include <algorithm>

#include "backend/codegen/machine_builder.hpp"

namespace cruller::codegen {

using gen::Generation;
using gen::kRegisterBytes;
using gen::Opcode;
using gen::Type;

namespace {

// An immediate has no byte type, and no 64-bit one unless it is moved.
Reg shortened(Reg reg) {
  const unsigned unused = 64 - 8 * reg.size();
  const int64_t value = gen::is_signed(reg.type) ? static_cast<int64_t>(reg.bits << unused) >> unused
                                                 : static_cast<int64_t>(reg.bits << unused >> unused);
  if (reg.size() == 1) return Reg::immediate(Type::W, value);
  if (reg.size() != 8 || reg.type == Type::DF) return reg;
  if (reg.bits <= UINT32_MAX) return ud(reg.bits);
  return reg.type == Type::Q && value == static_cast<int32_t>(value) ? Reg::immediate(Type::D, value) : reg;
}

bool is_integer_dword(const Reg& reg) { return reg.size() == 4 && !gen::is_float(reg.type); }
bool is_qword(const Reg& reg) { return reg.size() == 8; }

// Gen7 runs an instruction that writes two registers as two of eight lanes, a register apart in each operand.
bool has_equal_halves(const Reg& dst, std::span<const Reg> sources) {
  return dst.stride == 4 && std::ranges::all_of(sources, [&](const Reg& source) {
           const bool is_widened =
               &source == sources.data() && source.stride == 2 && source.size() == 2 && dst.size() == 4;
           return source.is_scalar() || source.stride == 4 || is_widened;
         });
}

}  // namespace

void MachineBuilder::emit(Opcode opcode, Reg dst, std::initializer_list<Reg> sources,
                          const Controls& controls) const {
  if (emit_substitute(opcode, dst, sources)) return;
  ir::SmallVector<Reg, 3> legal;
  for (const Reg& source : sources)
    legal.push_back(legal_source(opcode, source, legal.size(), sources.size()));

  const unsigned step = split_size(opcode, dst, {legal.data(), legal.size()}, controls);
  const bool needs_alignment = traits().has_64bit_region_rules && step > 1 && !dst.is_null() &&
                               (is_qword(dst) || std::ranges::any_of(legal, is_qword));
  for (unsigned lane = 0; lane < lanes_; lane += step) {
    ir::SmallVector<Reg, 3> parts;
    for (const Reg& source : legal) {
      const Reg part = source.from_lane(lane);
      parts.push_back(needs_alignment ? aligned_with(dst.from_lane(lane), part, step) : part);
    }
    emit_part(opcode, dst.from_lane(lane), {parts.data(), parts.size()}, controls, lane, step);
  }
}

// Emits other instructions in the place of one that the GPU lacks, and says whether it did.
bool MachineBuilder::emit_substitute(Opcode opcode, Reg dst, std::span<const Reg> sources) const {
  if (opcode == Opcode::Mov && is_qword(dst) && !traits().has_int64) {
    for (unsigned half = 0; half < 2; ++half) move(dst.as(Type::UD, half), sources[0].as(Type::UD, half));
    return true;
  }
  if (opcode == Opcode::Mov && dst.type == Type::HF && sources[0].type == Type::HF && !traits().has_half) {
    move(dst.as(Type::UW), sources[0].as(Type::UW));
    return true;
  }
  // An Atom would want each dword in a qword of its own.
  const bool multiplies_dwords =
      traits().has_dword_multiply && (is_scalar() || !traits().has_64bit_region_rules);
  if (opcode == Opcode::Mul && !multiplies_dwords && is_integer_dword(dst) &&
      std::ranges::all_of(sources, is_integer_dword)) {
    multiply_by_halves(dst, sources[0], sources[1]);
    return true;
  }
  return false;
}

void MachineBuilder::multiply_by_halves(Reg dst, Reg a, Reg b) const {
  const Reg product = compute(Opcode::Mul, dst.type, {a, b.as(Type::UW, 0)});
  const Reg upper = compute(Opcode::Mul, dst.type, {a, b.as(Type::UW, 1)});
  emit(Opcode::Add, product.as(Type::UW, 1), {product.as(Type::UW, 1), upper.as(Type::UW, 0)});
  move(dst, product);
}

Reg MachineBuilder::multiply_high(Reg a, Reg b) const {
  if (a.is_immediate()) a = scalar().copy(a);
  // Ivy Bridge would take the accumulator that integers lack for the second eight lanes.
  if (traits().generation == Generation::Gen7 && lanes_ > 8 && !is_unmasked_)
    return copy(unmasked(lanes_).multiply_high(a, b));
  // The result's place in its register chooses the accumulator's channel.
  const Reg high = is_scalar() ? whole_registers(a.type) : temporary(a.type);
  const Reg accumulator{.kind = Reg::Kind::Accumulator, .type = a.type};
  const unsigned step = std::min(lanes_, 8U);
  for (unsigned lane = 0; lane < lanes_; lane += step) {
    const Reg whole[] = {a.from_lane(lane), b.from_lane(lane)};
    const Reg low[] = {whole[0], traits().generation < Generation::Gen8 ? whole[1] : whole[1].as(Type::UW)};
    emit_part(Opcode::Mul, accumulator, low, {}, lane, step);
    emit_part(Opcode::Mach, high.from_lane(lane), whole, {}, lane, step).accumulator_write = true;
  }
  return is_scalar() ? copy(high) : high;
}

Reg MachineBuilder::legal_source(Opcode opcode, Reg source, size_t position, size_t source_count) const {
  const bool is_gen7 = traits().generation < Generation::Gen8;
  if (source.is_immediate()) {
    const Reg immediate = shortened(source);
    const bool is_last_of_two = source_count == 2 && position == 1 && !(is_gen7 && opcode == Opcode::Math);
    if (opcode == Opcode::Mov || (is_last_of_two && immediate.size() < 8)) return immediate;
    source = scalar().copy(source);
  }
  const MachineBuilder alike = source.is_scalar() ? scalar() : *this;
  if (is_gen7 && source.negate && gen::info(opcode).has(gen::kLogic))
    return alike.compute(Opcode::Not, source.type, {-source});
  // Gen7's manual lists no byte among the sources of a product.
  if (source.size() == 1 &&
      ((traits().generation >= Generation::Gen11 && position != 0) || (is_gen7 && opcode == Opcode::Mul)))
    return alike.compute(Opcode::Mov, Type::W, {source});
  if (source_count < 3) return source;
  // Three-source instructions have no regions: a source is packed, or a dword that is repeated.
  const bool is_legal = source.is_scalar() || is_scalar()
                            ? source.offset % 4 == 0
                            : source.stride == source.size() && source.offset % 16 == 0;
  return is_legal ? source : copy(source);
}

// `lanes` of the source, lying in their registers as those of `dst` do.
Reg MachineBuilder::aligned_with(Reg dst, Reg source, unsigned lanes) const {
  const unsigned offset = dst.offset % kRegisterBytes;
  if (source.is_scalar() || (source.stride == dst.stride && source.offset % kRegisterBytes == offset))
    return source;
  Reg aligned = source;
  aligned.vreg = whole_registers(source.type, 2).vreg;
  aligned.offset = offset;
  aligned.stride = dst.stride;
  const Type piece = integer_type(std::min(source.size(), 4U), false);
  for (unsigned i = 0; i < source.size() / gen::size_of(piece); ++i) {
    Reg from = source.as(piece, i);
    from.negate = from.absolute = false;
    unmasked(lanes).emit_part(Opcode::Mov, aligned.as(piece, i), {&from, 1}, {}, 0, lanes);
  }
  return aligned;
}

unsigned MachineBuilder::split_size(Opcode opcode, Reg dst, std::span<const Reg> sources,
                                    const Controls& controls) const {
  unsigned lanes = std::min(lanes_, 16U);
  const auto limit_by = [&](const Reg& reg) {
    lanes = std::min({lanes, kMaxOperandBytes / std::max<unsigned>(reg.size(), reg.stride),
                      reg.is_scalar() ? lanes : reg.part_lanes});
  };
  limit_by(dst);
  std::ranges::for_each(sources, limit_by);
  if (traits().generation < Generation::Gen8 && lanes * dst.stride > kRegisterBytes &&
      !has_equal_halves(dst, sources))
    lanes = kRegisterBytes / dst.stride;

  const bool mixes_floats = opcode == Opcode::Mov && gen::is_float(dst.type) &&
                            gen::is_float(sources[0].type) && dst.type != sources[0].type;
  const bool divides_integers = opcode == Opcode::Math && controls.function >= gen::MathFunction::IntDivide;
  const bool is_narrow_ternary = sources.size() == 3 && !traits().has_simd16_three_source;
  const bool is_narrow_comparison =
      opcode == Opcode::Cmp && traits().generation == Generation::Gen7 && dst.size() == 4;
  return mixes_floats || divides_integers || is_narrow_ternary || is_narrow_comparison ? std::min(lanes, 8U)
                                                                                       : lanes;
}

}  // namespace cruller::codegen
