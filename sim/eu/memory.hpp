// The memory that messages reach: surfaces, stateless addresses and shared local memory.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "sim/eu/dispatch.hpp"
#include "sim/eu/thread.hpp"

namespace cruller::sim::eu {

// Where the addresses of a message lie.
struct Space {
  uint8_t surface = 0;
  bool a64 = false;
  bool writes = false;
};

// One worker's view.
class Memory {
 public:
  Memory(const Dispatch& dispatch, const Environment& environment, std::span<uint8_t> slm)
      : dispatch_(dispatch), environment_(environment), slm_(slm) {}

  // The host's address of `size` bytes, or null if they lie past the end of the space. The window is a hint,
  // and afterwards covers them.
  uint8_t* locate(const Space& space, uint64_t address, unsigned size, Window& window) {
    return window.covers(address, size) ? window.host + (address - window.low)
                                        : find(space, address, size, window);
  }

  // The GPU's address of the start of a space other than SLM, its size and its caching.
  BufferSurface extent(const Space& space);

 private:
  uint8_t* find(const Space& space, uint64_t address, unsigned size, Window& window);

  const Dispatch& dispatch_;
  const Environment& environment_;
  std::span<uint8_t> slm_;
  std::array<std::optional<BufferSurface>, 256> surfaces_;
};

}  // namespace cruller::sim::eu
