// Every operator on every scalar and vector type, and the casts between scalar types.
#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "utests/harness/utest.hpp"

namespace cruller::harness {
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

// The references work on long double, which holds every value of every type exactly.
using Number = long double;
using Wide = __int128;

struct Type {
  std::string name;
  size_t bytes;
  bool is_real;
  bool is_signed;
  const char* feature;
  Number (*load)(const char*);
  void (*store)(char*, Number);

  [[nodiscard]] int bits() const { return static_cast<int>(8 * bytes); }
  [[nodiscard]] Number fit(Number value) const {
    char memory[sizeof(double)];
    store(memory, value);
    return load(memory);
  }
  [[nodiscard]] Number wrap(Wide value) const { return fit(static_cast<cl_ulong>(value)); }
};

template <class T>
Type describe(const char* name, const char* feature = nullptr) {
  constexpr bool kInteger = std::is_integral_v<T>;
  const auto load = [](const char* memory) -> Number {
    T value;
    std::memcpy(&value, memory, sizeof value);
    return value;
  };
  const auto store = [](char* memory, Number number) {
    const T value = kInteger ? static_cast<T>(static_cast<Wide>(number)) : static_cast<T>(number);
    std::memcpy(memory, &value, sizeof value);
  };
  return {name, sizeof(T), !kInteger, !std::is_unsigned_v<T>, feature, load, store};
}

const Type kTypes[] = {describe<cl_char>("char"),
                       describe<cl_uchar>("uchar"),
                       describe<cl_short>("short"),
                       describe<cl_ushort>("ushort"),
                       describe<cl_int>("int"),
                       describe<cl_uint>("uint"),
                       describe<cl_long>("long"),
                       describe<cl_ulong>("ulong"),
                       describe<Half>("half", "cl_khr_fp16"),
                       describe<float>("float"),
                       describe<double>("double", "cl_khr_fp64")};

struct Operands {
  const Type& type;
  bool vector;
  Number a, b;

  [[nodiscard]] Wide x() const { return static_cast<Wide>(a); }
  [[nodiscard]] Wide y() const { return static_cast<Wide>(b); }
  // Scalars narrower than int are promoted before they are shifted.
  [[nodiscard]] int shift() const {
    return static_cast<int>(y() & ((vector ? type.bits() : std::max(type.bits(), 32)) - 1));
  }
  [[nodiscard]] Wide divisor() const { return (y() | 1) & ~Wide{2}; }
  [[nodiscard]] Number pick(bool condition) const { return condition ? a : b; }
  // Rounding a double result to half or float is harmless, but rounding to long double first is not.
  [[nodiscard]] Number real(double (*operation)(double, double)) const { return type.fit(operation(a, b)); }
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
    {"WRAP(U(a) + U(b))", Domain::Integer, EXACT(o.type.wrap(o.x() + o.y()))},
    {"WRAP(U(a) - U(b))", Domain::Integer, EXACT(o.type.wrap(o.x() - o.y()))},
    {"WRAP(U(a) * U(b))", Domain::Integer, EXACT(o.type.wrap(cl_ulong(o.x()) * cl_ulong(o.y())))},
    {"WRAP(-U(a))", Domain::Integer, EXACT(o.type.wrap(-o.x()))},
    {"WRAP(U(a) << U(b))", Domain::Integer, EXACT(o.type.wrap(cl_ulong(o.x()) << o.shift()))},
    {"a >> b", Domain::Integer, EXACT(o.type.wrap(o.x() >> o.shift()))},
    {"a / ((b | (S)1) & (S)~2)", Domain::Integer, EXACT(o.type.wrap(o.x() / o.divisor())), true},
    {"a % ((b | (S)1) & (S)~2)", Domain::Integer, EXACT(o.type.wrap(o.x() % o.divisor())), true},
    {"(a & b) ^ (~a | (S)5)", Domain::Integer, EXACT(o.type.wrap((o.x() & o.y()) ^ (~o.x() | 5)))},
    {"(T)(a < b ? (T)1 : (T)0) + WRAP(a > b)", Domain::Integer,
     EXACT(o.type.wrap(o.a < o.b    ? 1
                       : o.a == o.b ? 0
                       : o.vector   ? -1
                                    : 1))},
    {"a + b", Domain::Real, REAL(a + b)},
    {"a - b", Domain::Real, REAL(a - b)},
    {"a * b", Domain::Real, REAL(a * b)},
    {"-a", Domain::Real, EXACT(-o.a)},
    {"a / (S)4", Domain::Real, EXACT(o.type.fit(o.a / 4))},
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
  if (!type.is_real) {
    const Wide top = Wide{1} << (type.bits() - 1);
    const Wide edges[] = {0, 1, -1, 7, top, top - 1, top / 2};
    return type.wrap(random.below(2) ? edges[random.below(std::size(edges))]
                                     : Wide{random.bits()} >> random.below(2) * 29);
  }
  const Number edges[] = {0.0, -0.0, 1, -2.5, 65504, INFINITY, -INFINITY, NAN};
  return type.fit(random.below(3)
                      ? std::ldexp(random.between(0.5, 1), random.below(14) - 4) * (random.below(2) ? 1 : -1)
                      : edges[random.below(std::size(edges))]);
}

std::vector<char> pack(const Type& type, const std::vector<Number>& numbers) {
  std::vector<char> memory(numbers.size() * type.bytes);
  for (size_t i = 0; i < numbers.size(); ++i) type.store(&memory[i * type.bytes], numbers[i]);
  return memory;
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
        fmt::format("#define U(v) ({})(v)\n#define WRAP(v) (T)(v)\n", type.bytes == 8 ? "ulong" : "uint");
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
    if (candidate.domain != (type.is_real ? Domain::Integer : Domain::Real) &&
        !(candidate.costly && width > 3)) {
      operators.push_back(candidate);
    }
  }
  const size_t stride = width == 3 ? 4 : width;
  std::vector<Number> input(2 * kItems * stride);
  for (Random random(width); Number& value : input) value = sample(type, random);
  const Buffer<char> output(kItems * operators.size() * stride * type.bytes);
  Kernel(program_from_source(operator_source(type, width, operators)), "apply")
      .run(kItems, {}, {Buffer(pack(type, input)), output});

