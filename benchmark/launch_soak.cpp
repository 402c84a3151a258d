// Launches a kernel with an event over and over: what a launch costs the host, and whether anything leaks.
// Run it under `cruller-sim --no-exec`. It takes the loader's first device, so it also measures other
// drivers.
#include <fmt/core.h>

#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "utests/harness/opencl.hpp"
#include "utests/harness/startup.hpp"

namespace {

using namespace cruller::harness;

constexpr long kStages = 10;
constexpr size_t kWindow = 1000;  // The application waits for an event only this many launches later.
constexpr long kToleratedGrowthKib = 8 << 10;

thread_local long allocations = 0;
long allocating_launches = 0;

struct Usage {
  double cpu_seconds = 0;
  long allocating_launches = 0;
  long resident_kib = 0;
  long descriptors = 0;
};

Usage usage() {
  Usage now{.cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
            .allocating_launches = allocating_launches};
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  now.resident_kib = pages * 4;
  now.descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  return now;
}

int soak(long launches) {
  const Device tested(first_device(CL_DEVICE_TYPE_ALL));
  const Kernel kernel("benchmark/launch.cl", "add");
  const Buffer total(std::vector<cl_uint>{0});
  kernel.set({total});
  std::vector<Event> events(kWindow);

  fmt::print("{}\n{:>9} {:>14} {:>14} {:>13} {:>12}\n", tested.get<std::string>(CL_DEVICE_VERSION),
             "launches", "CPU us/launch", "% allocating", "resident KiB", "descriptors");
  const long stride = launches / kStages;
  std::vector<Usage> stages{usage()};
  for (long i = 1; i <= stride * kStages; ++i) {
    Event& event = events[i % kWindow];
    if (event && i % 100 == 0) check(clWaitForEvents(1, &event.get()));
    const auto amount = static_cast<cl_uint>(i);
    const long allocated = allocations;
    check(clSetKernelArg(kernel, 1, sizeof amount, &amount));
    event = kernel.enqueue(64, 64);
    allocating_launches += allocations != allocated;
    if (i % stride != 0) continue;
    const Usage before = stages.back();
    const Usage& now = stages.emplace_back(usage());
    const auto each = [&](auto amount_in_stage) {
      return static_cast<double>(amount_in_stage) / static_cast<double>(stride);
    };
    fmt::print(
        "{:>9} {:>14.2f} {:>14.3f} {:>13} {:>12}\n", i, each(now.cpu_seconds - before.cpu_seconds) * 1e6,
        each(now.allocating_launches - before.allocating_launches) * 100, now.resident_kib, now.descriptors);
  }
  check(clFinish(tested.queue));
  const bool flat = stages.back().resident_kib - stages[1].resident_kib < kToleratedGrowthKib &&
                    stages.back().descriptors <= stages[1].descriptors;
  fmt::print("Memory and descriptors are {}.\n", flat ? "flat" : "GROWING");
  return flat ? 0 : 1;
}

}  // namespace

// This also counts the virtual GPU, which allocates when a launch happens to submit a batch.
[[gnu::visibility("default")]] void* operator new(size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::visibility("default")]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::visibility("default")]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

int main(int count, char** arguments) try {
  char* rest = nullptr;
  const long launches = std::strtol(count > 1 ? arguments[1] : "1000000", &rest, 10);
  if (count > 2 || *rest || launches < kStages)
    throw Error("usage: launch_soak [LAUNCHES], with at least 10");
  return soak(launches);
} catch (const std::exception& error) {
  std::fprintf(stderr, "launch_soak: %s\n", error.what());
  return 1;
}
