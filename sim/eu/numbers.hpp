// The values of elements, and the conversions between types (IVB PRM vol. 4 part 3, 2.4).
#pragma once

#include <cfenv>
#include <cstdint>

#include "gen/isa/instruction.hpp"

namespace cruller::sim::eu {

// Integer arithmetic has all the guard bits it needs.
using Integer = __int128;

Integer integer_value(gen::Type type, uint64_t bits);
double float_value(gen::Type type, uint64_t bits);

Integer clamp_to(gen::Type type, Integer value);
// Towards zero, saturating; NaN gives 0.
Integer truncate_to(gen::Type type, double value);
// Rounds as the host's rounding mode says.
uint64_t float_bits(gen::Type type, long double value);

// Zero of the same sign, if the value is denormal in the type.
double flushed(gen::Type type, double value);

// Sets the host's rounding mode for a while.
class HostRounding {
 public:
  explicit HostRounding(gen::RoundingMode mode);
  ~HostRounding();
  HostRounding(const HostRounding&) = delete;
  HostRounding& operator=(const HostRounding&) = delete;

 private:
  bool changed_;
};

}  // namespace cruller::sim::eu
