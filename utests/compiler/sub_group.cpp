// The sub-group queries of a kernel agree with the host's, and sub-groups are runs of linear local ids.
#include <fmt/core.h>

#include <algorithm>

#include "utests/harness/utest.hpp"

namespace cruller::harness {
namespace {

struct Item {
  size_t linear_id;
  size_t group_size;
  size_t sub_group_size;  // The largest, as the host is told it.
  size_t sub_groups;
};

// Asks through both the core function and cl_khr_subgroups' own.
size_t ask(const Kernel& kernel, cl_kernel_sub_group_info name, const Range& group) {
  const size_t bytes = group.dimensions * sizeof(size_t);
  const auto extension = reinterpret_cast<decltype(&clGetKernelSubGroupInfoKHR)>(
      clGetExtensionFunctionAddressForPlatform(device().platform, "clGetKernelSubGroupInfoKHR"));
  if (!extension) throw Error("The platform lacks clGetKernelSubGroupInfoKHR");
  const auto answer = info<size_t>(clGetKernelSubGroupInfo, kernel, device().id, name, bytes, group.data());
  EXPECT_EQ(info<size_t>(extension, kernel, device().id, name, bytes, group.data()), answer);
  return answer;
}

void check_query(const std::string& query, size_t (*expected)(const Item&)) {
  require("cl_khr_subgroups");
  const Kernel kernel("compiler/sub_group.cl", "query_" + query);
  const size_t most = kernel.max_group_size();
  const std::pair<Range, Range> launches[] = {{4, 2},
                                              {3, 1},
                                              {96, 32},
                                              {126, 42},
                                              {100, 50},
                                              {2 * most, most},
                                              {{4, 9}, {2, 3}},
                                              {{32, 16}, {16, 8}},
                                              {{14, 10}, {7, 5}},
                                              {{4, 9, 16}, {2, 3, 4}},
                                              {{5, 6, 14}, {5, 3, 7}}};
  for (const auto& launch : launches) {
    const Range& global = launch.first;
    const Range& group = launch.second;
    SCOPED_TRACE(fmt::format("groups of {}x{}x{}", group.size[0], group.size[1], group.size[2]));
    const size_t size = ask(kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, group);
    const size_t count = ask(kernel, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, group);
    ASSERT_GT(size, 0);
    ASSERT_EQ(count, (group.count() + size - 1) / size);

    const Buffer<cl_uint> output(global.count());
    kernel.run(global, group, {output});
    expect_each(output.read(), [&](size_t i) {
      const size_t x = i % global.size[0] % group.size[0];
      const size_t y = i / global.size[0] % global.size[1] % group.size[1];
      const size_t z = i / global.size[0] / global.size[1] % group.size[2];
      return expected({(z * group.size[1] + y) * group.size[0] + x, group.count(), size, count});
    });
  }
}

}  // namespace

UTEST(builtin_max_sub_group_size) {
  check_query("max_sub_group_size", [](const Item& item) { return item.sub_group_size; });
}

UTEST(builtin_num_sub_groups) {
  check_query("num_sub_groups", [](const Item& item) { return item.sub_groups; });
}

UTEST(builtin_sub_group_id) {
  check_query("sub_group_id", [](const Item& item) { return item.linear_id / item.sub_group_size; });
}

UTEST(builtin_sub_group_size) {
  check_query("sub_group_size", [](const Item& item) {
    const size_t first = item.linear_id - item.linear_id % item.sub_group_size;
    return std::min(item.sub_group_size, item.group_size - first);
  });
}

UTEST(builtin_sub_group_local_id) {
  check_query("sub_group_local_id", [](const Item& item) { return item.linear_id % item.sub_group_size; });
}

UTEST(builtin_local_linear_id) {
  check_query("local_linear_id", [](const Item& item) { return item.linear_id; });
}

}  // namespace cruller::harness
