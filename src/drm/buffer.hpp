// Buffer objects: memory that the CPU and the GPU both reach.
#pragma once

#include <i915_drm.h>

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "gen/tiling.hpp"
#include "src/drm/address_space.hpp"
#include "src/drm/node.hpp"

namespace cruller::drm {

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

struct Buffer {
  // Notes that the dword at `offset` holds an address in `target`, for the kernel to correct.
  void relocate(uint64_t offset, const Buffer& target);

  uint32_t handle = 0;
  uint64_t size = 0;  // Whole pages.
  uint64_t address = 0;
  std::byte* data = nullptr;
  uint64_t last_batch = 0;  // The last batch that listed it.
  // It came from a dma-buf. Then other contexts may have it too, and it may not be cached.
  bool imported = false;
  // Where processes share the GPU's address space, the kernel places buffers anew for each batch. `address`
  // is then 0, and whatever holds an address in the buffer needs a relocation.
  bool movable = false;
  std::vector<drm_i915_gem_relocation_entry> relocations;
  // A movable buffer whose address kernels may store must stay where its first batch found it.
  bool settles = false;
  std::optional<uint64_t> home;
};

// The buffers of one process. It lives for ever, and is thread-safe.
class Allocator {
 public:
  explicit Allocator(const Node& node);
  ~Allocator();

  [[nodiscard]] const gen::Device& hardware() const { return node_.hardware(); }
  // Whether an allocation placed Anywhere has the same address for the CPU and the GPU.
  [[nodiscard]] bool shares_addresses() const { return shares_addresses_; }

  // Holds zeros, or what this process left in it. Let go of it only when the GPU has.
  std::shared_ptr<Buffer> allocate(uint64_t size, Placement placement = Placement::Anywhere);

  // The pages around some of the application's memory. Null if the kernel cannot pin them.
  std::shared_ptr<Buffer> wrap(void* data, uint64_t size);

  // Another driver's buffer, whole. All imports of one dma-buf give the same Buffer, and the descriptor stays
  // the caller's. A batch waits for its other users, and they wait for the batch.
  std::shared_ptr<Buffer> import(int dma_buf);
  // What its exporter told the kernel. One that names tiling by a format modifier may leave this linear.
  [[nodiscard]] gen::Tiling tiling_of(const Buffer& imported) const;
  // Waits for all its users on the GPU. Call it before the CPU touches an imported buffer.
  void claim_for_cpu(const Buffer& imported) const;

 private:
  class Object;
  using Owned = std::unique_ptr<Object>;

  Owned create(uint64_t size, Placement placement);
  Owned reuse(uint64_t size, Placement placement);
  void recycle(Object* object) noexcept;
  bool drop_spares();

  const Node& node_;
  AddressSpace addresses_;
  bool shares_addresses_;

  ForkSafeMutex imports_mutex_;
  struct Import {
    Owned object;
    uint32_t users = 0;
  };
  std::map<std::pair<uint32_t, uint32_t>, Import> imports_;  // By fork count and handle.

  // Creating, mapping and faulting in a buffer costs far more than a launch, so freed ones are kept a while.
  ForkSafeMutex spares_mutex_;
  std::vector<Owned> spares_;  // Oldest first.
  uint64_t spare_bytes_ = 0;
};

}  // namespace cruller::drm
