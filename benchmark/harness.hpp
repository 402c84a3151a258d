// What a benchmark includes. A benchmark prepares its data, measures once, then checks the result.
#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "utests/harness/data.hpp"
#include "utests/harness/opencl.hpp"

namespace cruller::harness {

// How much one repetition does, in what a result counts per second.
struct Work {
  double amount;
  const char* unit;
};

inline Work bytes(double count) { return {count * 1e-9, "GB/S"}; }
inline Work flops(double count) { return {count * 1e-9, "GFLOPS"}; }
inline Work integer_operations(double count) { return {count * 1e-9, "GIOPS"}; }
inline Work items(double count) { return {count * 1e-6, "Mitems/S"}; }
inline Work launches(double count) { return {count * 1e-3, "Klaunches/S"}; }

// Repeats a command until its time is stable, timing its event by the device's timestamps.
void measure(const Work& work, const std::function<Event()>& enqueue);
// The same for work that the host takes part in: by the host's clock, until the queue is empty.
void measure_on_host(const Work& work, const std::function<void()>& step);

inline void measure(const Work& work, const Kernel& kernel, const Range& global, const Range& local,
                    std::initializer_list<Argument> arguments) {
  kernel.set(arguments);
  measure(work, [&] { return kernel.enqueue(global, local); });
}

// Registers a benchmark before main().
bool add_benchmark(const std::string& name, std::function<void()> body);

[[noreturn]] void wrong_element(size_t index, double actual, double expected);

// Throws unless every actual[i] is within `tolerance` of expected(i).
template <class T>
void verify(const std::vector<T>& actual, const auto& expected, double tolerance = 0) {
  for (size_t i = 0; i < actual.size(); ++i) {
    const auto wanted = static_cast<double>(expected(i));
    if (!(std::fabs(actual[i] - wanted) <= tolerance)) wrong_element(i, actual[i], wanted);
  }
}

}  // namespace cruller::harness

#define CRULLER_BENCHMARK(name)                                                                     \
  static void name();                                                                               \
  [[maybe_unused]] static const bool name##_added = ::cruller::harness::add_benchmark(#name, name); \
  static void name()
