// Work-item functions, arguments, vector syntax, attributes and program-scope variables.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "utests/harness/utest.hpp"

namespace cruller::harness {

constexpr const char* kFile = "compiler/basic.cl";

UTEST(compiler_vector_add) {
  Random random;
  const auto a = random.values<float>(1000, -100, 100);
  const auto b = random.values<float>(1000, -100, 100);
  const Buffer<float> sum(a.size());
  Kernel("vector_add.cl", "vector_add").run(a.size(), {}, {Buffer(a), Buffer(b), sum});
  expect_each(sum.read(), [&](size_t i) { return a[i] + b[i]; });
}

UTEST(compiler_work_item_functions) {
  const Range launches[][3] = {
      {12, 4, {}}, {{6, 10}, {3, 5}, {7, 100}}, {{4, 9, 16}, {2, 3, 4}, {1, 2, 70000}}};
  for (const auto& launch : launches) {
    const Buffer<cl_uint> output(24 * launch[0].count());
    const Kernel kernel(kFile, "work_item");
    kernel.set({output});
    kernel.enqueue(launch[0], launch[1], launch[2]);
    expect_each(output.read(), [&](size_t i) {
      const auto& [global, group, offset] = launch;
      const size_t d = i / 8 % 3;
      if (d >= global.dimensions) return std::array<size_t, 8>{global.dimensions, 1, 0, 1, 0, 1, 0, 0}[i % 8];
      const size_t strides[] = {1, global.size[0], global.size[0] * global.size[1]};
      const size_t id = i / 24 / strides[d] % global.size[d];
      const size_t first = offset.dimensions ? offset.size[d] : 0;
      const size_t size = group.size[d];
      return std::array<size_t, 8>{global.dimensions, global.size[d],        first + id, size,
                                   id % size,         global.size[d] / size, id / size,  first}[i % 8];
    });
  }
}

UTEST(compiler_work_item_functions_beyond_three_dimensions) {
  require(device().is_cruller, "the specification's values, which PoCL and Intel's driver do not give");
  const Buffer<cl_uint> output(8);
  Kernel(kFile, "work_item_beyond").run(1, 1, {output, cl_uint{3}});
  expect_equal(output.read(), {1, 1, 0, 1, 0, 1, 0, 0});
}

UTEST(compiler_scalar_arguments) {
  const Buffer<cl_long> output(8);
  Kernel(kFile, "scalar_arguments")
      .run(1, 1,
           {output, cl_char{-3}, cl_ulong{1} << 40, cl_uchar{200}, cl_short{-300}, 1e10F, cl_ushort{60000},
            -7, cl_long{-5000000000}});
  expect_equal(output.read(), {-3, cl_long{1} << 40, 200, -300, 10000000000, 60000, -7, -5000000000});
}

UTEST(compiler_vector_arguments) {
  const Buffer<cl_long> output(8);
  Kernel(kFile, "vector_arguments")
      .run(1, 1,
           {output, cl_char3{{1, 2, -3}}, cl_long2{{4, -5000000000}},
            cl_uchar16{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 250}},
            cl_short8{{0, 1, 2, 3, 4, 5, 6, -7}}, cl_float4{{1, 2, 3, 44}}, cl_int3{{8, 9, 10}}});
  expect_equal(output.read(), {-3, -5000000000, 250, 6, -7, 44, 8, 10});
}

UTEST(compiler_struct_arguments) {
  struct {
    cl_char tag = 3;
    cl_long wide = -5000000000;
    cl_int table[40];
    cl_short last = -9;
  } large;
  std::iota(std::begin(large.table), std::end(large.table), 100);
  const struct __attribute__((packed)) {
    cl_char tag = 1;
    cl_int word = -123456;
    cl_long wide = 0x123456789ABC;
  } packed;
  const Buffer<cl_long> output(8 * 40);
  Kernel(kFile, "struct_arguments").run(40, {}, {output, cl_char{20}, large, packed, 0x04030201});
  expect_each(output.read(), [&](size_t i) {
    const auto item = static_cast<cl_long>(i / 8);
    return std::array<cl_long, 8>{23, large.wide,  100 + item,  item == 2 ? -1 : 114,
                                  -9, packed.word, packed.wide, item % 4 + 1}[i % 8];
  });
}

UTEST(compiler_pointer_arguments) {
  const auto table = Random().values<cl_int>(50, -500, 500);
  const Buffer<cl_int> output(100);
  Kernel(kFile, "pointer_arguments")
      .run(100, 50, {output, Buffer(table), cl_mem{}, Local{3}, Local{50 * sizeof(cl_long4)}});
  expect_each(output.read(), [&](size_t i) {
    return 1000 + 1001 * (i % 50 % 3) + table[49 - i % 50] + 100000 * (49 - i % 50);
  });
}

UTEST(compiler_all_local_memory) {
  const auto count =
      static_cast<cl_uint>(std::min<cl_ulong>(device().get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE), 1 << 16) / 4);
  const Buffer<cl_uint> output(5 * 64);
  Kernel(kFile, "all_local_memory").run(output.size(), 64, {output, Local{4 * count}, count});
  expect_each(output.read(), [&](size_t i) {
    size_t sum = 0;
    for (size_t k = i % 64; k < count; k += 64) sum += (count - 1 - k) * (i / 64 + 1);
    return sum;
  });
}

