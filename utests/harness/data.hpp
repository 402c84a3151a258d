// Input data for kernels: halves and seeded random numbers.
#pragma once

#include <CL/cl_half.h>

#include <cstdint>
#include <type_traits>
#include <vector>

namespace cruller::harness {

struct Half {
  Half() = default;
  explicit Half(double value) : bits(cl_half_from_double(value, CL_HALF_RTE)) {}
  operator float() const { return cl_half_to_float(bits); }

  cl_half bits = 0;
};

// SplitMix64. Unlike <random>'s distributions, it gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed = 1) : state_(seed) {}

  uint64_t bits() {
    uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }
  uint64_t below(uint64_t limit) { return bits() % limit; }
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

  // Integers from the whole range of their type.
  template <class T>
    requires std::is_integral_v<T>
  std::vector<T> values(size_t count) {
    std::vector<T> result(count);
    for (T& value : result) value = static_cast<T>(bits());
    return result;
  }
  template <class T>
  std::vector<T> values(size_t count, double low, double high) {
    std::vector<T> result(count);
    for (T& value : result) value = static_cast<T>(between(low, high));
    return result;
  }

 private:
  uint64_t state_;
};

}  // namespace cruller::harness
