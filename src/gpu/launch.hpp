// Programs in GPU memory, and what it takes to start one of their kernels.
#pragma once

#include <boost/container/small_vector.hpp>

#include "cruller/compile.hpp"
#include "src/gpu/view.hpp"

namespace cruller::gpu {

inline constexpr uint32_t kMaxGroupSize = 256;

using GroupSize = std::array<uint32_t, 3>;

struct LoadedKernel {
  const Kernel& compiled;
  uint64_t address = 0;

  // The per-thread blocks of the last group size, which rarely changes.
  mutable GroupSize blocks_for{};
  mutable std::vector<std::byte> thread_blocks;
};

// Belongs to one context, and is used under its scheduler's lock.
struct Program {
  Program(drm::Allocator& allocator, Executable compiled);
  Program(const Program&) = delete;

  const Executable executable;
  std::vector<LoadedKernel> kernels;
  View code;
  View data;  // No buffer if the program has no data.
};

// The value of one argument.
struct Binding {
  ViewRef view;  // Of a pointer, an image or a pipe.
  // A pointer's offset into the view; a value's offset into Launch::values; a sampler's bits; the size of
  // a local pointer's memory.
  uint64_t number = 0;
};

struct Range {
  uint32_t dimensions = 1;
  Size3 offset{0, 0, 0};
  Size3 global{1, 1, 1};
  GroupSize local{1, 1, 1};
};

// Small enough launches live without the heap.
// NOLINTNEXTLINE(bugprone-exception-escape): moving a small_vector of the same type cannot overflow it.
struct Launch {
  std::shared_ptr<const Program> program;
  const LoadedKernel* kernel = nullptr;
  Range range;
  boost::container::small_vector<Binding, 24> bindings;
  boost::container::small_vector<uint8_t, 256> values;
  boost::container::small_vector<ViewRef, 4> indirect;  // Reached through pointers in memory.
  ViewRef printf_buffer;

  // The end of the SLM that the kernel's variables and the first `count` arguments take.
  [[nodiscard]] uint64_t local_bytes(size_t count = SIZE_MAX) const;
};

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor != 0);
}

// A group's payload in memory: one block for all threads, then one for each. A payload that is loaded as
// CURBE would reach the registers with the shared block first, if at all, so there each thread has a copy of
// it.
struct PayloadShape {
  uint32_t cross_thread_bytes = 0;
  uint32_t per_thread_bytes = 0;

  [[nodiscard]] uint32_t bytes(uint32_t threads) const {
    return cross_thread_bytes + threads * per_thread_bytes;
  }
};

PayloadShape payload_shape(const gen::Device& hardware, const Kernel& kernel);

}  // namespace cruller::gpu
