// What an instruction costs on Gen9, in clocks. docs/virtual-gpu-timing.md gives the source of each figure.
#pragma once

#include <array>
#include <cstdint>

#include "gen/isa/instruction.hpp"

namespace cruller::sim::timing {

constexpr unsigned kFpusPerEu = 2;
constexpr unsigned kSlmBanks = 16;
constexpr unsigned kSlmBytesPerSubslice = 64 * 1024;
constexpr unsigned kBarriersPerSubslice = 16;
constexpr unsigned kL3BytesPerSlice = 512 * 1024;
constexpr unsigned kSubslicesPerSlice = 3;
constexpr unsigned kTexelsPerClock = 4;  // of one subslice's sampler
constexpr double kMemoryBytesPerSecond = 29.7e9;

constexpr unsigned kSlmLatency = 28;
constexpr unsigned kBarrierLatency = 30;
constexpr unsigned kL3Latency = 146;
constexpr unsigned kSamplerLatency = 300;
constexpr unsigned kMemoryLatency = 400;

// What the scoreboard tracks: the general registers, then these.
enum Dependency : uint8_t { kFlag0 = gen::kRegisterCount, kFlag1, kAccumulator, kAddress, kDependencies };

struct Registers {
  uint8_t first = 0;
  uint8_t count = 0;
};

struct Cost {
  uint16_t issue = 2;    // until the thread can issue again
  uint16_t fpu = 0;      // on one of the EU's two FPUs
  uint16_t math = 0;     // on its one extended math unit
  uint16_t latency = 0;  // from the end of the issue to the result; a message's depends on what it touches
  std::array<Registers, 6> reads{};
  std::array<Registers, 3> writes{};  // the destination, the flag, the accumulator
};

Cost cost_of(const gen::Instruction& instruction);

}  // namespace cruller::sim::timing
