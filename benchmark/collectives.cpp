// Broadcast, reduce and scan, across a work-group and across a sub-group.
#include <numeric>
#include <span>

#include "benchmark/harness.hpp"

namespace cruller::harness {
namespace {

constexpr size_t kGroup = 256;
constexpr size_t kItems = 84 * kGroup;
constexpr cl_uint kRounds = 16;

void advance(const std::string& operation, std::span<cl_uint> values, cl_uint round) {
  std::vector<cl_uint> sums(values.size());
  std::partial_sum(values.begin(), values.end(), sums.begin());
  const cl_uint common = operation == "broadcast" ? values[round % 8] : sums.back();
  const bool scan = operation == "scan";
  for (size_t i = 0; i < values.size(); ++i) values[i] ^= (scan ? sums[i] : common) * 3 + round;
}

void collective(const std::string& scope, const std::string& operation) {
  require("__opencl_c_work_group_collective_functions");
  require("cl_khr_subgroups");
  const Kernel kernel("benchmark/collectives.cl", scope + "_" + operation);
  auto values = Random().values<cl_uint>(kItems);
  const Buffer<cl_uint> output(kItems);
  measure(items(kItems * kRounds), kernel, kItems, kGroup, {Buffer(values), output, kRounds});

  const size_t span = scope == "workgroup"
                          ? kGroup
                          : info<size_t>(clGetKernelSubGroupInfo, kernel, device().id,
                                         CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof kGroup, &kGroup);
  for (size_t first = 0; first < kItems; first += span) {
    for (cl_uint round = 0; round < kRounds; ++round)
      advance(operation, std::span(values).subspan(first, span), round);
  }
  verify(output.read(), [&](size_t i) { return values[i]; });
}

const bool kAdded = [] {
  for (const char* scope : {"workgroup", "subgroup"}) {
    for (const char* operation : {"broadcast", "reduce", "scan"}) {
      add_benchmark(std::string("benchmark_") + scope + "_" + operation,
                    [=] { collective(scope, operation); });
    }
  }
  return true;
}();

}  // namespace
}  // namespace cruller::harness
