// cl_khr_fp16: conversions, dot and length. Its operators are tested with the other types'.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "utests/harness/utest.hpp"

namespace cruller::harness {
namespace {

constexpr size_t kItems = 500;
constexpr double kLeastHalf = 0x1p-24;

Kernel half_kernel(const std::string& name) {
  require("cl_khr_fp16");
  return {"compiler/half.cl", name};
}

size_t stride(size_t width) { return width == 3 ? 4 : width; }

double half_ulp(double value) { return std::max(kLeastHalf, std::ldexp(1.0, std::ilogb(value) - 10)); }

void check_length(double largest, double least) {
  Random random;
  for (const size_t width : {1, 2, 3, 4}) {
    const auto input = random.values<Half>(kItems * stride(width), least, largest);
    const Buffer<Half> output(kItems);
    half_kernel(fmt::format("length_{}", width)).run(kItems, {}, {Buffer(input), output});
    const std::vector<Half> results = output.read();
    for (size_t i = 0; i < kItems; ++i) {
      double exact = 0;
      for (size_t k = 0; k < width; ++k) exact = std::hypot(exact, double{input[i * stride(width) + k]});
      // The bound of the cl_khr_fp16 specification.
      ASSERT_NEAR(results[i], exact, (0.25 + 0.5 * width) * half_ulp(exact))
          << "width " << width << ", item " << i;
    }
  }
}

}  // namespace

UTEST(compiler_half_dot) {
  Random random;
  for (const size_t width : {1, 2, 3, 4}) {
    const auto a = random.values<Half>(kItems * stride(width), -100, 100);
    const auto b = random.values<Half>(a.size(), -100, 100);
    const Buffer<Half> output(kItems);
    half_kernel(fmt::format("dot_{}", width)).run(kItems, {}, {Buffer(a), Buffer(b), output});
    const std::vector<Half> results = output.read();
    for (size_t i = 0; i < kItems; ++i) {
      double exact = 0;
      double magnitude = 0;
      for (size_t k = i * stride(width); k < i * stride(width) + width; ++k) {
        exact += double{a[k]} * b[k];
        magnitude += std::fabs(double{a[k]} * b[k]);
      }
      // A product passes through at most `width` roundings of relative size 2^-11.
      const double k = width * 0x1p-11;
      ASSERT_NEAR(results[i], exact, k / (1 - k) * magnitude + kLeastHalf)
          << "width " << width << ", item " << i;
    }
  }
}

UTEST(compiler_half_length) {
  check_length(100, -100);
  check_length(32000, -32000);  // The squares overflow half; the length does not.
}

// The squares are below the least half.
UTEST(compiler_half_length_of_tiny_vectors) { check_length(1e-4, 0.7e-4); }

UTEST(compiler_half_widen) {
  std::vector<Half> every(1 << 16);
  for (size_t i = 0; i < every.size(); ++i) every[i].bits = i;
  const Buffer<float> floats(every.size());
  const Buffer<cl_int> ints(every.size());
  half_kernel("widen").run(every.size(), 64, {Buffer(every), floats, ints});
  expect_each(ints.read(), [&](size_t i) { return std::isfinite(float{every[i]}) ? float{every[i]} : 0; });
  const std::vector<float> results = floats.read();
  for (size_t i = 0; i < every.size(); ++i) {
    const float exact = every[i];
    ASSERT_TRUE(std::isnan(exact) ? std::isnan(results[i])
                                  : std::bit_cast<cl_uint>(exact) == std::bit_cast<cl_uint>(results[i]))
        << "half " << i << " became " << results[i];
  }
}

UTEST(compiler_half_narrow) {
  // Ties, the edges of the range and of the denormals, then every magnitude.
  std::vector<float> floats = {2049, 2051,      65504,    65519.99F,   65520,
                               1e9,  -INFINITY, 0x1p-25F, 0x1.01p-25F, -0.0F};
  Random random;
  for (int i = 0; i < 4000; ++i) floats.push_back(std::ldexp(random.between(-1, 1), i % 44 - 26));
  const auto shorts = random.values<cl_short>(floats.size());
  const Buffer<cl_half> output(2 * floats.size());
  half_kernel("narrow").run(floats.size(), {}, {Buffer(floats), Buffer(shorts), output});
  expect_each(output.read(),
              [&](size_t i) { return (i % 2 ? Half(shorts[i / 2]) : Half(floats[i / 2])).bits; });
}

}  // namespace cruller::harness
