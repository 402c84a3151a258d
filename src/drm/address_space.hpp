// The GPU addresses that the driver chooses, for buffers that do not lie at their CPU address.
#pragma once

#include <map>
#include <system_error>

#include "src/drm/forks.hpp"

namespace cruller::drm {

enum class Placement : uint8_t {
  Anywhere,
  Low,  // Below 4 GiB, where an offset from a base address of zero reaches it.
};

struct AddressSpaceFull : std::system_error {
  AddressSpaceFull()
      : system_error(ENOMEM, std::generic_category(), "finding room in the GPU's address space") {}
};

// Thread-safe.
class AddressSpace {
 public:
  explicit AddressSpace(uint64_t bytes) : bytes_(bytes) {}

  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  // May throw AddressSpaceFull.
  uint64_t take(uint64_t size, Placement placement);
  void give_back(uint64_t address);

 private:
  const uint64_t bytes_;
  ForkSafeMutex mutex_;
  std::map<uint64_t, uint64_t> taken_;  // The start and the end of each range.
};

}  // namespace cruller::drm
