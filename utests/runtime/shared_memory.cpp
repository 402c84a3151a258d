// Shared virtual memory, and Intel's unified shared memory.
#include "utests/runtime/runtime.hpp"

namespace cruller::harness {
namespace {

// Three of 1 KiB each.
std::array<void*, 3> svm_blocks() {
  require((device().get<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0,
          "SVM");
  std::array<void*, 3> blocks{};
  for (void*& block : blocks) block = clSVMAlloc(device().context, CL_MEM_READ_WRITE, 1024, 0);
  return blocks;
}

struct Link {
  Link* next;
  cl_ulong value;
};

// Links the three, and sums them on the device after `declare` has named the ones that are not arguments.
void expect_links_are_followed(std::array<void*, 3> links, auto set_pointer, auto declare) {
  for (size_t i = 0; i < links.size(); ++i) {
    const Link link{i + 1 < links.size() ? static_cast<Link*>(links[i + 1]) : nullptr, cl_ulong{1} << 8 * i};
    check(clEnqueueSVMMemcpy(device().queue, CL_TRUE, links[i], &link, sizeof link, 0, nullptr, nullptr));
  }
  const Buffer<cl_ulong> sum(1);
  const Kernel kernel(kCommonKernels, "sum_links");
  kernel.set({sum});
  check(set_pointer(kernel, 1, links[0]));
  declare(kernel);
  kernel.enqueue(1, 1);
  EXPECT_EQ(sum.read()[0], 0x010101);
}

}  // namespace

UTEST(runtime_svm) {
  std::array blocks = svm_blocks();
  cl_command_queue queue = device().queue;
  auto* words = static_cast<cl_uint*>(blocks[0]);
  const Kernel kernel(kCommonKernels, "step_with");
  const cl_uint one = 1;
  check(clSetKernelArgSVMPointer(kernel, 0, words + 3));
  check(clSetKernelArg(kernel, 1, sizeof one, &one));
  {
    const Gate gate;
    check(clEnqueueSVMMemFill(queue, words, &one, sizeof one, 1024, 0, nullptr, nullptr));
    kernel.enqueue(10, {});
    check(clEnqueueSVMMemcpy(queue, CL_FALSE, words + 100, words + 3, 8, 0, nullptr, nullptr));
  }
  check(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, words, 1024, 0, nullptr, nullptr));
  expect_each(Words(words, words + 256), [](size_t i) { return (i >= 3 && i < 13) || i / 2 == 50 ? 11 : 1; });
  check(clEnqueueSVMUnmap(queue, words, 0, nullptr, nullptr));
  {
    const Memory buffer(clCreateBuffer(device().context, CL_MEM_USE_HOST_PTR, 1024, words, Checked()));
    EXPECT_EQ(info<cl_bool>(clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER), CL_TRUE);
    kernel.run(1, {}, {buffer, 9U});
    cl_uint first = 0;
    check(clEnqueueSVMMemcpy(queue, CL_TRUE, &first, words, sizeof first, 0, nullptr, nullptr));
    EXPECT_EQ(first, 19);
  }
  expect_links_are_followed(blocks, clSetKernelArgSVMPointer, [&](cl_kernel reader) {
    check(clSetKernelExecInfo(reader, CL_KERNEL_EXEC_INFO_SVM_PTRS, 2 * sizeof(void*), &blocks[1]));
  });

  cl_uint freed = 0;
  const auto free_them = [](cl_command_queue, cl_uint count, void** pointers, void* total) {
    for (cl_uint i = 0; i < count; ++i) clSVMFree(device().context, pointers[i]);
    *static_cast<cl_uint*>(total) = count;
  };
  check(clEnqueueSVMFree(queue, 2, blocks.data(), free_them, &freed, 0, nullptr, nullptr));
  check(clEnqueueSVMFree(queue, 1, &blocks[2], nullptr, nullptr, 0, nullptr, nullptr));
  check(clFinish(queue));
  EXPECT_EQ(freed, 2);
}

UTEST(runtime_svm_pointers_that_were_not_named_are_followed_too) {
  const std::array blocks = svm_blocks();
  expect_links_are_followed(blocks, clSetKernelArgSVMPointer, [&](cl_kernel reader) {
    check(clSetKernelExecInfo(reader, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void*), &blocks[1]));
  });
  for (void* block : blocks) clSVMFree(device().context, block);
}

