// The node as a driver sees it. Runs under cruller-sim; each suite but Node needs the flag that it is named
// for.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <xf86drm.h>

#include <cstring>
#include <fstream>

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

  volatile uint32_t* map(uint32_t handle, uint64_t mode, size_t bytes = 4096) {
    drm_i915_gem_mmap_offset cookie{.handle = handle, .flags = mode};
    EXPECT_EQ(call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, cookie), 0);
    return static_cast<uint32_t*>(
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, node, cookie.offset));
  }

  Object create(size_t bytes = 1) {
    drm_i915_gem_create created{.size = bytes};
    EXPECT_EQ(call(DRM_IOCTL_I915_GEM_CREATE, created), 0);
    return {created.handle, map(created.handle, I915_MMAP_OFFSET_WC, created.size)};
  }

  void set_domain(uint32_t handle, uint32_t domain, bool writes) {
    EXPECT_EQ(
        call(DRM_IOCTL_I915_GEM_SET_DOMAIN, drm_i915_gem_set_domain{handle, domain, writes ? domain : 0}), 0);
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
  EXPECT_EQ(call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{.handle = 99}), EINVAL);
  EXPECT_EQ(call(DRM_IOCTL_SYNCOBJ_DESTROY, drm_syncobj_destroy{.handle = 99}), EINVAL);
  EXPECT_EQ(call(DRM_IOCTL_I915_GEM_CONTEXT_DESTROY, drm_i915_gem_context_destroy{.ctx_id = 99}), ENOENT);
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

// How many bytes of shared anonymous memory the process has mapped.
uint64_t shared_bytes() {
  std::ifstream maps("/proc/self/maps");
  uint64_t total = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/dev/zero") == std::string::npos) continue;
    total += std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - std::stoull(line, nullptr, 16);
  }
  return total;
}

TEST_F(Node, SharesAnObjectBetweenFiles) {
  int dma_buf = -1;
  ASSERT_EQ(drmPrimeHandleToFD(node, data.handle, DRM_CLOEXEC, &dma_buf), 0);
  EXPECT_EQ(lseek(dma_buf, 0, SEEK_END), 4096);
  EXPECT_EQ(mmap(nullptr, 4096, PROT_WRITE, MAP_SHARED, dma_buf, 0), MAP_FAILED);
  uint32_t handle = 0;
  ASSERT_EQ(drmPrimeFDToHandle(node, dma_buf, &handle), 0);
  EXPECT_EQ(handle, data.handle);
  data.words[0] = 7;
  ASSERT_EQ(call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{.handle = data.handle}), 0);

  close(std::exchange(node, open(kPath, O_RDWR)));
  ASSERT_EQ(drmPrimeFDToHandle(node, dma_buf, &handle), 0);
  EXPECT_EQ(*map(handle, I915_MMAP_OFFSET_WB), 7U);
  EXPECT_EQ(call(DRM_IOCTL_PRIME_FD_TO_HANDLE, drm_prime_handle{.fd = node}), EINVAL);
  EXPECT_EQ(call(DRM_IOCTL_PRIME_FD_TO_HANDLE, drm_prime_handle{.fd = -1}), EBADF);
}

TEST_F(Node, KeepsAnObjectForAsLongAsItsDmaBuf) {
  drm_i915_gem_create large{.size = 1 << 30};
  ASSERT_EQ(call(DRM_IOCTL_I915_GEM_CREATE, large), 0);
  int dma_buf = -1;
  ASSERT_EQ(drmPrimeHandleToFD(node, large.handle, 0, &dma_buf), 0);
  close(std::exchange(dma_buf, dup(dma_buf)));
  ASSERT_EQ(call(DRM_IOCTL_GEM_CLOSE, drm_gem_close{.handle = large.handle}), 0);
  EXPECT_GE(shared_bytes(), large.size);
  close(dma_buf);
  create();
  EXPECT_LT(shared_bytes(), large.size);
}

TEST_F(Node, FencesADmaBufWhileABatchWritesIt) {
  pollfd dma_buf{.events = POLLIN};
  ASSERT_EQ(drmPrimeHandleToFD(node, data.handle, DRM_RDWR, &dma_buf.fd), 0);
  auto* words = static_cast<uint32_t*>(mmap(nullptr, 4096, PROT_READ, MAP_SHARED, dma_buf.fd, 0));
  record(SemaphoreWait{.value = 0, .address = kDataAddress},
         StoreDataImmediate{.address = kDataAddress + 8, .value = 42});
  ASSERT_EQ(submit(), 0);
  EXPECT_EQ(poll(&dma_buf, 1, 2), 0);
  data.words[0] = 1;
  dma_buf_sync start{DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ};
  ASSERT_EQ(ioctl(dma_buf.fd, DMA_BUF_IOCTL_SYNC, &start), 0);
  EXPECT_EQ(words[2], 42U);
  EXPECT_EQ(poll(&dma_buf, 1, 0), 1);
}

