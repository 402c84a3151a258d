// A GEM object: pages of its own, or of the program's.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/i915/engine.hpp"
#include "sim/i915/error.hpp"
#include "sim/i915/pages.hpp"

namespace cruller::sim::i915 {

inline constexpr uint64_t kMaxObjectBytes = uint64_t{1} << 40;

constexpr uint64_t whole_pages(uint64_t bytes) {
  return (bytes + gen::kPageBytes - 1) / gen::kPageBytes * gen::kPageBytes;
}

// The ways from the CPU to an object.
enum class Path : uint8_t {
  Cached,    // Without a shared LLC or snooping, the GPU does not see the CPU's cache.
  Uncached,  // Or write-combining.
  Aperture,  // Uncached, and through a fence.
};

class Object {
 public:
  // Zeroed pages of its own.
  Object(uint64_t bytes, bool has_llc);
  // The GPU snoops these on every part.
  Object(uint64_t user_address, uint64_t bytes, bool read_only);

  // As the GPU sees it.
  [[nodiscard]] uint8_t* data() const { return data_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] bool is_user_memory() const { return !pages_; }
  [[nodiscard]] bool is_read_only() const { return read_only_; }
  [[nodiscard]] Fence fence() const { return fence_; }
  [[nodiscard]] uint32_t caching() const { return caching_; }

  // The view outlives the object. It lies at `place` unless that is null.
  [[nodiscard]] void* map(Path path, uint64_t offset, uint64_t bytes, void* place);
  // Fails with EFAULT if the program's memory is not there, or not writable.
  void pin_pages();
  void set_fence(Fence fence);
  void set_caching(uint32_t caching);

  // The CPU's cache is flushed where Linux's i915_gem_domain.c flushes it: on entering the CPU's domain, and
  // on leaving it after it was entered for writing. A new object is in it.
  void enter_cpu_domain(bool writes);
  void flush_for_gpu();
  // For the kernel's own reads and writes, which leave the domain as it is.
  void flush_cpu_cache();
  // Silicon's aperture is always up to date. The model's is after this, which every wait calls.
  void update_aperture();
  // What a request holds until it ends.
  static std::shared_ptr<const void> lend_to_gpu(const std::shared_ptr<Object>& object);

  std::optional<uint64_t> address;  // Where it was last bound.
  Seqno last_use = 0;
  Seqno last_write = 0;
  bool is_foreign = false;  // Another driver's dma-buf, which only that driver can map.

 private:
  std::optional<Pages> pages_;
  uint8_t* data_;
  uint64_t size_;
  bool read_only_ = false;
  bool pinned_ = false;
  bool has_llc_ = false;
  uint32_t caching_;
  Fence fence_;
  std::optional<Shadow> cache_;
  bool cache_dirty_ = true;
  std::mutex aperture_mutex_;  // The engine's thread updates it too.
  std::optional<Shadow> aperture_;
};

}  // namespace cruller::sim::i915
