// Arithmetic on 64-bit integers that are held as two 32-bit halves.
#pragma once

#include "backend/ir/builder.hpp"

namespace cruller::passes {

struct Pair {
  ir::Value low;
  ir::Value high;

  static Pair constant(uint64_t bits) { return {ir::i32(bits), ir::i32(bits >> 32)}; }
};

class PairBuilder : public ir::Builder {
 public:
  explicit PairBuilder(const ir::Builder& builder) : Builder(builder) {}

  ir::Value whole(Pair a) const { return emit(ir::Op::Pack, ir::Type::I64, {a.low, a.high}); }

  // Any operation but the exchanges.
  Pair combine(ir::Operation operation, Pair a, Pair b) const;
  Pair full_product(ir::Value a, ir::Value b, bool is_signed) const;
  Pair shift(ir::Op op, Pair a, ir::Value count) const;
  Pair choose(ir::Value condition, Pair if_true, Pair if_false) const;
  ir::Value holds(ir::Condition condition, Pair a, Pair b) const;
  // Negated where `sign` is -1, and as it is where that is 0.
  Pair with_sign(Pair a, ir::Value sign) const;

  // To and from f32.
  ir::Value to_float(Pair a, bool is_signed) const;
  Pair truncate_unsigned(ir::Value real) const;
  Pair truncate_signed(ir::Value real) const;

  // Reduce, Scan or ScanBefore.
  Pair across_lanes(ir::Op op, ir::Operation operation, Pair a) const;

 private:
  Pair each_half(ir::Op op, Pair a, Pair b) const;
  ir::Value borrow(ir::Value a, ir::Value b) const;
  Pair add(Pair a, Pair b) const;
  Pair subtract(Pair a, Pair b) const;
  Pair multiply(Pair a, Pair b) const;
  Pair shift_by_constant(ir::Op op, Pair a, unsigned count) const;

  Pair sum_of_lanes(ir::Op op, Pair a) const;
  Pair extreme_of_lanes(ir::Operation operation, Pair a) const;
  Pair chain_of_lanes(ir::Op op, ir::Operation operation, Pair a) const;
};

}  // namespace cruller::passes
