// The node as a driver sees it. Runs under cruller-sim; each suite but Node needs the flag that it is named
// for.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include <cstring>

#include <i915_drm.h>

#include "gen/commands.hpp"

namespace cruller::sim {
namespace {

using namespace gen;

constexpr uint64_t kPinned = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS;
constexpr uint64_t kBatchAddress = 0x10000;
constexpr uint64_t kDataAddress = 0x8000'0000'0000;
constexpr const char* kPath = "/dev/dri/renderD128";

class Node : public testing::Test {
 protected:
  struct Object {
    uint32_t handle;
    volatile uint32_t* words;
  };

  ~Node() override { close(node); }

  int call(unsigned long request, auto&& argument) {
    return drmIoctl(node, request, &argument) == 0 ? 0 : errno;
  }

  Object create() {
    drm_i915_gem_create created{.size = 1};
    EXPECT_EQ(call(DRM_IOCTL_I915_GEM_CREATE, created), 0);
    drm_i915_gem_mmap_offset cookie{.handle = created.handle, .flags = I915_MMAP_OFFSET_WB};
    EXPECT_EQ(call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, cookie), 0);
    return {created.handle, static_cast<uint32_t*>(mmap(nullptr, created.size, PROT_READ | PROT_WRITE,
                                                        MAP_SHARED, node, cookie.offset))};
  }

  void record(const auto&... commands) {
    volatile uint32_t* next = batch.words;
    ((next = std::ranges::copy(pack(Generation::Gen9, commands), next).out), ...);
    *next = BatchBufferEnd::kHeader;
  }

  int submit(uint32_t start = 0) {
    return call(DRM_IOCTL_I915_GEM_EXECBUFFER2,
                drm_i915_gem_execbuffer2{.buffers_ptr = reinterpret_cast<uint64_t>(list.data()),
                                         .buffer_count = 2,
                                         .batch_start_offset = start,
                                         .rsvd1 = context});
  }
  int wait(int64_t timeout_ns = -1) {
    return call(DRM_IOCTL_I915_GEM_WAIT,
                drm_i915_gem_wait{.bo_handle = batch.handle, .timeout_ns = timeout_ns});
  }
  uint32_t hangs() {
    drm_i915_reset_stats statistics{.ctx_id = context};
    EXPECT_EQ(call(DRM_IOCTL_I915_GET_RESET_STATS, statistics), 0);
    return statistics.batch_active;
  }
  void expect_a_store_to_work() {
    record(StoreDataImmediate{.address = kDataAddress + 8, .value = data.words[2] + 1});
    const uint32_t before = data.words[2];
    ASSERT_EQ(submit(), 0);
    ASSERT_EQ(wait(), 0);
    EXPECT_EQ(data.words[2], before + 1);
  }

  int node = open(kPath, O_RDWR);
  uint32_t context = 0;
  Object data = create();
  Object batch = create();
  std::array<drm_i915_gem_exec_object2, 2> list{{
      {.handle = data.handle,
       .offset = canonical_address(kDataAddress),
       .flags = kPinned | EXEC_OBJECT_WRITE},
      {.handle = batch.handle, .offset = kBatchAddress, .flags = kPinned},
  }};
};

TEST_F(Node, IsFoundByLibdrm) {
  drmDevicePtr device = nullptr;
  ASSERT_EQ(drmGetDevices2(0, &device, 1), 1);
  EXPECT_EQ(device->deviceinfo.pci->device_id, 0x1912);
  EXPECT_STREQ(device->nodes[DRM_NODE_RENDER], kPath);
  drmFreeDevice(&device);
  EXPECT_EQ(drmGetNodeTypeFromFd(node), DRM_NODE_RENDER);
}

TEST_F(Node, RunsABatchAfterItsIoctlReturns) {
  record(SemaphoreWait{.value = 0, .address = kDataAddress},
         StoreDataImmediate{.address = kDataAddress + 8, .value = 42});
  ASSERT_EQ(submit(), 0);
  EXPECT_EQ(wait(1'000'000), ETIME);
  drm_i915_gem_busy busy{.handle = data.handle};
  ASSERT_EQ(call(DRM_IOCTL_I915_GEM_BUSY, busy), 0);
  EXPECT_EQ(busy.busy, 0x10001U);
  EXPECT_EQ(data.words[2], 0U);
  // Neither a running batch nor a mapping needs the handle.
  ASSERT_EQ(call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{.handle = data.handle}), 0);
  data.words[0] = 1;
  EXPECT_EQ(wait(), 0);
  EXPECT_EQ(data.words[2], 42U);
}

TEST_F(Node, AppliesRelocations) {
  record(StoreDataImmediate{.value = 42});
  const drm_i915_gem_relocation_entry relocation{.target_handle = data.handle, .delta = 16, .offset = 4};
  std::array relocations{relocation};
  list = {{{.handle = data.handle},
           {.handle = batch.handle,
            .relocation_count = 1,
            .relocs_ptr = reinterpret_cast<uint64_t>(relocations.data())}}};
  ASSERT_EQ(submit(), 0);
  ASSERT_EQ(wait(), 0);
  EXPECT_EQ(data.words[4], 42U);
  EXPECT_EQ(relocations[0].presumed_offset, list[0].offset);
}

