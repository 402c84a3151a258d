#include "sim/streamer/context.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/fault.hpp"

namespace cruller::sim {
namespace {

constexpr Rule kPrivilegedRegister{
    "privileged-register",
    "Skylake PRM volume 6, \"User Mode Privileged Commands\"; Linux, intel_workarounds.c"};

struct RegisterRange {
  uint32_t offset;
  uint32_t dwords;
};

// clang-format off
constexpr auto kWritableRegisters = std::to_array<RegisterRange>({
    // The manual's list.
    {0x2094, 1}, {0x20c0, 1}, {0x2158, 1}, {0x2290, 2}, {0x22c8, 2}, {0x22d8, 2}, {0x22f0, 22}, {0x2360, 2},
    {0x23bc, 1}, {0x2400, 9}, {0x2430, 5}, {0x2448, 4}, {0x2500, 3}, {0x2600, 32}, {0x2b00, 1}, {0x5200, 8},
    {0x5240, 8}, {0x5280, 4}, {0x7000, 3}, {0x7034, 1}, {0x91b8, 4}, {0xb118, 1}, {0xe400, 2},
    // What i915 adds.
    {0x2248, 1}, {0x2580, 1}, {0x7014, 1}, {0x7304, 1},
    // On neither list, but Mesa's iris_state.c depends on writing it: CS_DEBUG_MODE2.
    {0x20d8, 1},
});
// clang-format on

}  // namespace

RegisterFile::RegisterFile(gen::Generation generation) : generation_(generation) {
  write(gen::L3Control::kOffset, gen::pack(generation, gen::kL3WithoutSlm)[0]);
  write(gen::PreemptionControl::kOffset,
        gen::pack(generation, gen::PreemptionControl{.preemption = gen::Preemption::Command})[0]);
}

uint32_t RegisterFile::read(uint32_t offset) const {
  const auto found = values_.find(offset);
  return found == values_.end() ? 0 : found->second;
}

void RegisterFile::write(uint32_t offset, uint32_t value) {
  if (std::ranges::none_of(kWritableRegisters,
                           [&](RegisterRange range) { return offset - range.offset < range.dwords * 4; })) {
    violate(kPrivilegedRegister,
            fmt::format("register {:#x} is not on the whitelist: the hardware drops the write", offset));
    return;
  }
  const uint32_t mask = offset == gen::PreemptionControl::kOffset ? value >> 16 : ~0U;
  values_[offset] = (read(offset) & ~mask) | (value & mask);
}

}  // namespace cruller::sim
