// Every operator on every scalar and vector type, and the casts between scalar types.
#include <fmt/core.h>

#include <cmath>

#include "utests/builtins/numbers.hpp"

namespace cruller::builtins {
namespace {

constexpr size_t kItems = 100;
constexpr const char* kPreamble = R"(
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
)";

__extension__ using Wide = __int128;

Number wrap(const Type& type, Wide value) { return type.from_bits(static_cast<uint64_t>(value)); }

// As a cast does it: an integer type truncates and wraps.
Number cast(const Type& type, Number value) {
  return type.is_float ? type.round(value) : wrap(type, static_cast<Wide>(value));
}

struct Operands {
  const Type& type;
  bool vector;
  Number a, b;

  [[nodiscard]] Wide x() const { return static_cast<Wide>(a); }
  [[nodiscard]] Wide y() const { return static_cast<Wide>(b); }
  // Scalars narrower than int are promoted before they are shifted.
  [[nodiscard]] int shift() const {
    return static_cast<int>(y() & ((vector ? type.bits : std::max(type.bits, 32)) - 1));
  }
  [[nodiscard]] Wide divisor() const { return (y() | 1) & ~Wide{2}; }
  [[nodiscard]] Number pick(bool condition) const { return condition ? a : b; }
  // Rounding a double result to half or float is harmless, but rounding to long double first is not.
  [[nodiscard]] Number real(double (*operation)(double, double)) const { return type.round(operation(a, b)); }
};

enum class Domain { Integer, Real, Both };

// T is the type, S its scalar, and U(v) the value as the unsigned type that wraps.
struct Operator {
  const char* text;
  Domain domain;
  Number (*exact)(const Operands&);
  bool costly = false;
};

#define EXACT(value) [](const Operands& o) -> Number { return value; }
#define REAL(value) EXACT(o.real([](double a, double b) { return value; }))
const Operator kOperators[] = {
    {"WRAP(U(a) + U(b))", Domain::Integer, EXACT(wrap(o.type, o.x() + o.y()))},
    {"WRAP(U(a) - U(b))", Domain::Integer, EXACT(wrap(o.type, o.x() - o.y()))},
    {"WRAP(U(a) * U(b))", Domain::Integer, EXACT(wrap(o.type, cl_ulong(o.x()) * cl_ulong(o.y())))},
    {"WRAP(-U(a))", Domain::Integer, EXACT(wrap(o.type, -o.x()))},
    {"WRAP(U(a) << U(b))", Domain::Integer, EXACT(wrap(o.type, cl_ulong(o.x()) << o.shift()))},
    {"a >> b", Domain::Integer, EXACT(wrap(o.type, o.x() >> o.shift()))},
    {"a / ((b | (S)1) & (S)~2)", Domain::Integer, EXACT(wrap(o.type, o.x() / o.divisor())), true},
    {"a % ((b | (S)1) & (S)~2)", Domain::Integer, EXACT(wrap(o.type, o.x() % o.divisor())), true},
    {"(a & b) ^ (~a | (S)5)", Domain::Integer, EXACT(wrap(o.type, (o.x() & o.y()) ^ (~o.x() | 5)))},
    {"(T)(a < b ? (T)1 : (T)0) + WRAP(a > b)", Domain::Integer,
     EXACT(wrap(o.type, o.a < o.b    ? 1
                        : o.a == o.b ? 0
                        : o.vector   ? -1
                                     : 1))},
    {"a + b", Domain::Real, REAL(a + b)},
    {"a - b", Domain::Real, REAL(a - b)},
    {"a * b", Domain::Real, REAL(a * b)},
    {"-a", Domain::Real, EXACT(-o.a)},
    {"a / (S)4", Domain::Real, EXACT(o.type.round(o.a / 4))},
    {"a < b ? a : b", Domain::Integer, EXACT(o.pick(o.a < o.b)), true},
    {"a < b ? -a : b", Domain::Real, EXACT(o.a < o.b ? -o.a : o.b)},
    {"a >= b ? a : (T)2", Domain::Both, EXACT(o.a >= o.b ? o.a : 2)},
    {"!(a <= b) ? (T)1 : b", Domain::Both, EXACT(!(o.a <= o.b) ? 1 : o.b), true},
    {"a == b ? (T)3 : a != b ? (T)4 : (T)5", Domain::Both, EXACT(o.a == o.b ? 3 : 4), true},
    {"(a > (S)9 && b > (S)9) || !b ? a : b", Domain::Both, EXACT(o.pick((o.a > 9 && o.b > 9) || o.b == 0)),
     true},
};

// Edge values half of the time, so that they also meet each other.
Number sample(const Type& type, Random& random) {
  if (!type.is_float) {
    const Wide top = Wide{1} << (type.bits - 1);
    const Wide edges[] = {0, 1, -1, 7, top, top - 1, top / 2};
    return wrap(type, random.below(2) ? edges[random.below(std::size(edges))]
                                      : Wide{random.bits()} >> random.below(2) * 29);
  }
  const Number edges[] = {0.0, -0.0, 1, -2.5, 65504, INFINITY, -INFINITY, NAN};
  return type.round(random.below(3) ? std::ldexp(random.between(0.5, 1), random.below(14) - 4) *
                                          (random.below(2) ? 1 : -1)
                                    : edges[random.below(std::size(edges))]);
}

bool same(Number a, Number b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

std::string operator_source(const Type& type, size_t width, const std::vector<Operator>& operators) {
  const std::string lanes = width > 1 ? std::to_string(width) : "";
  std::string source = fmt::format("{0}#define S {1}\n#define T {1}{2}\n", kPreamble, type.name, lanes);
  if (width > 1) {
    source += fmt::format("#define U as_{}{}{}\n#define WRAP as_{}{}\n", type.is_signed ? "u" : "", type.name,
                          lanes, type.name, lanes);
  } else {
    source +=
        fmt::format("#define U(v) ({})(v)\n#define WRAP(v) (T)(v)\n", type.bits == 64 ? "ulong" : "uint");
  }
  source +=
      "kernel void apply(global const T* in, global T* out) {\n  size_t i = get_global_id(0);\n"
      "  T a = in[2 * i], b = in[2 * i + 1];\n";
  for (size_t k = 0; k < operators.size(); ++k) {
    source += fmt::format("  out[i * {} + {}] = {};\n", operators.size(), k, operators[k].text);
  }
  return source + "}\n";
}

void check_operators(const Type& type, size_t width) {
  std::vector<Operator> operators;
  for (const Operator& candidate : kOperators) {
    // Wide vectors are split into the same scalar code as narrow ones, so they take the cheap operators only.
    if (candidate.domain != (type.is_float ? Domain::Integer : Domain::Real) &&
        !(candidate.costly && width > 3)) {
      operators.push_back(candidate);
    }
  }
  const size_t stride = width == 3 ? 4 : width;
  Numbers input(2 * kItems * stride);
  for (Random random(width); Number& value : input) value = sample(type, random);
  const NumberBuffer output(type, kItems * operators.size() * stride);
  Kernel(program_from_source(operator_source(type, width, operators)), "apply")
      .run(kItems, {}, {NumberBuffer(type, input), output});

  const Numbers results = output.numbers();
  for (size_t i = 0; i < kItems * width; ++i) {
    const size_t item = i / width;
    const size_t lane = i % width;
    const Operands operands{type, width > 1, input[2 * item * stride + lane],
                            input[(2 * item + 1) * stride + lane]};
    for (size_t k = 0; k < operators.size(); ++k) {
      const Number actual = results[(item * operators.size() + k) * stride + lane];
      const Number exact = operators[k].exact(operands);
      if (same(actual, exact)) continue;
      FAIL() << fmt::format("{} is {}, not {}, for a = {}, b = {} in lane {} of {}", operators[k].text,
                            actual, exact, operands.a, operands.b, lane, width);
    }
  }
}

// A real number outside an integer type's range has no defined cast.
bool castable(Number value, const Type& from, const Type& to) {
  return !from.is_float || to.is_float || (std::isfinite(value) && cast(to, value) == std::trunc(value));
}

void check_casts(const Type& from) {
  Numbers input(4 * kItems);
  for (Random random; Number& value : input) value = sample(from, random);
  std::vector<const Type*> targets;
  std::string source = fmt::format(
      "{}kernel void cast(global const {}* in, global ulong* out) {{\n"
      "  size_t i = get_global_id(0);\n",
      kPreamble, from.name);
  for (const Type& to : kTypes) {
    if (!to.is_available()) continue;
    source += fmt::format("  *(global {0}*)(out + {1} + i) = ({0})in[i];\n", to.name,
                          targets.size() * input.size());
    targets.push_back(&to);
  }
  const Buffer<cl_ulong> output(targets.size() * input.size());
  Kernel(program_from_source(source + "}\n"), "cast")
      .run(input.size(), {}, {NumberBuffer(from, input), output});
  const std::vector<cl_ulong> results = output.read();
  for (size_t i = 0; i < targets.size() * input.size(); ++i) {
    const Type& to = *targets[i / input.size()];
    const Number value = input[i % input.size()];
    const Number actual = to.from_bits(results[i]);
    if (!castable(value, from, to) || same(actual, cast(to, value))) continue;
    FAIL() << fmt::format("({}){} is {}, not {}", to.name, value, actual, cast(to, value));
  }
}

const bool kAdded = [] {
  for (const Type& type : kTypes) {
    add_test(fmt::format("compiler_operators_{}", type.name), [&type] {
      type.require();
      for (const size_t width : {1, 2, 3, 4, 8, 16}) check_operators(type, width);
    });
    add_test(fmt::format("compiler_casts_from_{}", type.name), [&type] {
      type.require();
      check_casts(type);
    });
  }
  return true;
}();

}  // namespace
}  // namespace cruller::builtins