UTEST(runtime_unified_shared_memory) {
  require("cl_intel_unified_shared_memory");
  cl_context context = device().context;
  cl_command_queue queue = device().queue;
  const auto get_info = EXTENSION(clGetMemAllocInfoINTEL);
  const std::array blocks{EXTENSION(clHostMemAllocINTEL)(context, nullptr, 256, 0, Checked()),
                          EXTENSION(clDeviceMemAllocINTEL)(context, device().id, nullptr, 256, 64, Checked()),
                          EXTENSION(clSharedMemAllocINTEL)(context, device().id, nullptr, 256, 0, Checked())};
  for (cl_uint i = 0; i < blocks.size(); ++i) {
    const void* inside = static_cast<char*>(blocks[i]) + 255;
    EXPECT_EQ(info<cl_uint>(get_info, context, inside, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_HOST_INTEL + i);
    EXPECT_EQ(info<void*>(get_info, context, inside, CL_MEM_ALLOC_BASE_PTR_INTEL), blocks[i]);
    EXPECT_EQ(info<size_t>(get_info, context, inside, CL_MEM_ALLOC_SIZE_INTEL), 256);
  }
  EXPECT_EQ(info<cl_uint>(get_info, context, &queue, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);

  const cl_ushort pattern = 0x0102;
  check(
      EXTENSION(clEnqueueMemFillINTEL)(queue, blocks[1], &pattern, sizeof pattern, 256, 0, nullptr, nullptr));
  check(EXTENSION(clEnqueueMemsetINTEL)(queue, blocks[1], 7, 4, 0, nullptr, nullptr));
  check(EXTENSION(clEnqueueMigrateMemINTEL)(queue, blocks[2], 256, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr,
                                            nullptr));
  check(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_TRUE, blocks[2], blocks[1], 256, 0, nullptr, nullptr));
  const auto* shared = static_cast<const cl_uint*>(blocks[2]);
  expect_each(Words(shared, shared + 64), [](size_t i) { return i == 0 ? 0x07070707 : 0x01020102; });

  expect_links_are_followed(blocks, EXTENSION(clSetKernelArgMemPointerINTEL), [&](cl_kernel reader) {
    const cl_bool yes = CL_TRUE;
    check(clSetKernelExecInfo(reader, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof yes, &yes));
    check(clSetKernelExecInfo(reader, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof(void*), &blocks[2]));
  });
  check(EXTENSION(clMemFreeINTEL)(context, blocks[0]));
  check(EXTENSION(clMemFreeINTEL)(context, blocks[1]));
  check(EXTENSION(clMemBlockingFreeINTEL)(context, blocks[2]));
  EXPECT_EQ(EXTENSION(clMemFreeINTEL)(context, blocks[0]), CL_INVALID_VALUE);
}

UTEST(runtime_blocking_free_waits_only_for_its_users) {
  require("cl_intel_unified_shared_memory");
  require(device().is_cruller, "a free that ignores other queues");
  constexpr size_t kBytes = 1 << 20;
  const Gate unrelated;
  const Queue queue = make_queue();
  void* block = EXTENSION(clHostMemAllocINTEL)(device().context, nullptr, kBytes, 0, Checked());
  Event fill;
  check(EXTENSION(clEnqueueMemFillINTEL)(queue, block, "x", 1, kBytes, 0, nullptr, fill.out()));
  check(EXTENSION(clMemBlockingFreeINTEL)(device().context, block));
  EXPECT_EQ(status_of(fill), CL_COMPLETE);
}

}  // namespace cruller::harness
