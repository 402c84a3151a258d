#include "sim/eu/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cruller::sim::eu {
namespace {

using gen::Type;

constexpr unsigned kHalfInfinity = 0x7C00;
constexpr unsigned kHalfNan = 0x7E00;
constexpr int kHalfMantissaBits = 10;
constexpr int kHalfMinExponent = -14;

double half_value(unsigned bits) {
  const int exponent = int(bits >> kHalfMantissaBits & 0x1F);
  const unsigned mantissa = bits & 0x3FF;
  const double magnitude =
      exponent == 0x1F ? (mantissa != 0 ? NAN : INFINITY)
                       : std::ldexp(mantissa + (exponent != 0 ? 0x400 : 0), std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

unsigned half_bits(double value) {
  const unsigned sign = std::signbit(value) ? 0x8000 : 0;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? kHalfNan : kHalfInfinity);
  // Anything too large rounds like this value, which is over halfway from the largest half to the next.
  constexpr double kTooLarge = 65535;
  value = std::clamp(value, -kTooLarge, kTooLarge);
  const int exponent = value == 0 ? kHalfMinExponent : std::max(std::ilogb(value), kHalfMinExponent);
  const auto mantissa = unsigned(std::fabs(std::rint(std::ldexp(value, kHalfMantissaBits - exponent))));
  return sign | (((exponent - kHalfMinExponent) << kHalfMantissaBits) + mantissa);
}

}  // namespace

Integer integer_value(Type type, uint64_t bits) {
  const unsigned unused = 64 - 8 * size_of(type);
  return is_signed(type) ? Integer{int64_t(bits << unused) >> unused} : Integer{bits << unused >> unused};
}

double float_value(Type type, uint64_t bits) {
  if (type == Type::DF) return std::bit_cast<double>(bits);
  return type == Type::HF ? half_value(uint16_t(bits)) : std::bit_cast<float>(uint32_t(bits));
}

Integer clamp_to(Type type, Integer value) {
  const Integer limit = Integer{1} << (8 * size_of(type) - (is_signed(type) ? 1 : 0));
  return std::clamp(value, is_signed(type) ? -limit : 0, limit - 1);
}

Integer truncate_to(Type type, double value) {
  return std::isnan(value) ? 0 : clamp_to(type, Integer(std::clamp(value, -0x1p64, 0x1p64)));
}

uint64_t float_bits(Type type, long double value) {
  if (type == Type::DF) return std::bit_cast<uint64_t>(double(value));
  return type == Type::HF ? half_bits(double(value)) : std::bit_cast<uint32_t>(float(value));
}

double flushed(Type type, double value) {
  const double smallest_normal = type == Type::DF ? 0x1p-1022 : type == Type::HF ? 0x1p-14 : 0x1p-126;
  return std::fabs(value) < smallest_normal ? std::copysign(0.0, value) : value;
}

HostRounding::HostRounding(gen::RoundingMode mode) : changed_(mode != gen::RoundingMode::NearestEven) {
  constexpr std::array kHostModes{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  if (changed_) std::fesetround(kHostModes[size_t(mode)]);
}

HostRounding::~HostRounding() {
  if (changed_) std::fesetround(FE_TONEAREST);
}

}  // namespace cruller::sim::eu
