// How the conditions of comparisons relate to each other.
#pragma once

#include "backend/ir/ir.hpp"

namespace cruller::ir {

// What holds for (b, a) when `condition` holds for (a, b).
constexpr Condition mirrored(Condition condition) {
  using enum Condition;
  constexpr Condition kMirrors[] = {Eq, Ne, Gt, Ge, Lt, Le, UGt, UGe, ULt, ULe};
  return kMirrors[static_cast<size_t>(condition)];
}

// For integers only: a NaN satisfies neither Lt nor Ge.
constexpr Condition negated(Condition condition) {
  using enum Condition;
  constexpr Condition kOpposites[] = {Ne, Eq, Ge, Gt, Le, Lt, UGe, UGt, ULe, ULt};
  return kOpposites[static_cast<size_t>(condition)];
}

constexpr Condition as_signed(Condition condition) {
  using enum Condition;
  constexpr Condition kSigned[] = {Eq, Ne, Lt, Le, Gt, Ge, Lt, Le, Gt, Ge};
  return kSigned[static_cast<size_t>(condition)];
}

constexpr Condition as_unsigned(Condition condition) {
  using enum Condition;
  constexpr Condition kUnsigned[] = {Eq, Ne, ULt, ULe, UGt, UGe, ULt, ULe, UGt, UGe};
  return kUnsigned[static_cast<size_t>(condition)];
}

constexpr bool is_equality(Condition condition) { return condition <= Condition::Ne; }
constexpr bool is_unsigned_order(Condition condition) { return condition >= Condition::ULt; }

}  // namespace cruller::ir
