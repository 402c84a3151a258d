// The memory that one batch may reach: the objects that were submitted with it.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sim/eu/dispatch.hpp"

namespace cruller::sim {

class AddressSpace {
 public:
  AddressSpace() = default;
  // The ranges do not overlap.
  explicit AddressSpace(std::vector<eu::MemoryRange> ranges);

  // Of size 0 if no object holds the address.
  [[nodiscard]] eu::MemoryRange find(uint64_t address) const;
  [[nodiscard]] bool holds(uint64_t address, uint64_t size) const;

  // These fault unless one object holds it all. `what` names the thing in the report.
  [[nodiscard]] const uint8_t* readable(uint64_t address, uint64_t size, std::string_view what) const;
  [[nodiscard]] uint8_t* writable(uint64_t address, uint64_t size, std::string_view what) const;

 private:
  std::vector<eu::MemoryRange> ranges_;  // By address.
};

// A region that STATE_BASE_ADDRESS set up.
struct Heap {
  std::string_view name;
  uint64_t base = 0;
  uint64_t size = 0;
  uint32_t mocs = 0;
  bool programmed = false;
  std::optional<uint32_t> bound{};  // Gen7 gives the size as the address of the end, or 0 for none.

  // Faults if the base was never set, or the range passes the heap's bound.
  [[nodiscard]] uint64_t address(uint64_t offset, uint64_t bytes) const;
};

}  // namespace cruller::sim
