// Work-group broadcast and reduce, in groups of every awkward size.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "utests/harness/utest.hpp"

namespace cruller::harness {
namespace {

constexpr size_t kGroups = 3;

Kernel collective(const std::string& name) {
  require("__opencl_c_work_group_collective_functions");
  return {"compiler/workgroup.cl", name};
}

// Shapes below one thread, of whole threads, with a last thread partly empty, and the largest.
std::vector<Range> group_shapes(const Kernel& kernel) {
  const size_t most = kernel.max_group_size();
  return {1, 7, 16, 17, 42, 50, 64, most - 1, most, {6, 7}, {16, 4}, {5, 5, 2}, {2, 3, 4}};
}

Range whole_range(Range group) {
  group.size[group.dimensions - 1] *= kGroups;
  return group;
}

std::string describe(const Range& group) {
  return fmt::format("groups of {}x{}x{}", group.size[0], group.size[1], group.size[2]);
}

// The sign is the same across a group in two cases of three, so that an idle lane taken as zero would win.
template <class T>
std::vector<T> group_values(Random& random, size_t groups, size_t group_size) {
  std::vector<T> values;
  for (size_t group = 0; group < groups; ++group) {
    const double scale = std::is_unsigned_v<T> ? 4e9 : 1e6;
    const double low = group % 3 == 0 || std::is_unsigned_v<T> ? 1 : -scale;
    const double high = group % 3 == 1 && !std::is_unsigned_v<T> ? -1 : scale;
    for (const T value : random.values<T>(group_size, low, high)) values.push_back(value);
  }
  return values;
}

template <class T>
void check_broadcast(const std::string& type, const Range& global, const Range& group, const Range& from) {
  SCOPED_TRACE(describe(group));
  Random random;
  const auto input = group_values<T>(random, global.count() / group.count(), group.count());
  const Buffer<T> output(input.size());
  const auto [x, y, z] = from.size;
  collective(fmt::format("broadcast_{}d_{}", group.dimensions, type))
      .run(global, group, {Buffer(input), output, cl_uint(x), cl_uint(y), cl_uint(z)});
  const size_t source = (z * group.size[1] + y) * group.size[0] + x;
  expect_each(output.read(), [&](size_t i) { return input[i - i % group.count() + source]; });
}

template <class T>
void check_broadcasts(const std::string& type) {
  for (const Range& group : group_shapes(collective("broadcast_1d_" + type))) {
    const auto [x, y, z] = group.size;
    for (const Range& from : {Range(0, 0, 0), Range(x / 2, y / 3, z / 2), Range(x - 1, y - 1, z - 1)}) {
      check_broadcast<T>(type, whole_range(group), group, from);
    }
  }
}

struct Reference {
  double value;
  double tolerance;
};

template <class T>
Reference reduce(const std::string& operation, std::span<const T> values) {
  if (operation == "min") return {static_cast<double>(std::ranges::min(values)), 0};
  if (operation == "max") return {static_cast<double>(std::ranges::max(values)), 0};
  if constexpr (std::is_integral_v<T>) {
    return {static_cast<double>(static_cast<T>(std::accumulate(values.begin(), values.end(), int64_t{0}))),
            0};
  } else {
    // In any order, a term passes through at most n - 1 roundings of relative size u = 2^-24. So the error is
    // at most k / (1 - k) times the sum of magnitudes, where k = (n - 1) u.
    const double k = static_cast<double>(values.size() - 1) * 0x1p-24;
    double magnitude = 0;
    for (const T value : values) magnitude += std::fabs(value);
    return {std::accumulate(values.begin(), values.end(), 0.0), k / (1 - k) * magnitude};
  }
}

template <class T>
void check_reduce(const std::string& operation, const std::string& type, bool in_loop) {
  const Kernel kernel = collective(fmt::format("reduce_{}_{}{}", operation, type, in_loop ? "_loop" : ""));
  const cl_uint rounds = in_loop ? 5 : 1;
  Random random;
  for (const Range& group : group_shapes(kernel)) {
    const size_t size = group.count();
    const auto input = group_values<T>(random, rounds * kGroups, size);
    const Buffer<T> output(input.size());
    if (in_loop) check(clSetKernelArg(kernel, 2, sizeof rounds, &rounds));
    kernel.run(whole_range(group), group, {Buffer(input), output});
    const std::vector<T> results = output.read();
    for (size_t first = 0; first < input.size(); first += size) {
      const Reference expected = reduce(operation, std::span(input).subspan(first, size));
      for (size_t i = first; i < first + size; ++i) {
        ASSERT_NEAR(results[i], expected.value, expected.tolerance)
            << "item " << i << ", " << describe(group);
        ASSERT_EQ(results[i], results[first]) << "item " << i << ", " << describe(group);
      }
    }
  }
}

template <class T>
bool add_tests(const std::string& type) {
  for (const std::string operation : {"add", "min", "max"}) {
    const std::string name = fmt::format("compiler_workgroup_reduce_{}_{}", operation, type);
    add_test(name, [=] { check_reduce<T>(operation, type, false); });
    add_test(name + "_in_loop", [=] { check_reduce<T>(operation, type, true); });
  }
  return add_test("compiler_workgroup_broadcast_" + type, [=] { check_broadcasts<T>(type); });
}

const bool kAdded = add_tests<cl_int>("int") && add_tests<cl_uint>("uint") && add_tests<float>("float");

}  // namespace

UTEST(compiler_workgroup_broadcast) { check_broadcast<cl_uint>("uint", {32, 16}, {16, 16}, {8, 3, 0}); }

UTEST(compiler_workgroup_broadcast_in_loop) {
  for (const size_t size : {1, 42, 50, 64}) {
    const auto input = Random().values<cl_uint>(kGroups * size);
    const Buffer<cl_uint> output(input.size());
    collective("broadcast_loop").run(input.size(), size, {Buffer(input), output});
    expect_each(output.read(), [&](size_t i) {
      cl_uint hash = 0;
      for (const cl_uint value : std::span(input).subspan(i - i % size, size)) hash = hash * 31 + value;
      return hash;
    });
  }
}

UTEST(compiler_workgroup_chain) {
  for (const size_t size : {3, 42, 50, 200}) {
    const auto input = Random().values<cl_uint>(kGroups * size);
    const Buffer<cl_uint> output(input.size());
    collective("chain").run(input.size(), size, {Buffer(input), output, Local{size * sizeof(cl_uint)}});
    expect_each(output.read(), [&](size_t i) {
      const auto group = std::span(input).subspan(i - i % size, size);
      const cl_uint sum = std::accumulate(group.begin(), group.end(), 0U);
      cl_uint low = ~0U;
      for (const cl_uint value : group) low = std::min(low, value ^ sum);
      cl_uint high = 0;
      for (const cl_uint value : group) high = std::max(high, value ^ (group.back() + low));
      return high + group[size - 1 - i % size];
    });
  }
}

}  // namespace cruller::harness
