// Bundles are packed into the register file by their live ranges. If they do not fit, values are spilled
// until fewer registers are live than a limit, which is lowered until they do: at a limit of 0 only the
// operands of one instruction are left.
#include "backend/codegen/allocate_registers.hpp"

#include <algorithm>
#include <bitset>
#include <optional>
#include <tuple>

#include "backend/codegen/coalesce.hpp"
#include "backend/codegen/spill.hpp"
#include "backend/error.hpp"

namespace cruller::codegen {
namespace {

using gen::kRegisterBytes;

constexpr unsigned kSlotBytes = 4;
constexpr unsigned kSlotsPerRegister = kRegisterBytes / kSlotBytes;
using RegisterSet = std::bitset<gen::kRegisterCount>;
using SlotSet = std::bitset<gen::kRegisterCount * kSlotsPerRegister>;

enum class Strategy : uint8_t {
  Rotating,     // A register rests after use, so that its next writer need not wait for its last reader.
  Tight,        // The lowest place that is free.
  LargestFirst  // Which leaves the holes to what fits them.
};

class Packer {
 public:
  Packer(const MachineFunction& function, const Cells& cells, Strategy strategy)
      : function_(function),
        cells_(cells),
        strategy_(strategy),
        used_(cells.end()),
        whole_(cells.end()),
        slots_(cells.end()),
        addresses_(function.vregs.size()) {}

  // The address of each cell.
  std::optional<std::vector<uint16_t>> pack() {
    for (const Cells::Bundle* bundle : order()) {
      const VirtualRegister& first = function_.vregs[bundle->front()];
      std::optional<unsigned> address = first.address;
      if (first.address == VirtualRegister::kAnywhere) {
        address = first.shape.is_scalar() ? find_slot(bundle->front()) : find_registers(*bundle);
      }
      if (!address) return std::nullopt;
      for (const Vreg cell : *bundle) {
        occupy(cell, *address);
        *address += shape(cell).bytes;
      }
    }
    return std::move(addresses_);
  }

 private:
  const Shape& shape(Vreg cell) const { return function_.vregs[cell].shape; }

  // The payload is fixed. Scalars come next, longest-lived first, so that they huddle in few registers.
  std::vector<const Cells::Bundle*> order() const {
    using Key = std::tuple<unsigned, int64_t, Time>;
    std::vector<std::pair<Key, const Cells::Bundle*>> keyed;
    for (const Cells::Bundle& bundle : cells_.bundles()) {
      if (bundle.empty()) continue;
      Time start = cells_.end();
      int64_t bytes = 0;
      for (const Vreg cell : bundle) {
        start = std::min(start, cells_.ranges(cell).front().start);
        bytes += shape(cell).bytes;
      }
      Key key{2, strategy_ == Strategy::LargestFirst ? -bytes : 0, start};
      if (shape(bundle.front()).is_scalar())
        key = {1, int64_t{start} - cells_.ranges(bundle.front()).back().end, start};
      if (function_.vregs[bundle.front()].address != VirtualRegister::kAnywhere) key = {};
      keyed.emplace_back(key, &bundle);
    }
    std::ranges::sort(keyed);
    std::vector<const Cells::Bundle*> bundles;
    bundles.reserve(keyed.size());
    for (const auto& [key, bundle] : keyed) bundles.push_back(bundle);
    return bundles;
  }

  template <typename Set>
  Set taken_during(Vreg cell, const std::vector<Set>& timeline) const {
    Set taken;
    for (const Range& range : cells_.ranges(cell)) {
      for (Time time = range.start; time < range.end; ++time) taken |= timeline[time];
    }
    return taken;
  }

