#include "tests/fuzz/values.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "utests/harness/data.hpp"

namespace cruller::fuzz {
namespace {

using harness::Half;
using Wide = __int128;

double real(Lane lane) { return std::bit_cast<double>(lane); }
Wide whole(Type type, Lane lane) { return type.is_signed() ? Wide{static_cast<int64_t>(lane)} : Wide{lane}; }
// Exact for every type.
long double number(Type type, Lane lane) {
  return type.is_real() ? real(lane) : static_cast<long double>(whole(type, lane));
}
uint64_t raw(Type type, Lane lane) { return wrap(type.as_unsigned(), lane); }
unsigned count(Type type, Lane lane) { return lane & (type.bits() - 1); }
Wide lowest(Type type) { return type.is_signed() ? -(Wide{1} << (type.bits() - 1)) : 0; }
Wide highest(Type type) { return lowest(type) + (Wide{1} << type.bits()) - 1; }
Lane saturate(Type type, Wide value) {
  return static_cast<Lane>(std::clamp(value, lowest(type), highest(type)));
}

Lane high_product(Type type, Lane a, Lane b) {
  using Unsigned = unsigned __int128;
  return static_cast<Lane>(Unsigned(whole(type, a)) * Unsigned(whole(type, b)) >> type.bits());
}

Lane rotate(Type type, Lane a, unsigned by) {
  return a << by | raw(type, a) >> ((type.bits() - by) % type.bits());
}

Lane fused(Type type, double a, double b, double c) {
  return from_real(type, type.scalar == Scalar::Float ? std::fmaf(a, b, c) : std::fma(a, b, c));
}

#define APPLY(result) []([[maybe_unused]] Type t, const Lane* x) -> Lane { return result; }
#define W(k) whole(t, x[k])
#define N(k) number(t, x[k])
#define R(k) real(x[k])

constexpr Operator kOperators[] = {
    {"{u0} + {u1}", 2, true, false, APPLY(x[0] + x[1])},
    {"{u0} - {u1}", 2, true, false, APPLY(x[0] - x[1])},
    {"{u0} * {u1}", 2, true, false, APPLY(x[0] * x[1])},
    {"{u0} * {u1} + ({U})7", 2, true, false, APPLY(x[0] * x[1] + 7)},
    {"-{u0}", 1, true, false, APPLY(-x[0])},
    {"~{0}", 1, true, false, APPLY(~x[0])},
    {"{0} & {1}", 2, true, false, APPLY(x[0] & x[1])},
    {"{0} | {1}", 2, true, false, APPLY(x[0] | x[1])},
    {"{0} ^ {1}", 2, true, false, APPLY(x[0] ^ x[1])},
    {"{u0} << ({u1} & ({U}){top})", 2, true, false, APPLY(x[0] << count(t, x[1]))},
    {"{0} >> ({1} & ({S}){top})", 2, true, false, APPLY(W(0) >> count(t, x[1]))},
    // The divisor's low bits are 01 or 10, so it is neither 0 nor -1.
    {"{0} / (({1} | ({S})1) & ({S})~2)", 2, true, false, APPLY(W(0) / ((W(1) | 1) & ~2))},
    {"{0} % (({1} | ({S})2) & ({S})~1)", 2, true, false, APPLY(W(0) % ((W(1) | 2) & ~1))},
    {"{0} / ({S})8", 1, true, false, APPLY(W(0) / 8)},
    {"{0} % ({S})10", 1, true, false, APPLY(W(0) % 10)},
    {"{0} < {1}", 2, true, false, APPLY(W(0) < W(1) ? (t.width > 1 ? ~Lane{0} : 1) : 0)},
    {"min({0}, {1})", 2, true, false, APPLY(std::min(W(0), W(1)))},
    {"max({0}, {1})", 2, true, false, APPLY(std::max(W(0), W(1)))},
    // Compilers disagree on the absolute value of the lowest number.
    {"abs(({T})({0} | ({S})1))", 1, true, false, APPLY(W(0) < 0 ? -(x[0] | 1) : x[0] | 1)},
    {"add_sat({0}, {1})", 2, true, false, APPLY(saturate(t, W(0) + W(1)))},
    {"sub_sat({0}, {1})", 2, true, false, APPLY(saturate(t, W(0) - W(1)))},
    {"hadd({0}, {1})", 2, true, false, APPLY((W(0) + W(1)) >> 1)},
    {"mul_hi({0}, {1})", 2, true, false, APPLY(high_product(t, x[0], x[1]))},
    {"rotate({0}, {1})", 2, true, false, APPLY(rotate(t, x[0], count(t, x[1])))},
    {"clz({0})", 1, true, false, APPLY(t.bits() - std::bit_width(raw(t, x[0])))},
    {"popcount({0})", 1, true, false, APPLY(std::popcount(raw(t, x[0])))},
    {"bitselect({0}, {1}, {2})", 3, true, false, APPLY((x[0] & ~x[2]) | (x[1] & x[2]))},
    // A double has enough bits that rounding these again to float or half is harmless.
    {"{0} + {1}", 2, false, true, APPLY(from_real(t, R(0) + R(1)))},
    {"{0} - {1}", 2, false, true, APPLY(from_real(t, R(0) - R(1)))},
    {"{0} * {1}", 2, false, true, APPLY(from_real(t, R(0) * R(1)))},
    {"fma({0}, {1}, {2})", 3, false, true, APPLY(fused(t, R(0), R(1), R(2)))},
    {"-{0}", 1, false, true, APPLY(from_real(t, -R(0)))},
    {"fabs({0})", 1, false, true, APPLY(from_real(t, std::fabs(R(0))))},
    {"floor({0})", 1, false, true, APPLY(from_real(t, std::floor(R(0))))},
    {"rint({0})", 1, false, true, APPLY(from_real(t, std::rint(R(0))))},
    {"{0} < {1} ? {2} : {3}", 4, true, true, APPLY(N(0) < N(1) ? x[2] : x[3])},
    {"{0} >= {1} ? {2} : {3}", 4, true, true, APPLY(N(0) >= N(1) ? x[2] : x[3])},
};

constexpr Operator kComparisons[] = {
    {"{0} < {1}", 2, true, true, APPLY(N(0) < N(1))},
    {"{0} <= {1}", 2, true, true, APPLY(N(0) <= N(1))},
    {"{0} > {1}", 2, true, true, APPLY(N(0) > N(1))},
    {"!({0} >= {1})", 2, true, true, APPLY(!(N(0) >= N(1)))},
    {"{0} == {1}", 2, true, true, APPLY(N(0) == N(1))},
    {"{0} != {1}", 2, true, true, APPLY(N(0) != N(1))},
    {"({0} & 1) != 0", 1, true, false, APPLY(x[0] & 1)},
    {"({0} & 6) == 0", 1, true, false, APPLY((x[0] & 6) == 0)},
    {"({0} & 2) && {1}", 2, true, false, APPLY((x[0] & 2) && x[1])},
    {"!{0} || ({1} & 1)", 2, true, false, APPLY(!x[0] || (x[1] & 1))},
};

}  // namespace

std::string Type::name() const {
  static constexpr const char* kNames[] = {"char", "uchar", "short", "ushort", "int",   "uint",
                                           "long", "ulong", "half",  "float",  "double"};
  return kNames[static_cast<int>(scalar)] + (width > 1 ? std::to_string(width) : "");
}

Lane wrap(Type type, uint64_t integer) {
  const unsigned spare = 64 - type.bits();
  return type.is_signed() ? static_cast<int64_t>(integer << spare) >> spare : integer << spare >> spare;
}

Lane from_real(Type type, long double real) {
  const double rounded = type.scalar == Scalar::Half    ? float{Half(static_cast<double>(real))}
                         : type.scalar == Scalar::Float ? static_cast<float>(real)
                                                        : static_cast<double>(real);
  return std::bit_cast<Lane>(std::isnan(rounded) ? double{NAN} : rounded);
}

Lane convert(Lane lane, Type from, Type to) {
  if (to.is_real()) return from_real(to, number(from, lane));
  if (!from.is_real()) return wrap(to, lane);
  return std::isnan(real(lane)) ? 0
                                : saturate(to, static_cast<Wide>(std::clamp(real(lane), -0x1p70, 0x1p70)));
}

void store(Type type, const Value& value, char* bytes) {
  for (size_t k = 0; k < type.width; ++k) {
    const uint64_t bits = type.scalar == Scalar::Half ? Half(real(value[k])).bits
                          : type.scalar == Scalar::Float
                              ? std::bit_cast<uint32_t>(static_cast<float>(real(value[k])))
                              : value[k];
    std::memcpy(bytes + k * type.lane().bytes(), &bits, type.lane().bytes());
  }
}

Value load(Type type, const char* bytes) {
  Value value{};
  for (size_t k = 0; k < type.width; ++k) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes + k * type.lane().bytes(), type.lane().bytes());
    switch (type.scalar) {
      case Scalar::Half: value[k] = from_real(type, cl_half_to_float(bits)); break;
      case Scalar::Float:
        value[k] = from_real(type, std::bit_cast<float>(static_cast<uint32_t>(bits)));
        break;
      case Scalar::Double: value[k] = from_real(type, real(bits)); break;
      default: value[k] = wrap(type, bits);
    }
  }
  return value;
}

std::span<const Operator> operators() { return kOperators; }
std::span<const Operator> comparisons() { return kComparisons; }

}  // namespace cruller::fuzz
