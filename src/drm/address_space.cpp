#include "src/drm/address_space.hpp"

#include <algorithm>

#include "gen/device.hpp"

namespace cruller::drm {
namespace {

// Nothing lies lower, so that an access through a null pointer harms nothing.
constexpr uint64_t kFirstAddress = uint64_t{64} << 20;
constexpr uint64_t kLowLimit = uint64_t{1} << 32;
constexpr uint64_t kRoomyLimit = uint64_t{1} << 36;
constexpr uint64_t kLargeBytes = 1 << 20;

}  // namespace

uint64_t AddressSpace::take(uint64_t size, Placement placement) {
  // Where there is room above 4 GiB, what lies below is kept for those that need it.
  const bool is_high = placement == Placement::Anywhere && bytes_ >= kRoomyLimit;
  const uint64_t first = is_high ? kLowLimit : kFirstAddress;
  // A heap's size cannot cover the last page below 4 GiB, and prefetches must not run off the end.
  const uint64_t limit = (is_high ? bytes_ : std::min(bytes_, kLowLimit)) - gen::kPageBytes;
  // Large ranges go to the top, so that small ones which outlive them do not cut up the space.
  const bool from_top = placement == Placement::Anywhere && size >= kLargeBytes;
  const std::lock_guard lock(mutex_);
  const auto above = taken_.lower_bound(limit);
  uint64_t address = 0;
  uint64_t gap = first;
  for (auto range = taken_.lower_bound(first); from_top || address == 0; gap = range++->second) {
    const uint64_t gap_end = range == above ? limit : range->first;
    if (gap + size <= gap_end) address = from_top ? gap_end - size : gap;
    if (range == above) break;
  }
  if (address == 0) throw AddressSpaceFull();
  taken_.emplace(address, address + size);
  return address;
}

void AddressSpace::give_back(uint64_t address) {
  const std::lock_guard lock(mutex_);
  taken_.erase(address);
}

}  // namespace cruller::drm