UTEST(compiler_swizzles) {
  const auto input = Random().values<cl_int>(16 * 40, -1e6, 1e6);
  const Buffer<cl_int> output(input.size());
  Kernel(kFile, "swizzles").run(40, {}, {Buffer(input), output});
  expect_each(output.read(), [&](size_t i) {
    const cl_int* v = &input[i - i % 16];
    std::array<cl_int, 16> r = {v[9] + v[15], v[11],    v[13] + v[7], v[15],         v[2] + v[11], v[1],
                                v[0] + v[3],  9,        v[11],        v[11],         v[7],         v[7],
                                v[10],        v[5] + 1, v[0],         v[i / 16 % 16]};
    r[(i / 16 + 3) % 16] = 4;
    return r[i % 16];
  });
}

UTEST(compiler_reinterpret_vectors) {
  const auto input = Random().values<cl_uchar>(8 * 40);
  const Buffer<cl_uchar> output(2 * input.size());
  Kernel(kFile, "reinterpret").run(40, {}, {Buffer(input), output});
  constexpr size_t kSources[] = {7, 6, 5, 4, 3, 2, 1, 0, 6, 7, 0, 1, 1, 3, 5, 7};
  expect_each(output.read(), [&](size_t i) { return input[i / 16 * 8 + kSources[i % 16]]; });
}

// The hardware's minimum and maximum drop a NaN, which these selections must not.
UTEST(compiler_selection_keeps_nan) {
  require(device().is_cruller, "exact selections, which Intel's driver does not give");
  const std::vector<float> input = {1, NAN, NAN, 1, 0.0F, -0.0F, -0.0F, 0.0F, 2, 3};
  const Buffer<cl_uint> output(2 * input.size());
  Kernel(kFile, "choose").run(input.size() / 2, {}, {Buffer(input), output});
  expect_each(output.read(), [&](size_t i) {
    const float a = input[i / 4 * 2];
    const float b = input[i / 4 * 2 + 1];
    return std::bit_cast<cl_uint>(
        std::array{a < b ? a : b, a >= b ? a : b, a > b ? b : a, a <= b ? b : a}[i % 4]);
  });
}

UTEST(compiler_kernel_calls_kernel) {
  const Buffer output(std::vector<cl_int>(50));
  Kernel(kFile, "caller").run(50, {}, {output});
  Kernel(kFile, "callee").run(50, {}, {output, 500});
  expect_each(output.read(), [](size_t i) { return 501 + i % 4 * 10; });
}

UTEST(compiler_empty_kernel) {
  const Event event = Kernel(kFile, "empty").enqueue(100, {});
  check(clWaitForEvents(1, &event.get()));
  EXPECT_EQ(info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_COMPLETE);
}

UTEST(compiler_required_work_group_size) {
  const Kernel kernel(kFile, "required_size");
  using Sizes = std::array<size_t, 3>;
  EXPECT_EQ(info<Sizes>(clGetKernelWorkGroupInfo, kernel, device().id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
            (Sizes{6, 7, 1}));
  const Buffer<cl_uint> output(12 * 14);
  kernel.run({12, 14}, {6, 7}, {output});
  expect_each(output.read(), [](size_t i) { return i / 12 % 7 * 6 + i % 6; });
}

UTEST(compiler_required_sub_group_size) {
  require("cl_intel_required_subgroup_size");
  for (const size_t size : device().get<std::vector<size_t>>(CL_DEVICE_SUB_GROUP_SIZES_INTEL)) {
    const cl_program program = program_from_source(
        "kernel __attribute__((intel_reqd_sub_group_size(SIZE))) void k(global uint* out) {\n"
        "  out[get_global_id(0)] = get_max_sub_group_size() * 100 + get_sub_group_local_id();\n}\n",
        "-DSIZE=" + std::to_string(size));
    const Buffer<cl_uint> output(70);
    Kernel(program, "k").run(70, 70, {output});
    expect_each(output.read(), [&](size_t i) { return size * 100 + i % size; });
  }
}

UTEST(compiler_program_scope_variables) {
  require("__opencl_c_program_scope_global_variables");
  // A program of its own, since the variables keep their values for as long as it lives.
  const Build build = try_build(kernel_source("compiler/program_scope.cl"), "-cl-std=CL3.0");
  ASSERT_EQ(build.status, CL_SUCCESS) << build.log;
  for (int round = 0; round < 2; ++round) Kernel(build.program, "advance").run(50, {}, {});
  const Buffer<cl_long> output(50);
  Kernel(build.program, "observe").run(50, {}, {output});
  expect_each(output.read(), [](size_t i) { return 2 * i + (5 + 120 + 131) * 1000; });
}

UTEST(compiler_generic_pointer_classified) {
  require("__opencl_c_generic_address_space");
  const Buffer<cl_int> output(50);
  Kernel("compiler/program_scope.cl", "classify", "-cl-std=CL3.0").run(50, {}, {output});
  expect_each(output.read(), [](size_t i) { return 1 << i % 3; });
}

}  // namespace cruller::harness
