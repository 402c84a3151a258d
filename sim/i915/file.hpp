// One open of the device node, and the ioctls on it. Source: Linux's i915_drm.h.
#pragma once

#include <libdrm/i915_drm.h>

#include <map>
#include <memory>
#include <mutex>

#include "sim/i915/dma_bufs.hpp"
#include "sim/i915/object.hpp"

namespace cruller::sim::i915 {

// What the files of one process share.
struct Node {
  Engine engine;
  std::atomic<uint64_t> allocations = 0;
  std::mutex mutex;  // Held during each ioctl: files share objects.
  DmaBufs dma_bufs;

  // Lets other threads' ioctls in meanwhile.
  bool wait(Seqno seqno, int64_t timeout_ns = -1);

  [[nodiscard]] uint64_t address_space_bytes() const {
    const uint64_t injected = engine.settings().inject.address_space_bytes;
    const uint64_t full = uint64_t{1} << engine.device().address_bits;
    return injected != 0 ? std::min(injected, full) : full;
  }
};

// Things that the program names by small numbers. As in the kernel, the lowest free one is used next, so a
// stale handle soon names something else.
template <class Value>
class HandleTable {
 public:
  uint32_t add(Value value) {
    const uint32_t handle = free_.empty() ? values_.size() + 1 : free_.extract(free_.begin()).value();
    values_.emplace(handle, std::move(value));
    return handle;
  }
  Value& at(uint32_t handle) {
    const auto found = values_.find(handle);
    require(found != values_.end(), ENOENT);
    return found->second;
  }
  Value remove(uint32_t handle, int error_number) {
    auto removed = values_.extract(handle);
    require(!removed.empty(), error_number);
    free_.insert(handle);
    return std::move(removed.mapped());
  }

 private:
  std::map<uint32_t, Value> values_;
  std::set<uint32_t> free_;
};

// The array that an ioctl's argument points to.
template <class Element>
std::span<Element> user_array(uint64_t pointer, size_t count) {
  require(pointer != 0 || count == 0, EFAULT);
  return {reinterpret_cast<Element*>(pointer), count};
}

class File {
 public:
  explicit File(Node& node);

  // Returns 0 or an errno.
  int ioctl(unsigned long request, void* argument);
  // Maps what GEM_MMAP_OFFSET gave a cookie for. Throws Error.
  void* mmap(void* place, uint64_t bytes, uint64_t cookie);

 private:
  template <class Argument>
  void call(void (File::*handler)(Argument&), unsigned long request, void* argument);
  void dispatch(unsigned long request, void* argument);
  bool wait(Seqno seqno, int64_t timeout_ns = -1) { return node_.wait(seqno, timeout_ns); }

  // queries.cpp
  void version(drm_version& argument);
  void get_capability(drm_get_cap& argument);
  void get_parameter(drm_i915_getparam& argument);
  void get_aperture(drm_i915_gem_get_aperture& argument);
  void query(drm_i915_query& argument);
  void read_register(drm_i915_reg_read& argument);

  // memory.cpp
  void count_allocation();
  void create(drm_i915_gem_create& argument);
  void create_from_user(drm_i915_gem_userptr& argument);
  void close(drm_gem_close& argument);
  void map(drm_i915_gem_mmap& argument);
  void map_offset(drm_i915_gem_mmap_offset& argument);
  void read(drm_i915_gem_pread& argument);
  void write(drm_i915_gem_pwrite& argument);
  void set_domain(drm_i915_gem_set_domain& argument);
  void finish_cpu_writes(drm_i915_gem_sw_finish& argument);
  void busy(drm_i915_gem_busy& argument);
  void wait_for_object(drm_i915_gem_wait& argument);
  void advise(drm_i915_gem_madvise& argument);
  void set_tiling(drm_i915_gem_set_tiling& argument);
  void get_tiling(drm_i915_gem_get_tiling& argument);
  void set_caching(drm_i915_gem_caching& argument);
  void get_caching(drm_i915_gem_caching& argument);
  void export_object(drm_prime_handle& argument);
  void import_object(drm_prime_handle& argument);

  // contexts.cpp
  const std::shared_ptr<Context>& context(uint32_t id);
  void create_context(drm_i915_gem_context_create_ext& argument);
  void destroy_context(drm_i915_gem_context_destroy& argument);
  void get_context_parameter(drm_i915_gem_context_param& argument);
  void set_context_parameter(drm_i915_gem_context_param& argument);
  void get_reset_statistics(drm_i915_reset_stats& argument);

  // syncs.cpp
  void create_sync(drm_syncobj_create& argument);
  void destroy_sync(drm_syncobj_destroy& argument);
  void reset_syncs(drm_syncobj_array& argument);
  void signal_syncs(drm_syncobj_array& argument);
  void wait_for_syncs(drm_syncobj_wait& argument);

  // execbuffer.cpp
  void execbuffer(drm_i915_gem_execbuffer2& argument);

  Node& node_;
  Engine& engine_;
  HandleTable<std::shared_ptr<Object>> objects_;
  std::map<const Object*, uint32_t> shared_handles_;  // Of what has been exported or imported.
  std::shared_ptr<Context> default_context_;
  HandleTable<std::shared_ptr<Context>> contexts_;
  HandleTable<std::optional<Seqno>> syncs_;  // Empty while a sync object has no fence.
};

}  // namespace cruller::sim::i915
