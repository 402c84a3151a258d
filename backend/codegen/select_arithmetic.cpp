#include <algorithm>
#include <bit>

#include "backend/codegen/selector.hpp"
#include "backend/error.hpp"

namespace cruller::codegen {

using gen::MathFunction;
using gen::Opcode;
using gen::Type;
using ir::Op;
using ir::Value;

namespace {

// The operations that are one instruction, on operands of the result's type.
struct Direct {
  Op op;
  Opcode opcode;
  bool is_signed = true;
  gen::Condition condition = gen::Condition::None;
  bool saturate = false;
  MathFunction function = MathFunction::None;
};

constexpr Direct math(Op op, MathFunction function, bool is_signed = true) {
  return {.op = op, .opcode = Opcode::Math, .is_signed = is_signed, .function = function};
}

constexpr Direct kDirect[] = {
    {Op::And, Opcode::And},
    {Op::Or, Opcode::Or},
    {Op::Xor, Opcode::Xor},
    {Op::UMin, Opcode::Sel, false, gen::Condition::Less},
    {Op::UMax, Opcode::Sel, false, gen::Condition::GreaterEqual},
    {Op::SMin, Opcode::Sel, true, gen::Condition::Less},
    {Op::SMax, Opcode::Sel, true, gen::Condition::GreaterEqual},
    {Op::FMin, Opcode::Sel, true, gen::Condition::Less},
    {Op::FMax, Opcode::Sel, true, gen::Condition::GreaterEqual},
    {.op = Op::UAddSat, .opcode = Opcode::Add, .is_signed = false, .saturate = true},
    {.op = Op::SAddSat, .opcode = Opcode::Add, .saturate = true},
    {Op::Clz, Opcode::Lzd, false},
    {Op::PopCount, Opcode::Cbit, false},
    {Op::BitReverse, Opcode::Bfrev, false},
    {Op::FAdd, Opcode::Add},
    {Op::FMul, Opcode::Mul},
    {Op::Floor, Opcode::Rndd},
    {Op::Ceil, Opcode::Rndu},
    {Op::RoundZero, Opcode::Rndz},
    {Op::RoundEven, Opcode::Rnde},
    math(Op::UDiv, MathFunction::IntQuotient, false),
    math(Op::SDiv, MathFunction::IntQuotient),
    math(Op::URem, MathFunction::IntRemainder, false),
    math(Op::SRem, MathFunction::IntRemainder),
    math(Op::FDiv, MathFunction::Divide),
    math(Op::Rcp, MathFunction::Inv),
    math(Op::Sqrt, MathFunction::Sqrt),
    math(Op::Rsqrt, MathFunction::Rsqrt),
    math(Op::Exp2, MathFunction::Exp),
    math(Op::Log2, MathFunction::Log),
    math(Op::Sin, MathFunction::Sin),
    math(Op::Cos, MathFunction::Cos),
    math(Op::Pow, MathFunction::Pow),
};

constexpr uint32_t kFloatOne = 0x3F800000;

Reg magnitude(Reg reg) {
  reg.negate = false;
  reg.absolute = true;
  return reg;
}

}  // namespace

Reg Selector::arithmetic(const ir::Instruction& instruction) {
  const MachineBuilder builder = builder_for(instruction.result());
  const Type type = machine_type(instruction.result().type());
  const Value a = instruction.operands.front();
  const Value b = instruction.operands.back();
  const auto in_register = [&](Reg reg) { return reg.is_immediate() ? builder.copy(reg) : reg; };
  if (const Reg part = aligned_field(instruction); !part.is_null()) {
    const ValueInfo& result = info(instruction.result());
    if (result.uses == 1 && !result.is_used_elsewhere) info(instruction.result()).narrow = part;
    return builder.compute(Opcode::Mov, type, {part});
  }
  switch (instruction.op) {
    case Op::Copy:
    case Op::Spread: return builder.copy(integer(a, true));
    case Op::Bitcast: return in_register(plain(a));
    case Op::FNeg: return -in_register(view(a));
    case Op::FAbs: return magnitude(in_register(view(a)));
    case Op::Abs: return builder.copy(magnitude(in_register(view(a))));
    case Op::Add:
    case Op::Sub: return add(builder, a, b, instruction.op == Op::Sub);
    case Op::FSub: return commutative(builder, Opcode::Add, view(a), -view(b));
    case Op::FMin:
      // Saturation clamps to [0, 1], and makes 0 of a NaN as the maximum does.
      if (const passes::Fact inner = facts_[a]; b.is_constant(kFloatOne) && type == Type::F &&
                                                inner.op == Op::FMax && inner.operands[1].is_constant(0)) {
        return builder.compute(Opcode::Mov, type, {view(inner.operands[0])}, {.saturate = true});
      }
      break;
    case Op::Fma:
      return builder.compute(
          Opcode::Mad, type,
          {fma_operand(builder, b), fma_operand(builder, a), fma_operand(builder, instruction.operands[1])});
    case Op::Mul:
    case Op::UMulWide:
    case Op::SMulWide: return multiply(builder, instruction);
    case Op::UMulHigh: return builder.multiply_high(integer(a, false), integer(b, false));
    case Op::SMulHigh: return builder.multiply_high(integer(a, true), integer(b, true));
    case Op::Or:
      if (const Reg rotated = rotation(builder, a, b); !rotated.is_null()) return rotated;
      break;
    case Op::Shl:
    case Op::LShr:
    case Op::AShr: return shift(builder, instruction);
    case Op::Ctz:
      return commutative(builder, Opcode::Sel, builder.compute(Opcode::Fbl, Type::UD, {integer(a, false)}),
                         ud(32), {.condition = gen::Condition::Less});
    case Op::Select: {
      if (const Reg mask = comparison_mask(instruction); !mask.is_null()) return mask;
      const Reg if_true = view(instruction.operands[1]);
      const Reg if_false = view(b);
      return if_true.is_immediate()
                 ? builder.compute(Opcode::Sel, type, {if_false, if_true}, {.predicate = -predicate(a)})
                 : builder.compute(Opcode::Sel, type, {if_true, if_false}, {.predicate = predicate(a)});
    }
    case Op::ZExt:
    case Op::SExt:
    case Op::FConvert:
    case Op::UToF:
    case Op::SToF:
    case Op::FToU:
    case Op::FToS: return convert(builder, instruction);
    case Op::Trunc:
    case Op::Extract:
    case Op::Pack: return piece(builder, instruction);
    default: break;
  }

  const Direct* direct = std::ranges::find(kDirect, instruction.op, &Direct::op);
  if (direct == std::end(kDirect))
    throw CompileError("no instruction for " + std::string(ir::info(instruction.op).name));
  const auto read = [&](Value value) {
    return ir::is_float(value.type()) ? view(value) : integer(value, direct->is_signed);
  };
  const Controls controls{
      .condition = direct->condition, .saturate = direct->saturate, .function = direct->function};
  const Reg first = read(a);
  if (instruction.operands.size() == 1) return builder.compute(direct->opcode, first.type, {first}, controls);
  if (ir::has(instruction.op, ir::kCommutative))
    return commutative(builder, direct->opcode, first, read(b), controls);
  return builder.compute(direct->opcode, first.type, {first, read(b)}, controls);
}

// The byte or word of a dword that a shift and a mask leave, as a view; else a null register.
Reg Selector::aligned_field(const ir::Instruction& instruction) {
  if ((instruction.op != Op::And && instruction.op != Op::LShr) ||
      instruction.result().type() != ir::Type::I32 || !instruction.operands[0].is_result() ||
      !instruction.operands[1].is_constant())
    return {};
  Value whole = instruction.operands[0];
  const uint64_t constant = instruction.operands[1].bits();
  uint64_t start = instruction.op == Op::LShr ? constant % 32 : 0;
  const uint64_t mask = instruction.op == Op::LShr ? UINT32_MAX >> start : constant;
  if (mask != UINT8_MAX && mask != UINT16_MAX) return {};
  const unsigned bits = std::popcount(mask);
  if (const passes::Fact inner = facts_[whole];
      instruction.op == Op::And && inner.op == Op::LShr && inner.operands[0].is_result() &&
      inner.operands[1].is_constant() && inner.operands[1].bits() % bits == 0 &&
      inner.operands[1].bits() < 32 && info(whole).uses == 1 && !info(whole).is_used_elsewhere) {
    whole = inner.operands[0];
    start = inner.operands[1].bits();
  }
  const Reg source = plain(whole);
  return source.stride > 4 ? Reg{} : source.as(integer_type(bits / 8, false), start / bits);
}

Reg Selector::commutative(const MachineBuilder& builder, Opcode opcode, Reg a, Reg b,
                          const Controls& controls) {
  const Type type = a.size() >= b.size() ? a.type : b.type;
  if (a.is_immediate()) std::swap(a, b);
  return builder.compute(opcode, type, {a, b}, controls);
}

Reg Selector::add(const MachineBuilder& builder, Value a, Value b, bool subtract) {
  Reg first = view(a);
  Reg second = view(b);
  // One operand can be read unextended, if the other has the result's size.
  const auto unextended = [&](Value value, Reg& reg, const Reg& other) {
    const Reg narrow = narrow_form(value);
    if (narrow.is_null() || (other.size() == 8 && (narrow.size() == 1 || other.is_immediate()))) return false;
    reg = narrow;
    return true;
  };
  if (!unextended(a, first, second) && !subtract) unextended(b, second, first);
  return commutative(builder, Opcode::Add, first, subtract ? -second : second);
}

// A three-source instruction cannot repeat a double across its lanes.
Reg Selector::fma_operand(const MachineBuilder& builder, Value value) {
  const Reg reg = view(value);
  if (reg.type != Type::DF || !reg.is_scalar() || builder.is_scalar()) return reg;
  const auto [entry, is_new] = repeated_doubles_.try_emplace({value.is_result(), value.bits()});
  if (is_new) entry->second = builder.unmasked(8).copy(reg);
  entry->second.repeats = true;
  return entry->second;
}

// The same number in 16 bits or fewer, if it is known to fit; else a null register.
Reg Selector::as_word(Value value) {
  if (value.is_constant() && value.signed_bits() == static_cast<int16_t>(value.bits()))
    return view(value).as(Type::W);
  if (const Reg narrow = narrow_form(value); !narrow.is_null()) return narrow;
  return facts_.bound(value) <= UINT16_MAX ? view(value).as(Type::UW) : Reg{};
}

Reg Selector::multiply(const MachineBuilder& builder, const ir::Instruction& instruction) {
  Value a = instruction.operands[0];
  Value b = instruction.operands[1];
  const bool is_signed = instruction.op != Op::UMulWide;
  const Type type = machine_type(instruction.result().type(), is_signed);
  if (instruction.op != Op::Mul || a.type() != ir::Type::I32) {
    return builder.compute(Opcode::Mul, type, {integer(a, is_signed), integer(b, is_signed)});
  }
  // A dword times a word is twice as fast, and the word must come second.
  if (b.is_result() && as_word(b).is_null()) std::swap(a, b);
  const Reg word = as_word(b);
  if (word.is_null()) return builder.compute(Opcode::Mul, type, {view(a), view(b)});
  const Reg narrow = narrow_form(a);
  return builder.compute(Opcode::Mul, type, {narrow.is_null() ? view(a) : narrow, word});
}

Reg Selector::shift(const MachineBuilder& builder, const ir::Instruction& instruction) {
  const Reg value = integer(instruction.operands[0], instruction.op != Op::LShr);
  Value count = instruction.operands[1];
  // OpenCL C takes the count modulo the width, and so does the hardware for dwords and qwords.
  const passes::Fact masking = facts_[count];
  if (value.size() >= 4 && masking.op == Op::And && masking.operands[1].is_constant(8 * value.size() - 1))
    count = masking.operands[0];
  const Opcode opcode = instruction.op == Op::Shl    ? Opcode::Shl
                        : instruction.op == Op::LShr ? Opcode::Shr
                                                     : Opcode::Asr;
  // A 64-bit immediate would be shortened, and the shift with it.
  const Reg source = value.is_immediate() ? builder.scalar().copy(value) : value;
  // A product widens its sources, which a shift does not.
  const Reg narrow = narrow_form(instruction.operands[0]);
  if (opcode == Opcode::Shl && value.size() == 4 && count.is_constant() && count.bits() < 15 &&
      !narrow.is_null())
    return builder.compute(Opcode::Mul, value.type, {narrow, Reg::immediate(Type::W, 1U << count.bits())});
  return builder.compute(opcode, value.type, {source, integer(count, gen::is_signed(value.type))});
}

// `a | b` as one instruction, if they are the two pieces of a rotation and the GPU has one; else a null
// register.
Reg Selector::rotation(const MachineBuilder& builder, Value a, Value b) {
  if (facts_[a].op != Op::Shl) std::swap(a, b);
  const passes::Fact left = facts_[a];
  const passes::Fact right = facts_[b];
  if (!traits_.has_rotate || a.type() != ir::Type::I32 || left.op != Op::Shl || right.op != Op::LShr ||
      left.operands[0] != right.operands[0] || !left.operands[1].is_constant() ||
      !right.operands[1].is_constant(32 - left.operands[1].bits())) {
    return {};
  }
  return builder.compute(Opcode::Rol, Type::UD,
                         {integer(left.operands[0], false), integer(left.operands[1], false)});
}

Reg Selector::convert(const MachineBuilder& builder, const ir::Instruction& instruction) {
  const Op op = instruction.op;
  const Value a = instruction.operands[0];
  const bool is_signed = op != Op::ZExt && op != Op::UToF && op != Op::FToU;
  const Type type = machine_type(instruction.result().type(), is_signed);
  Reg source = ir::is_float(a.type()) ? view(a) : integer(a, is_signed);
  if (source.is_immediate()) source = builder.scalar().copy(source);
  if (const Reg narrow = narrow_form(a); !narrow.is_null() && (is_signed || !gen::is_signed(narrow.type)) &&
                                         (narrow.size() > 1 || gen::size_of(type) < 8)) {
    source = narrow;
  }

  if (op == Op::ZExt || op == Op::SExt) {
    info(instruction.result()).narrow = source;
    // Bytes do not convert straight to 64 bits.
    if (source.size() == 1 && gen::size_of(type) == 8)
      source = builder.compute(Opcode::Mov, integer_type(4, is_signed), {source});
  }
  // A narrower result is written at the source's stride, except for halves where floats mix.
  const bool is_packed = type == Type::HF && !builder.is_scalar() && traits_.has_mixed_float;
  const Reg dst = builder.temporary(type, is_packed ? 0 : source.size());
  builder.emit(Opcode::Mov, dst, {source},
               {.saturate = (op == Op::FToU || op == Op::FToS) && dst.size() < 4});
  return dst.stride == 8 && dst.size() < 8 ? builder.copy(dst.as(integer_type(dst.size(), true))) : dst;
}

Reg Selector::piece(const MachineBuilder& builder, const ir::Instruction& instruction) {
  const Type type = machine_type(instruction.result().type());
  if (instruction.op == Op::Pack) {
    // A message wants a dword for each lane.
    const Reg whole = builder.temporary(type, info(instruction.result()).is_stored ? 4 : 0);
    for (unsigned i = 0; i < instruction.operands.size(); ++i) {
      Reg part = integer(instruction.operands[i], false);
      // An immediate byte is a word, which could only be written to an even address.
      if (part.is_immediate() && part.size() == 1) part = builder.scalar().copy(part);
      builder.move(whole.as(part.type, i), part);
    }
    return whole;
  }
  const Reg part = view(instruction.operands[0]).as(type, instruction.index);
  // A view into qwords would keep all of them, and split each instruction that reads it.
  const bool is_shared = info(instruction.result()).uses > 1 || info(instruction.result()).is_used_elsewhere;
  return part.is_immediate() || (part.stride == 8 && is_shared) ? builder.copy(part) : part;
}

}  // namespace cruller::codegen
