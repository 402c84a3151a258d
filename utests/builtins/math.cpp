// The math functions, against MPFR and the bounds of the OpenCL C specification.
#include <fmt/core.h>
#include <mpfr.h>

#include <cmath>

#include "utests/builtins/expressions.hpp"

namespace cruller::builtins {
namespace {

constexpr size_t kRandomRows = 4096;

using Unary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
using Binary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

// Rounds to odd at 64 bits, so that a second rounding to any type is correct.
Number evaluate(const Row& row, const auto& function) {
  MPFR_DECL_INIT(x, 64);
  MPFR_DECL_INIT(y, 64);
  MPFR_DECL_INIT(z, 64);
  MPFR_DECL_INIT(result, 64);
  mpfr_set_ld(x, row.x, MPFR_RNDN);
  mpfr_set_ld(y, row.y, MPFR_RNDN);
  mpfr_set_ld(z, row.z, MPFR_RNDN);
  if (function(result, x, y, z) != 0 && mpfr_min_prec(result) < 64) {
    mpfr_signbit(result) ? mpfr_nextbelow(result) : mpfr_nextabove(result);
  }
  // Rounding away keeps a result that is too small for a Number from looking like an exact zero.
  return mpfr_get_ld(result, MPFR_RNDA);
}

auto exactly(Unary function) {
  return [=](const Row& row) -> Expected {
    return evaluate(row,
                    [=](mpfr_ptr r, mpfr_ptr x, mpfr_ptr, mpfr_ptr) { return function(r, x, MPFR_RNDZ); });
  };
}

auto exactly(Binary function) {
  return [=](const Row& row) -> Expected {
    return evaluate(
        row, [=](mpfr_ptr r, mpfr_ptr x, mpfr_ptr y, mpfr_ptr) { return function(r, x, y, MPFR_RNDZ); });
  };
}

// MPFR has +infinity for -0.
int reciprocal_root(mpfr_ptr r, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_zero_p(x) ? mpfr_ui_div(r, 1, x, rounding) : mpfr_rec_sqrt(r, x, rounding);
}

int reciprocal(mpfr_ptr r, mpfr_srcptr x, mpfr_rnd_t rounding) { return mpfr_ui_div(r, 1, x, rounding); }

// MPFR has 1 for 1 and NaN.
int positive_power(mpfr_ptr r, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
  return mpfr_nan_p(y) ? mpfr_set(r, y, rounding) : mpfr_powr(r, x, y, rounding);
}

int whole_root(mpfr_ptr r, mpfr_srcptr x, mpfr_srcptr n, mpfr_rnd_t rounding) {
  return mpfr_rootn_si(r, x, mpfr_get_si(n, rounding), rounding);
}

template <class Function>
struct Bounded {
  const char* name;
  Function function;
  double half_ulps;
  double float_ulps;
  double double_ulps;

