// A pipe's memory, as the built-in library uses it: this header, then `capacity` packets with no gaps.
#pragma once

#include <cstdint>

namespace cruller {

// A new pipe has its packet size and capacity here, and zeros.
struct alignas(128) PipeHeader {
  uint32_t packet_size = 0;
  uint32_t capacity = 0;  // In packets, and at most kMaxPipePackets.
  uint32_t read = 0;      // These two count packets, modulo twice the capacity.
  uint32_t written = 0;
};

inline constexpr uint32_t kMaxPipePackets = 1U << 31;

}  // namespace cruller
