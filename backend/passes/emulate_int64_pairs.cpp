#include "backend/passes/emulate_int64_pairs.hpp"

#include <bit>

#include "backend/ir/conditions.hpp"
#include "backend/passes/fold.hpp"

namespace cruller::passes {

using namespace ir;

namespace {

constexpr unsigned kMaxLanes = 32;
constexpr unsigned kFloatFractionBits = 23;
constexpr unsigned kFloatBias = 127;

Value f32(float number) { return Value::constant(Type::F32, std::bit_cast<uint32_t>(number)); }

Pair identity_of(Operation operation) { return Pair::constant(identity(operation, Type::I64)); }

}  // namespace

Pair PairBuilder::each_half(Op op, Pair a, Pair b) const {
  const Value low = binary(op, a.low, b.low);
  return {low, binary(op, a.high, b.high)};
}

Pair PairBuilder::choose(Value condition, Pair if_true, Pair if_false) const {
  const auto pick = [&](Value a, Value b) { return a == b ? a : select(condition, a, b); };
  const Value low = pick(if_true.low, if_false.low);
  return {low, pick(if_true.high, if_false.high)};
}

// -1 if `a` is below `b`, else 0: what a comparison writes to a register.
Value PairBuilder::borrow(Value a, Value b) const {
  return select(compare(Condition::ULt, a, b), i32(-1), i32(0));
}

Pair PairBuilder::add(Pair a, Pair b) const {
  Pair sum = each_half(Op::Add, a, b);
  if (a.low.is_constant(0) || b.low.is_constant(0)) return sum;
  sum.high = binary(Op::Sub, sum.high, borrow(sum.low, b.low));
  return sum;
}

Pair PairBuilder::subtract(Pair a, Pair b) const {
  Pair difference = each_half(Op::Sub, a, b);
  if (!b.low.is_constant(0)) difference.high = binary(Op::Add, difference.high, borrow(a.low, b.low));
  return difference;
}

Pair PairBuilder::with_sign(Pair a, Value sign) const {
  return subtract(each_half(Op::Xor, a, {sign, sign}), {sign, sign});
}

Pair PairBuilder::full_product(Value a, Value b, bool is_signed) const {
  const Value low = binary(Op::Mul, a, b);
  return {low, binary(is_signed ? Op::SMulHigh : Op::UMulHigh, a, b)};
}

Pair PairBuilder::multiply(Pair a, Pair b) const {
  Pair product = full_product(a.low, b.low, false);
  product.high = binary(Op::Add, product.high, binary(Op::Mul, a.low, b.high));
  product.high = binary(Op::Add, product.high, binary(Op::Mul, a.high, b.low));
  return product;
}

Pair PairBuilder::combine(Operation operation, Pair a, Pair b) const {
  const auto extreme = [&](Condition condition, Op on_words) -> Pair {
    if (a.high.is_constant(0) && b.high.is_constant(0)) return {binary(on_words, a.low, b.low), i32(0)};
    return choose(holds(condition, a, b), a, b);
  };
  switch (operation) {
    case Operation::Add: return add(a, b);
    case Operation::Sub: return subtract(a, b);
    case Operation::Mul: return multiply(a, b);
    case Operation::Min: return extreme(Condition::Lt, Op::UMin);
    case Operation::Max: return extreme(Condition::Gt, Op::UMax);
    case Operation::UMin: return extreme(Condition::ULt, Op::UMin);
    case Operation::UMax: return extreme(Condition::UGt, Op::UMax);
    case Operation::And: return each_half(Op::And, a, b);
    case Operation::Or: return each_half(Op::Or, a, b);
    default: return each_half(Op::Xor, a, b);
  }
}

Value PairBuilder::holds(Condition condition, Pair a, Pair b) const {
  using enum Condition;
  if (is_equality(condition)) {
    if (b.low.is_constant(0) && b.high.is_constant(0))
      return compare(condition, binary(Op::Or, a.low, a.high), i32(0));
    const Value of_lows = compare(condition, a.low, b.low);
    return binary(condition == Eq ? Op::And : Op::Or, of_lows, compare(condition, a.high, b.high));
  }
  const Condition on_lows = as_unsigned(condition);
  if (a.high == b.high) return compare(on_lows, a.low, b.low);
  // No low half is below zero, or above all ones.
  if (b.low.is_constant(on_lows == ULt || on_lows == UGe ? 0 : UINT32_MAX))
    return compare(condition, a.high, b.high);

  const bool is_less = on_lows == ULt || on_lows == ULe;
  const Condition less = is_unsigned_order(condition) ? ULt : Lt;
  const Value of_lows = compare(on_lows, a.low, b.low);
  const Value by_lows = binary(Op::And, of_lows, compare(Eq, a.high, b.high));
  return binary(Op::Or, by_lows, compare(is_less ? less : mirrored(less), a.high, b.high));
}

Pair PairBuilder::shift_by_constant(Op op, Pair a, unsigned count) const {
  if (count == 0) return a;
  if (op == Op::Shl) {
    if (count >= 32) return {i32(0), binary(op, a.low, count - 32)};
    const Value crossing = binary(Op::LShr, a.low, 32 - count);
    const Value high = binary(Op::Or, binary(op, a.high, count), crossing);
    return {binary(op, a.low, count), high};
  }
  if (count >= 32) {
    const Value low = binary(op, a.high, count - 32);
    return {low, op == Op::AShr ? binary(op, a.high, 31) : i32(0)};
  }
  const Value crossing = binary(Op::Shl, a.high, 32 - count);
  const Value low = binary(Op::Or, binary(Op::LShr, a.low, count), crossing);
  return {low, binary(op, a.high, count)};
}

Pair PairBuilder::shift(Op op, Pair a, Value count) const {
  if (count.is_constant()) return shift_by_constant(op, a, count.bits() % 64);
  // Bits leave the `source` half for the other. They go in two steps, since a shift by 32 moves nothing.
  const bool is_left = op == Op::Shl;
  const Value source = is_left ? a.low : a.high;
  const Op back = is_left ? Op::LShr : Op::Shl;
  const Value within = binary(Op::And, count, 31);
  const Value rest = binary(Op::And, binary(Op::Xor, count, UINT32_MAX), 31);
  const Value crossing = binary(back, binary(back, source, 1), rest);
  const Value joined =
      binary(Op::Or, is_left ? binary(op, a.high, within) : binary(Op::LShr, a.low, within), crossing);
  const Value moved = binary(op, source, within);
  const Value fill = op == Op::AShr ? binary(op, source, 31) : i32(0);
  const Value is_far = compare(Condition::Ne, binary(Op::And, count, 32), i32(0));
  return is_left ? choose(is_far, {fill, moved}, {moved, joined})
                 : choose(is_far, {moved, fill}, {joined, moved});
}

// The top 32 bits round as all 64 do, once their lowest tells whether any of the others is set.
Value PairBuilder::to_float(Pair a, bool is_signed) const {
  if (is_signed) {
    const Value size = bitcast(to_float(with_sign(a, binary(Op::AShr, a.high, 31)), false), Type::I32);
    return bitcast(binary(Op::Or, size, binary(Op::And, a.high, INT32_MIN)), Type::F32);
  }
  const Value zeros = binary(Op::And, unary(Op::Clz, a.high), 31);
  const Pair top = shift(Op::Shl, a, zeros);
  const Value digits = emit(Op::UToF, Type::F32, {binary(Op::Or, top.high, binary(Op::UMin, top.low, 1))});
  const Value scale = binary(Op::Shl, binary(Op::Sub, i32(kFloatBias + 32), zeros), kFloatFractionBits);
  const Value large = binary(Op::FMul, digits, bitcast(scale, Type::F32));
  const Value small = emit(Op::UToF, Type::F32, {a.low});
  return select(compare(Condition::Eq, a.high, i32(0)), small, large);
}

// The subtraction is exact, and each conversion saturates by itself.
Pair PairBuilder::truncate_unsigned(Value real) const {
  const Value high = emit(Op::FToU, Type::I32, {binary(Op::FMul, real, f32(0x1p-32F))});
  const Value rest = emit(Op::Fma, Type::F32, {emit(Op::UToF, Type::F32, {high}), f32(-0x1p32F), real});
  const Value low = emit(Op::FToU, Type::I32, {rest});
  // As a float, a high half that has saturated rounds up.
  return {select(compare(Condition::Eq, high, i32(UINT32_MAX)), high, low), high};
}

Pair PairBuilder::truncate_signed(Value real) const {
  const Value sign = select(compare(Condition::Lt, real, f32(0)), i32(-1), i32(0));
  const Pair size = truncate_unsigned(unary(Op::FAbs, real));
  const Pair limit = each_half(Op::Xor, {sign, sign}, Pair::constant(INT64_MAX));
  const Pair exact = with_sign(size, sign);
  return choose(compare(Condition::Lt, size.high, i32(0)), limit, exact);
}

Pair PairBuilder::across_lanes(Op op, Operation operation, Pair a) const {
  if (operation == Operation::Add) return sum_of_lanes(op, a);
  if (operation == Operation::And || operation == Operation::Or || operation == Operation::Xor) {
    const Value low = emit(op, Type::I32, {a.low}, {.operation = operation});
    return {low, emit(op, Type::I32, {a.high}, {.operation = operation})};
  }
  return op == Op::Reduce && operation != Operation::Mul ? extreme_of_lanes(operation, a)
                                                         : chain_of_lanes(op, operation, a);
}

// The sums of 16-bit pieces leave room for their carries.
Pair PairBuilder::sum_of_lanes(Op op, Pair a) const {
  const auto sum = [&](Value word) { return emit(op, Type::I32, {word}, {.operation = Operation::Add}); };
  const Value first = sum(binary(Op::And, a.low, UINT16_MAX));
  const Value second = sum(binary(Op::LShr, a.low, 16));
  const Value carries = binary(Op::LShr, binary(Op::Add, second, binary(Op::LShr, first, 16)), 16);
  const Value high = binary(Op::Add, sum(a.high), carries);
  return {binary(Op::Add, first, binary(Op::Shl, second, 16)), high};
}

// The lanes that have the best high half compete with their low ones.
Pair PairBuilder::extreme_of_lanes(Operation operation, Pair a) const {
  const bool is_min = operation == Operation::Min || operation == Operation::UMin;
  const Value high = emit(Op::Reduce, Type::I32, {a.high}, {.operation = operation});
  const Value entry = select(compare(Condition::Eq, a.high, high), a.low, identity_of(operation).low);
  return {emit(Op::Reduce, Type::I32, {entry}, {.operation = is_min ? Operation::UMin : Operation::UMax}),
          high};
}

// Only an active lane can pass on a partial result. So each links to the active one before it, and every
// step combines along the links and then doubles them. -1 ends a chain.
Pair PairBuilder::chain_of_lanes(Op op, Operation operation, Pair a) const {
  const auto highest = [&](Value lanes) { return binary(Op::Sub, i32(31), unary(Op::Clz, lanes)); };
  const auto from = [&](Value word, Value lane) {
    return word.is_result() ? emit(Op::Shuffle, Type::I32, {word, lane}) : word;
  };
  const auto both_from = [&](Pair pair, Value lane) -> Pair {
    const Value low = from(pair.low, lane);
    return {low, from(pair.high, lane)};
  };
  const Value active = emit(Op::Ballot, Type::I32, {boolean(true)});
  const Value earlier = binary(Op::Sub, binary(Op::Shl, i32(1), emit(Op::LaneId, Type::I32, {})), 1);
  const Value previous = highest(binary(Op::And, active, earlier));

  Value link = previous;
  for (unsigned reach = 1; reach < kMaxLanes; reach *= 2) {
    const Pair combined = combine(operation, both_from(a, link), a);
    const Value further = from(link, link);
    const Value is_linked = compare(Condition::Ge, link, i32(0));
    const Pair longer = choose(is_linked, combined, a);
    link = select(is_linked, further, link);
    // The steps that a narrow thread has no need of fold away once its width is known.
    a = choose(compare(Condition::UGt, emit(Op::SimdWidth, Type::I32, {}), i32(reach)), longer, a);
  }
  if (op == Op::Scan) return a;
  if (op == Op::Reduce) return both_from(a, highest(active));
  const Pair before = both_from(a, previous);
  return choose(compare(Condition::Ge, previous, i32(0)), before, identity_of(operation));
}

}  // namespace cruller::passes
