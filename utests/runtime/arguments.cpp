// A kernel's arguments.
#include "utests/runtime/runtime.hpp"

namespace cruller::harness {

UTEST(runtime_null_sampler_argument_is_an_invalid_sampler) {
  const Kernel kernel(program_from_source("kernel void k(sampler_t sampler) {}"), "k");
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_sampler), nullptr), CL_INVALID_SAMPLER);
}

UTEST(runtime_kernel_argument_info) {
  const Kernel kernel(program_from_source(R"(
    __attribute__((reqd_work_group_size(4, 2, 1)))
    kernel void k(global const float4* restrict a, constant int* b, local volatile uint* c, write_only image2d_t d, short e) {})",
                                          "-cl-kernel-arg-info"),
                      "k");
  const auto number = [&](cl_uint index, cl_kernel_arg_info name) {
    return info<cl_uint>(clGetKernelArgInfo, kernel, index, name);
  };
  const auto qualifiers = [&](cl_uint index) {
    return info<cl_bitfield>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  };
  EXPECT_EQ(info<std::string>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "float4*");
  EXPECT_EQ(info<std::string>(clGetKernelArgInfo, kernel, 4, CL_KERNEL_ARG_NAME), "e");
  EXPECT_EQ(qualifiers(0), CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
  EXPECT_EQ(qualifiers(1), CL_KERNEL_ARG_TYPE_CONST);
  EXPECT_EQ(qualifiers(2), CL_KERNEL_ARG_TYPE_VOLATILE);
  EXPECT_EQ(number(1, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_CONSTANT);
  EXPECT_EQ(number(2, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_LOCAL);
  EXPECT_EQ(number(4, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_PRIVATE);
  EXPECT_EQ(number(0, CL_KERNEL_ARG_ACCESS_QUALIFIER), CL_KERNEL_ARG_ACCESS_NONE);
  EXPECT_EQ(number(3, CL_KERNEL_ARG_ACCESS_QUALIFIER), CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
  EXPECT_EQ(info<Triple>(clGetKernelWorkGroupInfo, kernel, device().id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
            (Triple{4, 2, 1}));
}

UTEST(runtime_cloned_kernel_has_arguments_of_its_own) {
  const Buffer values(Words{0});
  const Kernel kernel(kCommonKernels, "step_with");
  kernel.set({values, 1U});
  const Handle clone(clCloneKernel(kernel, Checked()));
  kernel.run(1, {}, {values, 2U});
  check(clEnqueueTask(device().queue, clone, 0, nullptr, nullptr));
  EXPECT_EQ(values.read()[0], 21);
}

UTEST(runtime_null_and_local_arguments) {
  const Buffer<cl_uint> result(6);
  const Kernel is_null(kCommonKernels, "is_null");
  is_null.run(1, {}, {result, cl_mem{}});
  EXPECT_EQ(result.read()[0], 1);
  is_null.run(1, {}, {result, result});
  EXPECT_EQ(result.read()[0], 0);

  const Kernel areas(kCommonKernels, "local_areas");
  areas.run(6, 3, {result, Local{3}, Local{48}});
  EXPECT_EQ(result.read(), Words(6, 2110));
  EXPECT_GE(info<cl_ulong>(clGetKernelWorkGroupInfo, areas, device().id, CL_KERNEL_LOCAL_MEM_SIZE), 3 + 48);
}

UTEST(runtime_large_arguments) {
  const size_t words =
      (device().get<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE) - sizeof(cl_mem)) / sizeof(cl_uint);
  const Kernel kernel(program_from_source(R"(
    typedef struct { uint words[N]; } Table;
    kernel void k(global uint* out, Table table) { out[get_global_id(0)] = table.words[get_global_id(0)]; })",
                                          "-DN=" + std::to_string(words)),
                      "k");
  const Words table = Random().values<cl_uint>(words);
  const Buffer<cl_uint> out(words);
  check(clSetKernelArg(kernel, 1, words * sizeof(cl_uint), table.data()));
  kernel.run(words, {}, {out});
  EXPECT_EQ(out.read(), table);
}

}  // namespace cruller::harness