TEST_F(Node, RejectsWhatTheKernelRejects) {
  record();
  const auto with = [&](drm_i915_gem_exec_object2 entry) {
    list[0] = entry;
    return submit();
  };
  EXPECT_EQ(submit(4), EINVAL);
  EXPECT_EQ(with({.handle = 99}), ENOENT);
  EXPECT_EQ(with({.handle = batch.handle}), EINVAL);
  for (const uint64_t address : {kBatchAddress, uint64_t{0x20800}, kDataAddress}) {
    EXPECT_EQ(with({.handle = data.handle, .offset = address, .flags = kPinned}), EINVAL) << address;
  }
  EXPECT_EQ(with({.handle = data.handle, .offset = 1ULL << 32, .flags = EXEC_OBJECT_PINNED}), EINVAL);
  EXPECT_EQ(with({.handle = data.handle, .offset = 1ULL << 32, .flags = kPinned}), 0);

  drm_i915_gem_userptr user{.user_ptr = reinterpret_cast<uint64_t>(
                                mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
                            .user_size = 100};
  EXPECT_EQ(call(DRM_IOCTL_I915_GEM_USERPTR, user), EINVAL);
  user.user_size = 4096;
  ASSERT_EQ(call(DRM_IOCTL_I915_GEM_USERPTR, user), 0);
  EXPECT_EQ(with({.handle = user.handle}), EFAULT);
}

// The test that runs this one looks for the report and the exit status.
using Faulting = Node;
TEST_F(Faulting, StoresOutsideItsObjects) {
  record(StoreDataImmediate{.address = 0xbad000});
  ASSERT_EQ(submit(), 0);
  wait();
}

using Watchdog = Node;
TEST_F(Watchdog, ResetsAnEndlessBatchAndBansItsContext) {
  ASSERT_EQ(call(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
                 drm_i915_gem_context_param{.param = I915_CONTEXT_PARAM_RECOVERABLE}),
            0);
  record(BatchBufferStart{.address = kBatchAddress});
  ASSERT_EQ(submit(), 0);
  EXPECT_EQ(wait(), 0);
  EXPECT_EQ(hangs(), 1U);
  EXPECT_EQ(submit(), EIO);

  drm_i915_gem_context_create fresh{};
  ASSERT_EQ(call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE, fresh), 0);
  context = fresh.ctx_id;
  expect_a_store_to_work();
  EXPECT_EQ(hangs(), 0U);
}

using InjectHang = Node;
TEST_F(InjectHang, HitsTheFirstBatchWithAWalker) {
  expect_a_store_to_work();
  record(Walker{}, StoreDataImmediate{.address = kDataAddress, .value = 1});
  ASSERT_EQ(submit(), 0);
  EXPECT_EQ(wait(), 0);
  EXPECT_EQ(hangs(), 1U);
  EXPECT_EQ(data.words[0], 0U);
  expect_a_store_to_work();
}

using InjectEnomem = Node;
TEST_F(InjectEnomem, FailsTheThirdAllocationOnly) {
  EXPECT_EQ(call(DRM_IOCTL_I915_GEM_CREATE, drm_i915_gem_create{.size = 1}), ENOMEM);
  EXPECT_EQ(call(DRM_IOCTL_I915_GEM_CREATE, drm_i915_gem_create{.size = 1}), 0);
}

class Interrupted : public Node {
 protected:
  void expect_interruption(int error) {
    drm_i915_gem_get_aperture aperture{};
    EXPECT_EQ(ioctl(node, DRM_IOCTL_I915_GEM_GET_APERTURE, &aperture), -1);
    EXPECT_EQ(errno, error);
    EXPECT_EQ(ioctl(node, DRM_IOCTL_I915_GEM_GET_APERTURE, &aperture), 0);
    expect_a_store_to_work();
  }
};
using InjectEintr = Interrupted;
TEST_F(InjectEintr, FailsEachFirstTry) { expect_interruption(EINTR); }
using InjectEagain = Interrupted;
TEST_F(InjectEagain, FailsEachFirstTry) { expect_interruption(EAGAIN); }

TEST(InjectNoPermission, LeavesTheNodeInSight) {
  EXPECT_EQ(access(kPath, F_OK), 0);
  EXPECT_EQ(access(kPath, W_OK), -1);
  EXPECT_EQ(open(kPath, O_RDWR), -1);
  EXPECT_EQ(errno, EACCES);
}

using InjectSmallAddressSpace = Node;
TEST_F(InjectSmallAddressSpace, IsReportedAndEnforced) {
  drm_i915_gem_context_param size{.param = I915_CONTEXT_PARAM_GTT_SIZE};
  ASSERT_EQ(call(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, size), 0);
  EXPECT_EQ(size.value, 16U << 20);
  record();
  list[0].offset = size.value;
  EXPECT_EQ(submit(), EINVAL);
  list[0].offset = size.value - 4096;
  EXPECT_EQ(submit(), 0);
}

}  // namespace
}  // namespace cruller::sim
