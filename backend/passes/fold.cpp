#include "backend/passes/fold.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "backend/ir/conditions.hpp"

namespace cruller::passes {

using namespace ir;

namespace {

bool holds(Condition condition, Value a, Value b) {
  switch (condition) {
    case Condition::Eq: return a.bits() == b.bits();
    case Condition::Ne: return a.bits() != b.bits();
    case Condition::Lt: return a.signed_bits() < b.signed_bits();
    case Condition::Le: return a.signed_bits() <= b.signed_bits();
    case Condition::ULt: return a.bits() < b.bits();
    case Condition::ULe: return a.bits() <= b.bits();
    default: return holds(mirrored(condition), b, a);
  }
}

// Only where every GPU agrees with the host: not for NaNs, denormals or zeros of either sign in a limit.
std::optional<uint64_t> evaluate_float(const Instruction& instruction) {
  const auto is_plain = [](float number) { return std::isnormal(number) || number == 0; };
  if (!std::ranges::all_of(instruction.operands, [&](Value operand) {
        return operand.type() == Type::F32 && is_plain(as_float(operand));
      }))
    return std::nullopt;
  const float a = as_float(instruction.operands.front());
  const float b = as_float(instruction.operands.back());
  float result = 0;
  switch (instruction.op) {
    case Op::FAdd: result = a + b; break;
    case Op::FSub: result = a - b; break;
    case Op::FMul: result = a * b; break;
    case Op::Fma: result = std::fma(a, as_float(instruction.operands[1]), b); break;
    default:
      if (a == b && std::signbit(a) != std::signbit(b)) return std::nullopt;
      result = instruction.op == Op::FMin ? std::min(a, b) : std::max(a, b);
  }
  return is_plain(result) ? std::optional(std::bit_cast<uint32_t>(result)) : std::nullopt;
}

std::optional<uint64_t> evaluate(const Instruction& instruction) {
  const Value a = instruction.operands.front();
  const Value b = instruction.operands.back();
  const unsigned width = bit_width(instruction.result().type());
  const uint64_t sign = uint64_t{1} << (width - 1);
  switch (instruction.op) {
    case Op::Add:
    case Op::PtrAdd: return a.bits() + b.bits();
    case Op::Sub: return a.bits() - b.bits();
    case Op::Mul:
    case Op::UMulWide: return a.bits() * b.bits();
    case Op::SMulWide: return a.signed_bits() * b.signed_bits();
    case Op::UDiv: return b.bits() == 0 ? 0 : a.bits() / b.bits();
    case Op::URem: return b.bits() == 0 ? 0 : a.bits() % b.bits();
    case Op::And: return a.bits() & b.bits();
    case Op::Or: return a.bits() | b.bits();
    case Op::Xor: return a.bits() ^ b.bits();
    case Op::Shl: return a.bits() << b.bits() % width;
    case Op::LShr: return a.bits() >> b.bits() % width;
    case Op::AShr: return a.signed_bits() >> b.bits() % width;
    case Op::UMin: return std::min(a.bits(), b.bits());
    case Op::UMax: return std::max(a.bits(), b.bits());
    case Op::SMin: return std::min(a.signed_bits(), b.signed_bits());
    case Op::SMax: return std::max(a.signed_bits(), b.signed_bits());
    case Op::Abs: return a.signed_bits() < 0 ? -a.bits() : a.bits();
    case Op::ICmp: return holds(instruction.condition, a, b);
    case Op::FAdd:
    case Op::FSub:
    case Op::FMul:
    case Op::Fma:
    case Op::FMin:
    case Op::FMax: return evaluate_float(instruction);
    case Op::FNeg: return a.bits() ^ sign;
    case Op::FAbs: return a.bits() & ~sign;
    case Op::ZExt:
    case Op::Trunc:
    case Op::Bitcast: return a.bits();
    case Op::SExt: return a.signed_bits();
    case Op::Extract: return a.bits() >> (width * instruction.index);
    case Op::Pack: {
      uint64_t bits = 0;
      for (size_t i = 0; i < instruction.operands.size(); ++i) {
        bits |= instruction.operands[i].bits() << (i * bit_width(a.type()));
      }
      return bits;
    }
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Value> fold(const Instruction& instruction) {
  const auto is_constant = [](Value operand) { return operand.is_constant(); };
  if (instruction.operands.empty() || !std::ranges::all_of(instruction.operands, is_constant))
    return std::nullopt;
  const std::optional<uint64_t> bits = evaluate(instruction);
  if (!bits) return std::nullopt;
  return Value::constant(instruction.result().type(), *bits);
}

uint64_t identity(Operation operation, Type type) {
  const uint64_t ones = all_ones(type);
  const uint64_t sign = ones / 2 + 1;
  if (is_float(type)) {
    const unsigned fraction_bits = type == Type::F16 ? 10 : type == Type::F32 ? 23 : 52;
    const uint64_t infinity = (sign - 1) >> fraction_bits << fraction_bits;
    if (operation == Operation::Mul) return infinity >> (fraction_bits + 1) << fraction_bits;
    return operation == Operation::Min ? infinity : operation == Operation::Max ? sign | infinity : 0;
  }
  switch (operation) {
    case Operation::Mul: return 1;
    case Operation::Min: return sign - 1;
    case Operation::Max: return sign;
    case Operation::UMin:
    case Operation::And: return ones;
    default: return 0;
  }
}

}  // namespace cruller::passes