  std::optional<unsigned> find_slot(Vreg cell) const {
    const RegisterSet used = taken_during(cell, used_);
    const RegisterSet whole = taken_during(cell, whole_);
    const SlotSet slots = taken_during(cell, slots_);
    const unsigned count = shape(cell).bytes / kSlotBytes;
    for (const bool opens_register : {false, true}) {
      for (unsigned slot = 0; slot < kAllocatableRegisters * kSlotsPerRegister; slot += count) {
        const unsigned reg = slot / kSlotsPerRegister;
        if (used[reg] != opens_register && !whole[reg] && !slots[slot] && !slots[slot + count - 1])
          return slot * kSlotBytes;
      }
    }
    return std::nullopt;
  }

  std::optional<unsigned> find_registers(const Cells::Bundle& bundle) {
    RegisterSet blocked;  // As the bundle's first register.
    unsigned size = 0;
    std::optional<unsigned> parity;
    for (const Vreg cell : bundle) {
      const RegisterSet used = taken_during(cell, used_);
      if (shape(cell).registers() == 2) parity = size % 2;
      for (unsigned i = 0; i < shape(cell).registers(); ++i) blocked |= used >> size++;
    }

    // A single register rather fills a broken pair than breaks another.
    for (const bool is_choosy : {size == 1 && strategy_ != Strategy::Rotating, false}) {
      for (unsigned i = 0; i < kAllocatableRegisters; ++i) {
        const unsigned reg = (next_ + i) % kAllocatableRegisters;
        if (blocked[reg] || reg + size > kAllocatableRegisters || (parity && reg % 2 != *parity) ||
            (is_choosy && !blocked[reg ^ 1]))
          continue;
        if (strategy_ == Strategy::Rotating) next_ = reg + size;
        return reg * kRegisterBytes;
      }
    }
    return std::nullopt;
  }

  void occupy(Vreg cell, unsigned address) {
    addresses_[cell] = address;
    const Shape& size = shape(cell);
    RegisterSet registers;
    registers.set(address / kRegisterBytes).set((address + size.bytes - 1) / kRegisterBytes);
    for (const Range& range : cells_.ranges(cell)) {
      for (Time time = range.start; time < range.end; ++time) {
        used_[time] |= registers;
        if (size.is_scalar()) {
          slots_[time][address / kSlotBytes] = slots_[time][(address + size.bytes - 1) / kSlotBytes] = true;
        } else {
          whole_[time] |= registers;
        }
      }
    }
  }

  const MachineFunction& function_;
  const Cells& cells_;
  Strategy strategy_;
  // By time: the registers that hold anything, those that hold one value, and the scalars' dwords.
  std::vector<RegisterSet> used_;
  std::vector<RegisterSet> whole_;
  std::vector<SlotSet> slots_;
  std::vector<uint16_t> addresses_;
  unsigned next_ = 0;
};

bool pack(MachineFunction& function, const Cells& cells) {
  function.peak_registers =
      (std::ranges::max(live_bytes(function, cells)) + kRegisterBytes - 1) / kRegisterBytes;
  if (function.peak_registers > kAllocatableRegisters) return false;
  for (const Strategy strategy : {Strategy::Rotating, Strategy::Tight, Strategy::LargestFirst}) {
    const auto addresses = Packer(function, cells, strategy).pack();
    if (!addresses) continue;
    for (Vreg vreg = 0; vreg < function.vregs.size(); ++vreg)
      function.vregs[vreg].address = (*addresses)[cells.of(vreg)];
    return true;
  }
  return false;
}

}  // namespace

bool allocate_registers(MachineFunction& function, Spilling spilling) {
  constexpr unsigned kForcedLimit = 12;
  const Cells cells(function);
  if (spilling != Spilling::Forced && pack(function, cells)) return true;
  if (spilling == Spilling::Never) return false;
  for (const unsigned limit : {122U, 116U, 104U, 80U, kForcedLimit, 0U}) {
    if (spilling == Spilling::Forced && limit > kForcedLimit) continue;
    MachineFunction spilled = spill(function, cells, limit);
    if (!pack(spilled, Cells(spilled))) continue;
    function = std::move(spilled);
    return true;
  }
  throw CompileError("its payload leaves too few registers");
}

}  // namespace cruller::codegen
