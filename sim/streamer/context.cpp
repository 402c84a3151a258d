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

bool RegisterFile::compute(const gen::Math& instruction) {
  using enum gen::Math::Operation;
  using gen::Math;
  const auto general = [](uint32_t operand) { return gen::kGeneralRegisters + 8 * operand; };
  const auto get = [&](uint32_t from) {
    return from < Math::SourceA ? read(general(from)) | uint64_t{read(general(from) + 4)} << 32 : alu_[from];
  };
  const auto set = [&](uint64_t value) {
    const uint32_t to = instruction.destination;
    if (to >= Math::SourceA) return void(alu_[to] = value);
    write(general(to), value);
    write(general(to) + 4, value >> 32);
  };
  const auto accumulate = [&](uint64_t value, bool carry = false) {
    alu_[Math::Accumulator] = value;
    alu_[Math::ZeroFlag] = -uint64_t{value == 0};
    alu_[Math::CarryFlag] = -uint64_t{carry};
  };
  const uint64_t a = alu_[Math::SourceA];
  const uint64_t b = alu_[Math::SourceB];
  switch (instruction.operation) {
    case None: break;
    case Load:
    case Store: set(get(instruction.source)); break;
    case LoadInverse:
    case StoreInverse: set(~get(instruction.source)); break;
    case LoadZero: set(0); break;
    case LoadOnes: set(~uint64_t{0}); break;
    case Add: accumulate(a + b, a + b < a); break;
    case Subtract: accumulate(a - b, a < b); break;
    case And: accumulate(a & b); break;
    case Or: accumulate(a | b); break;
    case Xor: accumulate(a ^ b); break;
    default: return false;
  }
  return true;
}

}  // namespace cruller::sim
