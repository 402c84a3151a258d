#include <algorithm>
#include <bit>

#include "backend/passes/facts.hpp"
#include "backend/passes/passes.hpp"
#include "backend/passes/rewriter.hpp"

namespace cruller::passes {
namespace {

using namespace ir;
using Outcome = std::optional<Value>;

// Its methods build only operations that need no further lowering.
class Lowerer : public Builder {
 public:
  Lowerer(const Builder& builder, const Facts& facts) : Builder(builder), facts_(facts) {}

  Outcome lower(const Instruction& instruction) const {
    if (instruction.operands.empty() || instruction.results.size() != 1) return std::nullopt;
    const Op op = instruction.op;
    const Type type = instruction.result().type();
    const Value a = instruction.operands.front();
    const Value b = instruction.operands.back();
    switch (op) {
      case Op::Mul: return type == Type::I64 ? Outcome(multiply_64(a, b)) : std::nullopt;
      case Op::UMulHigh: return multiply_high(a, b, false);
      case Op::SMulHigh: return multiply_high(a, b, true);
      case Op::UDiv:
      case Op::URem:
      case Op::SDiv:
      case Op::SRem: return resize(divide(op, a, b), type);
      case Op::UAddSat:
        return type == Type::I64 ? Outcome(binary(Op::Add, binary(Op::UMin, a, inverted(b)), b))
                                 : std::nullopt;
      case Op::SAddSat: return type == Type::I64 ? Outcome(saturate_signed(Op::Add, a, b)) : std::nullopt;
      case Op::USubSat: return binary(Op::Sub, binary(Op::UMax, a, b), b);
      case Op::SSubSat: return saturate_signed(Op::Sub, a, b);
      case Op::Clz:
      case Op::Ctz:
      case Op::PopCount: return resize(count_bits(op, a), type);
      case Op::BitReverse: return reverse_bits(a);
      case Op::ZExt:
      case Op::SExt:
        return a.type() == Type::Bool ? Outcome(select(a, Value::constant(type, op == Op::SExt ? -1 : 1),
                                                       Value::constant(type, 0)))
                                      : std::nullopt;
      case Op::FConvert: return convert_float(a, type);
      case Op::UToF:
      case Op::SToF: return integer_to_float(op, a, type);
      case Op::FToU:
      case Op::FToS: return float_to_integer(op, a, type);
      case Op::Pack:
        return instruction.operands.size() == 8 ? Outcome(pack_bytes(instruction)) : std::nullopt;
      case Op::Shuffle: return shuffle(a, b);
      case Op::Reduce:
      case Op::Scan:
      case Op::ScanBefore: return across_narrow_lanes(instruction);
      default: return std::nullopt;
    }
  }

 private:
  Value low(Value a) const { return extract(a, Type::I32, 0); }
  Value high(Value a) const { return extract(a, Type::I32, 1); }
  Value inverted(Value a) const { return binary(Op::Xor, a, ~uint64_t{0}); }
  Value pack(Value low_half, Value high_half) const {
    return emit(Op::Pack, Type::I64, {low_half, high_half});
  }
  Value multiply_wide(Value a, Value b, bool is_signed) const {
    return emit(is_signed ? Op::SMulWide : Op::UMulWide, Type::I64, {a, b});
  }
  Value multiply_high(Value a, Value b, bool is_signed) const { return high(multiply_wide(a, b, is_signed)); }

  Value multiply_64(Value a, Value b) const {
    const auto fits_unsigned = [&](Value x) { return facts_.bound(x) <= UINT32_MAX; };
    const auto fits_signed = [&](Value x) {
      return facts_.bound(x) <= INT32_MAX || facts_[x].op == Op::SExt ||
             (x.is_constant() && x.signed_bits() == static_cast<int32_t>(x.bits()));
    };
    const Value a_low = low(a);
    const Value b_low = low(b);
    if (fits_unsigned(a) && fits_unsigned(b)) return multiply_wide(a_low, b_low, false);
    if (fits_signed(a) && fits_signed(b)) return multiply_wide(a_low, b_low, true);
    const Value product = multiply_wide(a_low, b_low, false);
    Value upper = binary(Op::Mul, high(a), b_low);
    upper = binary(Op::Add, upper, binary(Op::Mul, a_low, high(b)));
    upper = binary(Op::Add, upper, high(product));
    return pack(low(product), upper);
  }

