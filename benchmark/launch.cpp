// What a launch costs: many in a row, and one that is waited for.
#include "benchmark/harness.hpp"

namespace cruller::harness {
namespace {

void launch(cl_uint count) {
  const Kernel kernel("benchmark/launch.cl", "add");
  const Buffer total(std::vector<cl_uint>{0});
  kernel.set({total});
  cl_uint expected = 0;
  const size_t one = 1;
  measure_on_host(launches(count), [&] {
    for (cl_uint amount = 1; amount <= count; ++amount) {
      check(clSetKernelArg(kernel, 1, sizeof amount, &amount));
      check(clEnqueueNDRangeKernel(device().queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr));
      expected += amount;
    }
  });
  verify(total.read(), [&](size_t) { return expected; });
}

}  // namespace

CRULLER_BENCHMARK(benchmark_launch_rate) { launch(500); }
CRULLER_BENCHMARK(benchmark_launch_and_wait) { launch(1); }

}  // namespace cruller::harness
