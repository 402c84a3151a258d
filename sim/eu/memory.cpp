#include "sim/eu/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gen/isa/message.hpp"
#include "gen/layout.hpp"
#include "sim/fault.hpp"

namespace cruller::sim::eu {
namespace {

constexpr std::string_view kExecbuffer = "Linux, drivers/gpu/drm/i915/gem/i915_gem_execbuffer.c";
constexpr Rule kUnmapped{"unmapped-access", kExecbuffer};
constexpr Rule kReadOnly{"read-only-write", kExecbuffer};
constexpr Rule kNoSlm{"slm-not-allocated", "IVB PRM vol. 2 part 2, INTERFACE_DESCRIPTOR_DATA"};

constexpr uint64_t kSlmSpace = uint64_t{1} << 16;
constexpr uint64_t k32BitSpace = uint64_t{1} << 32;

}  // namespace

BufferSurface Memory::extent(const Space& space) {
  if (space.a64) return {0, ~uint64_t{0}, dispatch_.stateless_cached};
  if (space.surface >= gen::kSurfaceStatelessIncoherent) {
    return {dispatch_.general_state_base, dispatch_.general_state_size, dispatch_.stateless_cached};
  }
  std::optional<BufferSurface>& surface = surfaces_[space.surface];
  if (!surface) surface = environment_.buffer_surface(space.surface);
  return *surface;
}

uint8_t* Memory::find(const Space& space, uint64_t address, unsigned size, Window& window) {
  if (space.surface == gen::kSurfaceSlm) {
    if (slm_.empty())
      throw Fault(kNoSlm, "the kernel uses shared local memory, but its interface descriptor asks for none");
    // Intel's driver tags local pointers in their upper bits, which the hardware ignores.
    const uint64_t offset = address % kSlmSpace;
    window = {slm_.data(), address - offset, slm_.size()};
    return offset + size <= slm_.size() ? slm_.data() + offset : nullptr;
  }
  const BufferSurface surface = extent(space);
  const uint64_t limit = space.a64 ? surface.size : std::min(surface.size, k32BitSpace);
  if (!space.a64 && address + size > limit) return nullptr;

  const uint64_t gpu_address = gen::address48(surface.address + address);
  const MemoryRange range = environment_.find_memory(gpu_address);
  const uint64_t before = gpu_address - range.address;
  const auto fault = [&](const Rule& rule, std::string_view where) {
    return Fault(rule, fmt::format("a {} of {} bytes {}", space.writes ? "write" : "read", size, where))
        .add("address", fmt::format("{:#x}", gpu_address));
  };
  if (range.size == 0 || before + size > range.size)
    throw fault(kUnmapped, "lies outside the objects submitted with the batch");
  if (space.writes && !range.writable) throw fault(kReadOnly, "goes to a read-only object");

  const uint64_t back = std::min(before, address);
  window = {range.host + before - back, address - back,
            back + std::min(range.size - before, limit - address)};
  return range.host + before;
}

}  // namespace cruller::sim::eu
