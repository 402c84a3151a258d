#include "sim/address_space.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gen/layout.hpp"
#include "sim/fault.hpp"

namespace cruller::sim {
namespace {

constexpr Rule kUnmappedAddress{"unmapped-address",
                                "Linux, i915_gem_execbuffer.c: only listed objects are bound"};
constexpr Rule kReadOnlyObject{"read-only-object", "Linux, i915_drm.h: I915_USERPTR_READ_ONLY"};
constexpr Rule kHeapBounds{"heap-bounds", "Mesa, gen90.xml: the bases and sizes of STATE_BASE_ADDRESS"};

}  // namespace

AddressSpace::AddressSpace(std::vector<eu::MemoryRange> ranges) : ranges_(std::move(ranges)) {
  std::ranges::sort(ranges_, {}, &eu::MemoryRange::address);
}

eu::MemoryRange AddressSpace::find(uint64_t address) const {
  const auto after = std::ranges::upper_bound(ranges_, address, {}, &eu::MemoryRange::address);
  if (after == ranges_.begin()) return {};
  const eu::MemoryRange& range = after[-1];
  return address - range.address < range.size ? range : eu::MemoryRange{};
}

bool AddressSpace::holds(uint64_t address, uint64_t size) const {
  const eu::MemoryRange range = find(address);
  return range.size != 0 && address + size <= range.address + range.size;
}

const uint8_t* AddressSpace::readable(uint64_t address, uint64_t size, std::string_view what) const {
  const eu::MemoryRange range = find(address);
  if (range.size == 0 || address + size > range.address + range.size) {
    throw Fault(kUnmappedAddress,
                fmt::format("{} ({} bytes) is not inside an object of this submission", what, size))
        .add("address", fmt::format("{:#x}", address));
  }
  return range.host + (address - range.address);
}

uint8_t* AddressSpace::writable(uint64_t address, uint64_t size, std::string_view what) const {
  const uint8_t* host = readable(address, size, what);
  if (!find(address).writable) {
    throw Fault(kReadOnlyObject, fmt::format("{} lies in a read-only object", what))
        .add("address", fmt::format("{:#x}", address));
  }
  return const_cast<uint8_t*>(host);
}

uint64_t Heap::address(uint64_t offset, uint64_t bytes) const {
  if (!programmed) throw Fault(kHeapBounds, fmt::format("the {} base address was never set", name));
  if (offset + bytes > size) {
    throw Fault(kHeapBounds, fmt::format("{} bytes at offset {:#x} pass the {} heap's size, {:#x}", bytes,
                                         offset, name, size));
  }
  return gen::address48(base + offset);
}

}  // namespace cruller::sim
