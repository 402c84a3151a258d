// The ranges of a launch: offsets, group sizes and the ids that follow from them.
#include "utests/runtime/runtime.hpp"

namespace cruller::harness {
namespace {

// For each work-item and dimension: the global id, local id, group id, local size and number of groups.
constexpr const char* kIdsSource = R"(
  kernel void ids(global uint* out) {
    out += 15 * get_global_linear_id();
    for (uint d = 0; d < 3; ++d) {
      *out++ = get_global_id(d);
      *out++ = get_local_id(d);
      *out++ = get_group_id(d);
      *out++ = get_local_size(d);
      *out++ = get_num_groups(d);
    }
  })";

void expect_ids(const Range& global, const Range& local, const Range& offset, const Range& actual_local) {
  const Buffer<cl_uint> out(15 * global.count());
  const Kernel kernel(program_from_source(kIdsSource, "-cl-std=CL3.0"), "ids");
  kernel.set({out});
  kernel.enqueue(global, local, offset);
  expect_each(out.read(), [&](size_t i) {
    const size_t item = i / 15;
    const size_t d = i % 15 / 5;
    const size_t id = Triple{item % global.size[0], item / global.size[0] % global.size[1],
                             item / global.size[0] / global.size[1]}[d];
    const size_t size = actual_local.size[d];
    return std::array{id + (d < offset.dimensions ? offset.size[d] : 0), id % size, id / size,
                      std::min(size, global.size[d] - id / size * size),
                      (global.size[d] + size - 1) / size}[i % 5];
  });
}

}  // namespace

UTEST(runtime_global_offsets) {
  expect_ids(48, 16, 1000, 16);
  expect_ids({6, 4, 10}, {3, 2, 5}, {7, 8, 9}, {3, 2, 5});
}

UTEST(runtime_non_uniform_groups) {
  require(device().get<cl_bool>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != 0, "non-uniform groups");
  expect_ids(100, 64, {}, 64);
  expect_ids(5, 64, {}, 64);
  expect_ids({11, 7, 5}, {4, 3, 2}, {1, 2, 3}, {4, 3, 2});
}

UTEST(runtime_suggested_group_size_is_the_one_used) {
  require("cl_khr_suggested_local_work_size");
  const Kernel kernel(program_from_source(kIdsSource, "-cl-std=CL3.0"), "ids");
  for (const Range& global : {Range(1), Range(4096), Range(1009), Range(120, 45), Range(6, 10, 14)}) {
    Range local = global;
    check(EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR)(device().queue, kernel, global.dimensions, nullptr,
                                                          global.data(), local.size.data()));
    expect_ids(global, {}, {}, local);
  }
}

UTEST(runtime_empty_range_does_nothing) {
  const Buffer values(Words{5});
  const Kernel kernel(kCommonKernels, "step_with");
  kernel.set({values, 1U});
  wait_for(kernel.enqueue({4, 0}, {}));
  EXPECT_EQ(values.read()[0], 5);
}

}  // namespace cruller::harness