  Value divide(Op op, Value dividend, Value divisor) const {
    const bool is_signed = op == Op::SDiv || op == Op::SRem;
    const Value a = resize(dividend, Type::I32, is_signed);
    if (!divisor.is_constant() || divisor.bits() == 0)
      return binary(op, a, resize(divisor, Type::I32, is_signed));
    const uint64_t constant = is_signed ? divisor.signed_bits() : divisor.bits();
    const Value quotient = is_signed ? divide_signed(a, divisor.signed_bits()) : divide_unsigned(a, constant);
    if (op == Op::UDiv || op == Op::SDiv) return quotient;
    return binary(Op::Sub, a, binary(Op::Mul, quotient, constant));
  }

  // Both multiply by a rounded-up reciprocal (Granlund and Montgomery, 1994).
  Value divide_unsigned(Value a, uint64_t divisor) const {
    const unsigned shift = std::bit_width(divisor) - 1;
    if (std::has_single_bit(divisor)) return binary(Op::LShr, a, shift);
    const uint64_t scaled_one = uint64_t{1} << (32 + shift);
    const uint64_t reciprocal = scaled_one / divisor + 1;
    const uint64_t error = reciprocal * divisor - scaled_one;
    if (error <= (scaled_one - 1) / std::max<uint64_t>(facts_.bound(a), 1)) {
      return binary(Op::LShr, multiply_high(a, i32(reciprocal), false), shift);
    }
    // The reciprocal needs 33 bits: its top one is added apart, halved so that the sum cannot overflow.
    const uint64_t low_bits = (((uint64_t{2} << shift) - divisor) << 32) / divisor + 1;
    const Value partial = multiply_high(a, i32(low_bits), false);
    return binary(Op::LShr, binary(Op::Add, binary(Op::LShr, binary(Op::Sub, a, partial), 1), partial),
                  shift);
  }

  Value divide_signed(Value a, int64_t divisor) const {
    const uint64_t magnitude = std::abs(divisor);
    const unsigned shift = std::bit_width(magnitude) - 1;
    Value quotient = a;
    if (facts_.bound(a) <= INT32_MAX) {
      quotient = divide_unsigned(a, magnitude);
    } else if (!std::has_single_bit(magnitude)) {
      const uint64_t reciprocal = (uint64_t{1} << (32 + shift)) / magnitude + 1;
      const Value floor =
          binary(Op::AShr, binary(Op::Add, multiply_high(a, i32(reciprocal), true), a), shift);
      quotient = binary(Op::Add, floor, binary(Op::LShr, a, 31));
    } else if (shift != 0) {
      const Value bias = binary(Op::LShr, shift == 1 ? a : binary(Op::AShr, a, 31), 32 - shift);
      quotient = binary(Op::AShr, binary(Op::Add, a, bias), shift);
    }
    return divisor < 0 ? binary(Op::Sub, i32(0), quotient) : quotient;
  }

  Value saturate_signed(Op op, Value a, Value b) const {
    const Type type = a.type();
    const Value wrapped = binary(op, a, b);
    const Value signs = binary(Op::Xor, op == Op::Sub ? a : wrapped, b);
    const Value overflow = binary(Op::And, signs, binary(Op::Xor, a, wrapped));
    const Value limit = binary(Op::Xor, binary(Op::AShr, a, bit_width(type) - 1), all_ones(type) / 2);
    return select(compare(Condition::Lt, overflow, Value::constant(type, 0)), limit, wrapped);
  }

  // The count as an i32.
  Value count_bits(Op op, Value a) const {
    const unsigned width = bit_width(a.type());
    if (width == 32) return unary(op, a);
    if (width < 32) {
      const Value wide = resize(a, Type::I32);
      if (op == Op::Clz) return binary(Op::Sub, unary(op, wide), 32 - width);
      return unary(op, op == Op::Ctz ? binary(Op::Or, wide, 1U << width) : wide);
    }
    const Value first = unary(op, op == Op::Clz ? high(a) : low(a));
    const Value both = binary(Op::Add, first, unary(op, op == Op::Clz ? low(a) : high(a)));
    return op == Op::PopCount ? both : select(compare(Condition::Eq, first, i32(32)), both, first);
  }

