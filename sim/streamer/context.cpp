#include "sim/streamer/context.hpp"

namespace cruller::sim {

EngineRegisters::EngineRegisters(gen::Generation generation) : generation_(generation) {
  if (generation >= gen::Generation::Gen8)
    write(gen::L3Control::kOffset, gen::pack(generation, gen::kL3WithoutSlm)[0]);
  write(gen::PreemptionControl::kOffset,
        gen::pack(generation, gen::PreemptionControl{.preemption = gen::Preemption::Command})[0]);
}

uint32_t EngineRegisters::read(uint32_t offset) const {
  const auto found = values_.find(offset);
  return found == values_.end() ? 0 : found->second;
}

void EngineRegisters::write(uint32_t offset, uint32_t value) {
  const bool masked = offset == gen::PreemptionControl::kOffset || offset == gen::BarrierMode::kOffset ||
                      offset == gen::BindingTableMode::kOffset;
  const uint32_t mask = masked ? value >> 16 : ~0U;
  values_[offset] = (read(offset) & ~mask) | (value & mask);
}

bool EngineRegisters::compute(const gen::Math& instruction) {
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