  [[nodiscard]] Expression on(const Type& type, const char* arguments) const {
    const double ulps = &type == &kHalf ? half_ulps : &type == &kFloat ? float_ulps : double_ulps;
    return {std::string(name) + arguments, &type, exactly(function), ulps};
  }
};
using Functions = std::vector<Bounded<Unary>>;

const Functions kTrigonometric{
    {"sin", mpfr_sin, 2, 4, 4},     {"cos", mpfr_cos, 2, 4, 4},     {"tan", mpfr_tan, 2, 5, 5},
    {"sinpi", mpfr_sinpi, 2, 4, 4}, {"cospi", mpfr_cospi, 2, 4, 4}, {"tanpi", mpfr_tanpi, 2, 6, 6},
};
const Functions kInverse{
    {"asin", mpfr_asin, 2, 4, 4},     {"acos", mpfr_acos, 2, 4, 4},     {"atan", mpfr_atan, 2, 5, 5},
    {"asinpi", mpfr_asinpi, 2, 5, 5}, {"acospi", mpfr_acospi, 2, 5, 5}, {"atanpi", mpfr_atanpi, 2, 5, 5},
};
const Functions kHyperbolic{
    {"sinh", mpfr_sinh, 2, 4, 4},   {"cosh", mpfr_cosh, 2, 4, 4},   {"tanh", mpfr_tanh, 2, 5, 5},
    {"asinh", mpfr_asinh, 2, 4, 4}, {"acosh", mpfr_acosh, 2, 4, 4}, {"atanh", mpfr_atanh, 2, 5, 5},
};
const Functions kExponential{
    {"exp", mpfr_exp, 2, 3, 3},     {"exp2", mpfr_exp2, 2, 3, 3},   {"exp10", mpfr_exp10, 2, 3, 3},
    {"expm1", mpfr_expm1, 2, 3, 3}, {"log", mpfr_log, 2, 3, 3},     {"log2", mpfr_log2, 2, 3, 3},
    {"log10", mpfr_log10, 2, 3, 3}, {"log1p", mpfr_log1p, 2, 2, 2},
};
const Functions kRoots{
    {"sqrt", mpfr_sqrt, 1, 3, 0},
    {"rsqrt", reciprocal_root, 1, 2, 2},
    {"cbrt", mpfr_cbrt, 2, 2, 2},
    {"1 / ", reciprocal, 1, 2.5, 0},
};
const Functions kSpecial{
    {"erf", mpfr_erf, 4, 16, 16},
    {"erfc", mpfr_erfc, 4, 16, 16},
    {"tgamma", mpfr_gamma, 4, 16, 16},
};
const Bounded<Binary> kBinary[] = {
    {"atan2", mpfr_atan2, 2, 6, 6}, {"atan2pi", mpfr_atan2pi, 2, 6, 6},     {"hypot", mpfr_hypot, 2, 4, 4},
    {"pow", mpfr_pow, 4, 16, 16},   {"powr", positive_power, 4, 16, 16},    {"fdim", mpfr_dim, 0, 0, 0},
    {"fmod", mpfr_fmod, 0, 0, 0},   {"remainder", mpfr_remainder, 0, 0, 0},
};

// Every half, or a sample of a wider type.
Table one_argument(const Type& type) {
  if (&type != &kHalf) return argument_table({&type}, kRandomRows);
  Numbers values(1 << 16);
  // An odd step visits them all, and spreads the first few, which the vector forms get, over the range.
  for (size_t i = 0; i < values.size(); ++i) values[i] = type.from_bits(i * 85);
  return {{&type, values}};
}

bool add_unary(const char* family, const Functions& functions) {
  return add_typed_tests(family, float_type, [&functions](const Type& type) {
    std::vector<Expression> expressions;
    for (const auto& function : functions) expressions.push_back(function.on(type, "(x)"));
    check(expressions, one_argument(type), 2);
  });
}

void with_two_results(const Type& type) {
  const double ulps = &type == &kHalf ? 2 : 4;
  const auto log_gamma = [](const Row& r) -> Expected {
    // No bound is specified, and there is none to be had near the zeros.
    return std::abs(std::lgamma(r.x)) < 1 || (r.x < 0 && r.x > -20) ? Expected() : std::lgamma(r.x);
  };
  const auto gamma_sign = [](const Row& r) -> Expected {
    if (!std::isfinite(r.x) || (r.x <= 0 && r.x == std::floor(r.x))) return {};
    return r.x > 0 || std::fmod(std::floor(r.x), 2) == 0 ? 1 : -1;
  };
  check({{"sincos(x, &t)", &type, exactly(mpfr_sin), ulps},
         {"t", &type, exactly(mpfr_cos), ulps},
         {"lgamma(x)", &type, log_gamma, 16},
         {"lgamma_r(x, &n)", &type, log_gamma, 16},
         {"n", &kInt, gamma_sign}},
        one_argument(type), 2);
}

// The floats nearest to multiples of pi / 2, among others that reach every exponent.
void large_angles(const Type& type) {
  Table angles{{&type,
                {0x1.f37c8ap+95, 0x1.47d0fep+34, 0x1.32ede2p+85, 0x1.628d4cp+40, 0x1.130930p+76,
                 0x1.b08c4ap+111, 0x1.4665d2p+25, 0x1.f9cbe2p+7}}};
  Random random = seeded_random();
  for (int i = 0; angles[0].values.size() < kRandomRows; ++i)
    angles[0].values.push_back(type.round(std::ldexp(random.between(-2, 2), 12 + i % 116)));
  check({{"sin(x)", &type, exactly(mpfr_sin), 4},
         {"cos(x)", &type, exactly(mpfr_cos), 4},
         {"tan(x)", &type, exactly(mpfr_tan), 5}},
        angles, 2);
}

// Programs compare these results with 0 and 1, or pass them to acos.
void exact_points(const Type& type) {
  require(device().is_cruller, "more than the specification promises");
  Table quarters{{&type, {}}};
  for (int i = -32; i < 32; ++i) quarters[0].values.push_back(i / 4.0);
  const auto if_whole = [](Unary function) {
    return [=](const Row& r) {
      const Number exact = *exactly(function)(r);
      return exact == std::rint(exact) ? Expected(exact) : Expected();
    };
  };
  check({{"sinpi(x)", &type, if_whole(mpfr_sinpi)},
         {"cospi(x)", &type, if_whole(mpfr_cospi)},
         {"tanpi(x)", &type, if_whole(mpfr_tanpi)},
         {"cbrt(x * x * x)", &type, [&](const Row& r) { return &type == &kHalf ? Expected() : r.x; }},
         {"erfc(0 * x)", &type, [](const Row&) { return 1; }}},
        quarters, 2);
}

void rounding_and_parts(const Type& type) {
  const auto fraction = [&](const Row& r) -> Expected {
    if (r.x == 0 || std::isinf(r.x)) return std::copysign(0, r.x);
    const Number exact = *exactly(mpfr_sub)({r.x, std::floor(r.x)});
    return std::isnan(exact) ? exact : std::min(type.round(exact), 1 - type.ulp(0.5));
  };
  const auto has_exponent = [](Number x) { return std::isfinite(x) && x != 0; };
  const auto exponent = [&](const Row& r) { return has_exponent(r.x) ? std::ilogb(r.x) + 1 : 0; };
  check({{"floor(x)", &type, [](const Row& r) { return std::floor(r.x); }},
         {"ceil(x)", &type, [](const Row& r) { return std::ceil(r.x); }},
         {"trunc(x)", &type, [](const Row& r) { return std::trunc(r.x); }},
         {"rint(x)", &type, [](const Row& r) { return std::rint(r.x); }},
         {"round(x)", &type, [](const Row& r) { return std::round(r.x); }},
         {"fabs(x)", &type, [](const Row& r) { return std::abs(r.x); }},
         {"logb(x)", &type, [](const Row& r) { return std::logb(r.x); }},
         {"ilogb(x)", &kInt,
          [&](const Row& r) {
            return has_exponent(r.x) ? std::ilogb(r.x) : r.x == 0 ? INT32_MIN : INT32_MAX;
          }},
         {"fract(x, &t)", &type, fraction},
         {"t", &type, [](const Row& r) { return std::floor(r.x); }},
         {"modf(x, &t)", &type, [](Row r) { return std::modf(r.x, &r.y); }},
         {"t", &type, [](const Row& r) { return std::trunc(r.x); }},
         {"frexp(x, &n)", &type, [&](const Row& r) { return std::ldexp(r.x, -exponent(r)); }},
         {"n", &kInt, exponent},
         {fmt::format("nan(as_{}$(x))", type.integer(false).name), &type, [](const Row&) { return NAN; }}},
        one_argument(type), width_for(type));
}

Expected low_quotient_bits(const Row& row) {
  long quotient = 0;
  const Number rest = evaluate(row, [&](mpfr_ptr r, mpfr_ptr x, mpfr_ptr y, mpfr_ptr) {
    return mpfr_remquo(r, &quotient, x, y, MPFR_RNDZ);
  });
  return std::isnan(rest) ? 0 : quotient % 128;
}

void two_arguments(const Type& type) {
  const auto by_size = [](Number x, Number y, Number tie) {
    return std::abs(x) > std::abs(y) ? x : std::abs(y) > std::abs(x) ? y : tie;
  };
  const auto next = [&](const Row& r) -> Expected {
    if (std::isunordered(r.x, r.y)) return NAN;
    if (r.x == r.y) return r.y;
    if (std::isinf(r.x)) return std::copysign(type.highest(), r.x);
    const Number nudge = type.ulp(r.x) / 4;
    return r.y > r.x ? type.round(r.x + nudge, Rounding::Up) : type.round(r.x - nudge, Rounding::Down);
  };
  const auto smaller = [](const Row& r) {
    return std::abs(r.x) < std::abs(r.y) ? r.x : std::abs(r.y) < std::abs(r.x) ? r.y : std::fmin(r.x, r.y);
  };
  std::vector<Expression> expressions{
      Bounded<Binary>{"", mpfr_div, 1, 2.5, 0}.on(type, "x / y"),
      {"remquo(x, y, &n)", &type, exactly(mpfr_remainder)},
      {"n % 128", &kInt, low_quotient_bits},
      {"nextafter(x, y)", &type, next},
      {"copysign(x, y)", &type,
       [](const Row& r) { return std::isnan(r.y) ? Expected() : std::copysign(r.x, r.y); }},
      {"fmin(x, y)", &type, exactly(mpfr_min), 0, false},
      {"fmax(x, y)", &type, exactly(mpfr_max), 0, false},
      {"minmag(x, y)", &type, smaller, 0, false},
      {"maxmag(x, y)", &type, [&](const Row& r) { return by_size(r.x, r.y, std::fmax(r.x, r.y)); }, 0, false},
  };
  for (const auto& function : kBinary) expressions.push_back(function.on(type, "(x, y)"));
  check(expressions, argument_table({&type, &type}, kRandomRows), 2);
}

// The quotient must be right even where the remainder is denormal, and so may be flushed.
void tiny_divisors(const Type& type) {
  Random random = seeded_random();
  Table table{{&type, {}}, {&type, {}}};
  for (int i = 0; i < 256; ++i) {
    const Number y = std::ldexp(Number{random.between(1, 2)}, 1 - type.max_exponent());
    table[0].values.push_back(type.round(y * random.between(1, 1000)));
    table[1].values.push_back(type.round(y));
  }
  check({{"remquo(x, y, &n)", &type, exactly(mpfr_remainder)}, {"n % 128", &kInt, low_quotient_bits}}, table,
        2);
}

// Powers are hardest where the result is large or small but still in range, or on the edge of overflow.
void large_powers(const Type& type) {
  Random random = seeded_random();
  Table table{{&type, random_values(type, kRandomRows, random)}, {&type, {}}};
  for (Number& x : table[0].values) {
    x = std::abs(x);
    const double exponent =
        random.below(4) == 0 ? type.max_exponent() + 1 : random.between(-1.2, 1.01) * type.max_exponent();
    table[1].values.push_back(type.round(exponent / std::log2(x)));
  }
  check({Bounded<Binary>{"pow", mpfr_pow, 4, 16, 16}.on(type, "(x, y)")}, table, 2);
}

// The library has shorter ways for these.
void constant_powers(const Type& type) {
  std::vector<Expression> expressions;
  const auto add = [&](const char* name, const Type& exponent_type, double exponent) {
    expressions.push_back({fmt::format("{}(x, ({}$){})", name, exponent_type.name, exponent), &type,
                           [=](const Row& r) { return exactly(mpfr_pow)({r.x, exponent}); }, 4});
  };
  for (const double exponent : {0.5, 2.0, 3.0}) add("pow", type, exponent);
  for (const double exponent : {2, 3}) add("pown", kInt, exponent);
  check(expressions, argument_table({&type}, 512), 2);
}

void with_integer_argument(const Type& type) {
  Table table = argument_table({&type, &kInt}, kRandomRows);
  for (size_t i = table[1].values.size() - kRandomRows; i < table[1].values.size(); ++i) {
    if (i % 4)
      table[1].values[i] = std::fmod(table[1].values[i], i % 2 ? 9 : 2 * type.max_exponent() + 70) + 0;
  }
  const auto scaled = [](const Row& r) { return std::ldexp(r.x, std::clamp<Number>(r.y, -4000, 4000)); };
  check({Bounded<Binary>{"pown", mpfr_pow, 4, 16, 16}.on(type, "(x, y)"),
         Bounded<Binary>{"rootn", whole_root, 4, 16, 16}.on(type, "(x, y)"),
         {"ldexp(x, y)", &type, scaled}},
        table, 3);
}

void fused_multiply_add(const Type& type) {
  const auto exact = [](const Row& row) {
    return evaluate(
        row, [](mpfr_ptr r, mpfr_ptr x, mpfr_ptr y, mpfr_ptr z) { return mpfr_fma(r, x, y, z, MPFR_RNDZ); });
  };
  Table table = argument_table({&type, &type, &type}, kRandomRows);
  // Products just short of half a step of z, which tie if the sum is first rounded to a wider type.
  for (int i = 0; i < 64; ++i) {
    const int steps = i / 4;
    const Number z = (i % 2 ? -64 : 64) * (1 + steps * type.ulp(1));
    table[0].values.push_back((i % 4 / 2 ? -1 : 1) * (1 + type.ulp(1)));
    table[1].values.push_back((1 - type.ulp(1)) * type.ulp(z) / 2);
    table[2].values.push_back(z);
  }
  check({{"fma(x, y, z)", &type, exact}}, table, width_for(type));
}

// Denormal quotients that are all but halfway between two neighbours, which a second rounding gets wrong.
Table hard_divisions(const Type& type) {
  Table table = argument_table({&type, &type}, kRandomRows);
  Random random = seeded_random();
  for (size_t i = 0; i < kRandomRows; ++i) {
    const Number halfway =
        (static_cast<Number>(random.bits() >> (64 - 1 - random.below(type.digits))) + 0.5) * type.ulp(0);
    const Number y = type.round(std::ldexp(Number{random.between(1, 2)}, type.max_exponent() / 2));
    table[0].values.push_back(type.round(halfway * y));
    table[1].values.push_back(y);
  }
  return table;
}

void correctly_rounded(const Type& type) {
  const auto config = device().get<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
  require(config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, "correctly rounded division");
  check({{"x / y", &type, exactly(mpfr_div)}, {"sqrt(x)", &type, exactly(mpfr_sqrt)}}, hard_divisions(type),
        2, "-cl-fp32-correctly-rounded-divide-sqrt");
}

const bool kAdded[] = {
    add_unary("trigonometric", kTrigonometric),
    add_unary("inverse_trigonometric", kInverse),
    add_unary("hyperbolic", kHyperbolic),
    add_unary("exponential", kExponential),
    add_unary("roots", kRoots),
    add_unary("erf_gamma", kSpecial),
    add_typed_tests("sincos_lgamma", float_type, with_two_results),
    add_typed_tests("exact_points", float_type, exact_points),
    add_typed_tests("large_angles", float_or_double, large_angles),
    add_typed_tests("rounding", float_type, rounding_and_parts),
    add_typed_tests("two_arguments", float_type, two_arguments),
    add_typed_tests("tiny_divisors", float_type, tiny_divisors),
    add_typed_tests("large_powers", float_type, large_powers),
    add_typed_tests("constant_powers", float_type, constant_powers),
    add_typed_tests("integer_argument", float_type, with_integer_argument),
    add_typed_tests("fma", float_type, fused_multiply_add),
    add_typed_tests("correctly_rounded", float_or_double, correctly_rounded),
};

// The functions that have half_ and native_ forms, with the arguments that those must take.
std::vector<Expression> quick_forms(const std::string& prefix, double ulps) {
  const auto unary = [&](const char* name, Unary function) {
    return Expression{prefix + name + "(x)", &kFloat, exactly(function), ulps};
  };
  return {unary("sin", mpfr_sin),          unary("cos", mpfr_cos),
          unary("tan", mpfr_tan),          unary("exp", mpfr_exp),
          unary("exp2", mpfr_exp2),        unary("exp10", mpfr_exp10),
          unary("log", mpfr_log),          unary("log2", mpfr_log2),
          unary("log10", mpfr_log10),      unary("sqrt", mpfr_sqrt),
          unary("rsqrt", reciprocal_root), {prefix + "powr(x, y)", &kFloat, exactly(positive_power), ulps}};
}

// Arguments at which no function is near a zero or a pole, so that an absolute error is a relative one too.
Table tame_arguments() {
  Random random = seeded_random();
  Table table{{&kFloat, {}}, {&kFloat, {}}};
  for (int i = 0; i < 1024; ++i) {
    table[0].values.push_back(kFloat.round(random.between(0.6, 0.9)));
    table[1].values.push_back(kFloat.round(random.between(1, 9)));
  }
  return table;
}

std::vector<Expression> with_divisions(const std::string& prefix, double ulps) {
  std::vector<Expression> expressions = quick_forms(prefix, ulps);
  expressions.push_back({prefix + "recip(x)", &kFloat, exactly(reciprocal), ulps});
  expressions.push_back({prefix + "divide(x, y)", &kFloat, exactly(mpfr_div), ulps});
  return expressions;
}

// The specification sets no bound; this tells one function from another.
constexpr double kNativeUlps = 1 << 16;

}  // namespace

// A device that flushes denormals may step from zero to the smallest normal number instead, but Cruller never
// does.
UTEST(builtin_nextafter_among_denormals) {
  require(device().is_cruller, "more than the specification promises");
  const Buffer<cl_uint> bits(
      std::vector<cl_uint>{0x007FFFFF, 0x3F800000, 5, 2, 0x80000001, 3, 0, 0x80000007});
  Kernel(program_from_source(
             "kernel void k(global float2* p) { p += get_global_id(0); p->x = nextafter(p->x, p->y); }"),
         "k")
      .run(4, {}, {bits});
  expect_equal(bits.read(), {0x00800000, 0x3F800000, 4, 2, 0x80000000, 3, 0x80000001, 0x80000007});
}

// PyOpenCL's tests want more than the specification's 5 ULP.
UTEST(builtin_atan_beyond_one) {
  require(device().is_cruller, "more than the specification promises");
  Table table{{&kFloat, {}}};
  for (int i = 0; i < 4096; ++i) table[0].values.push_back(kFloat.round(1.6 + i / 500.0));
  check({{"atan(x)", &kFloat, exactly(mpfr_atan), 1.4}}, table, 2);
}

UTEST(builtin_half_prefixed_math) {
  check(with_divisions("half_", 8192), argument_table({&kFloat, &kFloat}, 2048), 2);
}

UTEST(builtin_native_math) { check(with_divisions("native_", kNativeUlps), tame_arguments(), 4); }

UTEST(builtin_relaxed_math) {
  std::vector<Expression> expressions = quick_forms("", kNativeUlps);
  expressions.push_back(
      {"pow(-x, rint(y))", &kFloat, [](const Row& r) { return std::pow(-r.x, std::rint(r.y)); }, 8192});
  expressions.push_back({"pown(-x, (int$)3)", &kFloat, [](const Row& r) { return std::pow(-r.x, 3); }, 8192});
  expressions.push_back({"hypot(x, y)", &kFloat, exactly(mpfr_hypot), 4});
  check(expressions, tame_arguments(), 4, "-cl-fast-relaxed-math");

  const auto away_from_one = [](Unary function) {
    return [=](const Row& r) { return std::isfinite(r.x) && r.x > 2 ? exactly(function)(r) : Expected(); };
  };
  check({{"log(x)", &kFloat, away_from_one(mpfr_log), 3},
         {"log2(x)", &kFloat, away_from_one(mpfr_log2), 3},
         {"log10(x)", &kFloat, away_from_one(mpfr_log10), 3}},
        argument_table({&kFloat}, 1024), 2, "-cl-fast-relaxed-math");

  // The bound of 2^-11 is absolute: 4,096 ULP of a sum between 1 and 2, and one more for its rounding.
  const auto raised = [](Number wave) { return std::abs(wave) < 0.49 ? Expected(wave + 1.5) : Expected(); };
  Random random = seeded_random();
  Table angles{{&kFloat, Numbers(2048)}};
  for (Number& angle : angles[0].values) angle = kFloat.round(random.between(-3.14, 3.14));
  check({{"sin(x) + 1.5f", &kFloat, [&](const Row& r) { return raised(std::sin(r.x)); }, 4097},
         {"cos(x) + 1.5f", &kFloat, [&](const Row& r) { return raised(std::cos(r.x)); }, 4097}},
        angles, 2, "-cl-fast-relaxed-math");
}

}  // namespace cruller::builtins