  Value reverse_bits(Value a) const {
    if (a.type() == Type::I64) {
      const Value low_half = unary(Op::BitReverse, high(a));
      return pack(low_half, unary(Op::BitReverse, low(a)));
    }
    return resize(binary(Op::LShr, unary(Op::BitReverse, resize(a, Type::I32)), 32 - bit_width(a.type())),
                  a.type());
  }

  // The hardware does not convert between 64-bit types and bytes or halves.
  Outcome convert_float(Value a, Type type) const {
    if (a.type() == Type::F32 || type == Type::F32) return std::nullopt;
    const Value single = emit(Op::FConvert, Type::F32, {a});
    if (type == Type::F64) return emit(Op::FConvert, type, {single});
    // Rounding twice is harmless if the first step rounds to odd.
    const Value rounded = unary(Op::FAbs, emit(Op::FConvert, Type::F64, {single}));
    const Value exact = unary(Op::FAbs, a);
    Value bits = bitcast(single, Type::I32);
    bits = binary(Op::Sub, bits, select(compare(Condition::Gt, rounded, exact), i32(1), i32(0)));
    bits = binary(Op::Or, bits, select(compare(Condition::Ne, rounded, exact), i32(1), i32(0)));
    return emit(Op::FConvert, type, {bitcast(bits, Type::F32)});
  }

  Outcome integer_to_float(Op op, Value a, Type type) const {
    // Every integer that does not overflow a half is exact as a float.
    if (type == Type::F16) return emit(Op::FConvert, type, {emit(op, Type::F32, {a})});
    if (type == Type::F64 && a.type() == Type::I8)
      return emit(op, type, {resize(a, Type::I32, op == Op::SToF)});
    return std::nullopt;
  }

  Outcome float_to_integer(Op op, Value a, Type type) const {
    if (a.type() == Type::F16) return emit(op, type, {emit(Op::FConvert, Type::F32, {a})});
    if (a.type() != Type::F64 || bit_width(type) >= 32) return std::nullopt;
    const Value wide = emit(op, Type::I32, {a});
    if (op == Op::FToU) return resize(binary(Op::UMin, wide, all_ones(type)), type);
    return resize(binary(Op::SMax, binary(Op::SMin, wide, all_ones(type) / 2), ~(all_ones(type) / 2)), type);
  }

  // A destination's stride is at most four elements.
  Value pack_bytes(const Instruction& instruction) const {
    const std::span bytes(instruction.operands.data(), instruction.operands.size());
    const Value low_half = append(Op::Pack, Type::I32, 1, bytes.first(4)).result();
    return pack(low_half, append(Op::Pack, Type::I32, 1, bytes.last(4)).result());
  }

  Outcome shuffle(Value a, Value lane) const {
    if (!a.is_result()) return a;
    const auto moved = [&](Value value) { return emit(Op::Shuffle, value.type(), {value, lane}); };
    if (a.type() == Type::Bool) return compare(Condition::Ne, moved(select(a, i32(1), i32(0))), i32(0));
    if (bit_width(a.type()) < 64) return std::nullopt;
    const Value bits = bitcast(a, Type::I64);
    const Value low_half = moved(low(bits));
    return bitcast(pack(low_half, moved(high(bits))), a.type());
  }

  Outcome across_narrow_lanes(const Instruction& instruction) const {
    const Value a = instruction.operands[0];
    if (a.type() != Type::I8) return std::nullopt;
    // In the high byte of a word, order and identities are those of the byte; a product wants the low one.
    const bool is_product = instruction.operation == Operation::Mul;
    const Value word = binary(Op::Shl, resize(a, Type::I16), is_product ? 0 : 8);
    return extract(emit(instruction.op, Type::I16, {word}, instruction), Type::I8, is_product ? 0 : 1);
  }

  const Facts& facts_;
};

}  // namespace

void lower_arithmetic(Function& function) {
  const Facts facts(function);
  lower_each(function, [&](const Builder& builder, const Instruction& instruction) {
    return Lowerer(builder, facts).lower(instruction);
  });
}

void lower_bool_phis(Function& function) {
  retype_phis(
      function, [](Value phi) { return phi.type() == Type::Bool; }, Type::I16, bool_to_word, word_to_bool);
}

}  // namespace cruller::passes