TEST_F(Node, ImportsFromTheHeapButCannotMapIt) {
  dma_heap_allocation_data allocation{.len = 100, .fd_flags = O_RDWR};
  ASSERT_EQ(ioctl(open("/dev/dma_heap/system", O_RDWR), DMA_HEAP_IOCTL_ALLOC, &allocation), 0);
  const auto dma_buf = static_cast<int>(allocation.fd);
  ASSERT_EQ(drmPrimeFDToHandle(node, dma_buf, &list[0].handle), 0);
  EXPECT_EQ(call(DRM_IOCTL_I915_GEM_MMAP_OFFSET,
                 drm_i915_gem_mmap_offset{.handle = list[0].handle, .flags = I915_MMAP_OFFSET_WB}),
            ENODEV);
  data.words = static_cast<uint32_t*>(mmap(nullptr, 4096, PROT_READ, MAP_SHARED, dma_buf, 0));
  expect_a_store_to_work();
}

// The offsets are worked from the Broxton PRM's figures of the two tiles, for a stride of 1024 bytes.
TEST_F(Node, ShowsTilesAsRowsThroughTheAperture) {
  constexpr size_t kBytes = 64 << 10;
  constexpr size_t kRow33Byte532 = (33 * 1024 + 532) / 4;
  data = create(kBytes);
  list[0].handle = data.handle;
  volatile uint32_t* rows = map(data.handle, I915_MMAP_OFFSET_GTT, kBytes);
  for (const auto& [tiling, stored] : {std::pair<uint32_t, uint32_t>{I915_TILING_Y, 12 * 4096 + 512 + 16 + 4},
                                       {I915_TILING_X, 9 * 4096 + 512 + 20}}) {
    ASSERT_EQ(call(DRM_IOCTL_I915_GEM_SET_TILING, drm_i915_gem_set_tiling{data.handle, tiling, 1024}), 0);
    rows[kRow33Byte532] = 5;
    record(StoreDataImmediate{.address = kDataAddress + stored + 4, .value = 6});
    ASSERT_EQ(submit(), 0);
    ASSERT_EQ(wait(), 0);
    EXPECT_EQ(data.words[stored / 4], 5U);
    EXPECT_EQ(rows[kRow33Byte532 + 1], 6U);
  }
}

// `data.words` is what the GPU sees.
class NoLlc : public Node {
 protected:
  void store(uint32_t value) {
    record(StoreDataImmediate{.address = kDataAddress + 8, .value = value});
    ASSERT_EQ(submit(), 0);
    ASSERT_EQ(wait(), 0);
  }

  volatile uint32_t* cached = map(data.handle, I915_MMAP_OFFSET_WB);
};

TEST_F(NoLlc, KeepsWritesInTheCpuCacheUntilTheKernelFlushesIt) {
  cached[100] = 1;
  store(0);
  EXPECT_EQ(data.words[100], 1U);  // A new object is in the CPU's domain.
  cached[100] = 2;
  store(0);
  EXPECT_EQ(data.words[100], 1U);
  set_domain(data.handle, I915_GEM_DOMAIN_CPU, true);
  cached[100] = 3;
  store(0);
  EXPECT_EQ(data.words[100], 3U);
}

TEST_F(NoLlc, ReadsStaleDataAfterAMereWait) {
  store(42);
  EXPECT_EQ(cached[2], 0U);
  set_domain(data.handle, I915_GEM_DOMAIN_CPU, false);
  EXPECT_EQ(cached[2], 42U);
}

TEST_F(NoLlc, LosesTheGpusStoreToADirtyLine) {
  store(42);
  cached[3] = 1;
  set_domain(data.handle, I915_GEM_DOMAIN_CPU, false);
  EXPECT_EQ(data.words[2], 0U);
}

TEST_F(NoLlc, IsCoherentWhenSnooped) {
  drm_i915_gem_caching caching{.handle = data.handle};
  ASSERT_EQ(call(DRM_IOCTL_I915_GEM_GET_CACHING, caching), 0);
  EXPECT_EQ(caching.caching, uint32_t{I915_CACHING_NONE});
  caching.caching = I915_CACHING_CACHED;
  ASSERT_EQ(call(DRM_IOCTL_I915_GEM_SET_CACHING, caching), 0);
  store(42);
  EXPECT_EQ(cached[2], 42U);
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