  const std::vector<char> results = output.read();
  for (size_t i = 0; i < kItems * width; ++i) {
    const size_t item = i / width;
    const size_t lane = i % width;
    const Operands operands{type, width > 1, input[2 * item * stride + lane],
                            input[(2 * item + 1) * stride + lane]};
    for (size_t k = 0; k < operators.size(); ++k) {
      const Number actual = type.load(&results[((item * operators.size() + k) * stride + lane) * type.bytes]);
      const Number exact = operators[k].exact(operands);
      if (same(actual, exact)) continue;
      FAIL() << fmt::format("{} is {}, not {}, for a = {}, b = {} in lane {} of {}", operators[k].text,
                            actual, exact, operands.a, operands.b, lane, width);
    }
  }
}

// A real number outside an integer type's range has no defined cast.
bool castable(Number value, const Type& from, const Type& to) {
  return !from.is_real || to.is_real || (std::isfinite(value) && to.fit(value) == std::trunc(value));
}

void check_casts(const Type& from) {
  std::vector<Number> input(4 * kItems);
  for (Random random; Number& value : input) value = sample(from, random);
  std::vector<Type> targets;
  std::string source = fmt::format(
      "{}kernel void cast(global const {}* in, global ulong* out) {{\n"
      "  size_t i = get_global_id(0);\n",
      kPreamble, from.name);
  for (const Type& to : kTypes) {
    if (to.feature && !device().has(to.feature)) continue;
    source += fmt::format("  *(global {0}*)(out + {1} + i) = ({0})in[i];\n", to.name,
                          targets.size() * input.size());
    targets.push_back(to);
  }
  const Buffer<char> output(targets.size() * input.size() * sizeof(cl_ulong));
  Kernel(program_from_source(source + "}\n"), "cast")
      .run(input.size(), {}, {Buffer(pack(from, input)), output});
  const std::vector<char> results = output.read();
  for (size_t i = 0; i < targets.size() * input.size(); ++i) {
    const Type& to = targets[i / input.size()];
    const Number value = input[i % input.size()];
    const Number actual = to.load(&results[i * sizeof(cl_ulong)]);
    if (!castable(value, from, to) || same(actual, to.fit(value))) continue;
    FAIL() << fmt::format("({}){} is {}, not {}", to.name, value, actual, to.fit(value));
  }
}

const bool kAdded = [] {
  for (const Type& type : kTypes) {
    add_test("compiler_operators_" + type.name, [&type] {
      if (type.feature) require(type.feature);
      for (const size_t width : {1, 2, 3, 4, 8, 16}) check_operators(type, width);
    });
    add_test("compiler_casts_from_" + type.name, [&type] {
      if (type.feature) require(type.feature);
      check_casts(type);
    });
  }
  return true;
}();

}  // namespace
}  // namespace cruller::harness
