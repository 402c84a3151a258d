// Peak rates of multiply-add, and the rates of math functions, for each type.
#include <array>

#include "benchmark/harness.hpp"

namespace cruller::harness {
namespace {

constexpr size_t kGroup = 64;
// Twice what 24 EUs of seven SIMD32 threads hold.
constexpr size_t kItems = 2 * 24 * 7 * 32;
constexpr cl_uint kIterations = 16;
constexpr int kSteps = 32 * kIterations;
constexpr double kOperations = 2.0 * 4 * kSteps * kItems;

// Every value is a multiple of 1/2 below 512, so each type computes it exactly, fused or not.
template <class T>
void peak_float(const std::string& type) {
  const Buffer<T> output(kItems);
  measure(flops(kOperations), Kernel("benchmark/peak.cl", "peak_" + type), kItems, kGroup,
          {output, T(1.0), T(-0.5), kIterations});
  verify(output.read(), [](size_t i) { return 4.0 * (i % kGroup) + 6 - 2 * kSteps; });
}

struct Function {
  const char* name;
  double (*exact)(double);
};

constexpr Function kFunctions[] = {
    {"divide", [](double x) { return 3 / x; }},     {"sqrt", [](double x) { return std::sqrt(x); }},
    {"exp", [](double x) { return std::exp(-x); }}, {"log", [](double x) { return std::log(x); }},
    {"sin", [](double x) { return std::sin(x); }},  {"pow", [](double x) { return std::pow(x, -x); }},
};

template <class T>
void math(const Function& function, const std::string& type, double epsilon) {
  // Multiples of 1/128 from 1 to 7, which stay exact in half as the kernel steps them.
  std::vector<T> input(kItems);
  for (Random random; T& x : input) x = T(1 + random.below(768) / 128.0);
  const Buffer<T> output(kItems);
  measure(items(8.0 * kItems), Kernel("benchmark/math.cl", function.name + ("_" + type)), kItems, kGroup,
          {Buffer(input), output});
  const auto exact = [&](size_t i) {
    double sum = 0;
    for (int k = 0; k < 8; ++k) sum += function.exact(input[i] + k / 8.0);
    return sum;
  };
  // Eight terms below 3, with a few units in the last place each, and their sums below 24.
  verify(output.read(), exact, 128 * epsilon);
}

template <class T>
bool add_type(const std::string& type, const char* feature, double epsilon) {
  const auto add = [=](const std::string& name, const std::function<void()>& body) {
    return add_benchmark("benchmark_" + name + "_" + type, [=] {
      if (feature) require(feature);
      body();
    });
  };
  for (const Function& function : kFunctions) {
    add(std::string("math_") + function.name, [=] { math<T>(function, type, epsilon); });
  }
  return add("peak", [=] { peak_float<T>(type); });
}

const bool kAdded = add_type<Half>("half", "cl_khr_fp16", 0x1p-11) &&
                    add_type<float>("float", nullptr, 0x1p-23) &&
                    add_type<double>("double", "cl_khr_fp64", 0x1p-52);

}  // namespace

CRULLER_BENCHMARK(benchmark_peak_int) {
  const cl_uint offset = 0x9E3779B9;
  const Buffer<cl_uint> output(kItems);
  measure(integer_operations(kOperations), Kernel("benchmark/peak.cl", "peak_uint"), kItems, kGroup,
          {output, cl_uint{0}, offset, kIterations});
  std::array<cl_uint, kGroup> sums{};
  for (cl_uint id = 0; id < kGroup; ++id) {
    std::array<cl_uint, 4> chains = {id, id + 1, id + 2, id + 3};
    for (int k = 0; k < 4 * kSteps; ++k) chains[k % 4] = chains[k % 4] * chains[(k + 1) % 4] + offset;
    sums[id] = chains[0] + chains[1] + chains[2] + chains[3];
  }
  verify(output.read(), [&](size_t i) { return sums[i % kGroup]; });
}

}  // namespace cruller::harness
