// A hardware thread's state, and the operations that a kernel is translated into.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "gen/isa/instruction.hpp"

namespace cruller::sim::eu {

struct Op;
struct Step;
struct Thread;
class Worker;

// Returns the operation to go on with, or null once the thread has stopped.
using Handler = const Op* (*)(Thread&, const Op*);

// Addresses [low, low + size), as one message spells them, that lie at `host`.
struct Window {
  uint8_t* host = nullptr;
  uint64_t low = 0;
  uint64_t size = 0;

  bool covers(uint64_t address, unsigned length) const {
    return address - low < size && address - low + length <= size;
  }
};

enum class ThreadState : uint8_t { Unborn, Ready, AtBarrier, Ended };

constexpr unsigned kMaxLanes = 32;
constexpr unsigned kTemporaries = 14;
constexpr unsigned kTemporaryBytes = 128;

// Operations name registers by their byte offset in this struct. A vector may be read or rewritten unchanged
// past the end of the register it starts in, so nothing that another core uses may lie here.
struct alignas(64) Thread {
  uint8_t grf[gen::kRegisterCount * gen::kRegisterBytes];
  uint8_t temporaries[kTemporaries][kTemporaryBytes];
  // One qword for each element: integers with their guard bits, floats as their bits.
  int64_t accumulator[kMaxLanes];
  uint16_t address[16];
  uint32_t flags[2];
  uint32_t control[4];
  uint32_t state[4];
  uint32_t notifications[4];
  uint32_t timestamp[5];
  uint32_t ip;

  // Lane masks.
  uint32_t active;
  uint32_t all_lanes;
  uint32_t predicated;  // what the current instruction's predicate leaves enabled
  uint32_t selector;    // the outcome of the last comparison, or a sel's predicate
  uint32_t dispatched;
  uint32_t call_mask;

  uint32_t unread_flags;  // bit N: fN was written last, not read
  uint32_t unfenced;      // the kinds of write since their last fence: Path in hazards.cpp
  uint32_t fuel;          // backward jumps until the thread lets another run
  uint64_t executed;      // instructions before the last jump, less the index of the step it led to
  uint64_t messages;
  unsigned index;  // in its group

  const Op* stream;  // the translation for the current floating-point mode
  const Op* resume;
  const Step* step;   // set by whatever may fault
  uint32_t* waiting;  // for each meeting point, the lanes that wait there
  Window* windows;    // for each send, where its last access went
  Worker* worker;

  // The values behind acc2..acc9: doubles or floats with no limit on their exponent.
  long double macro_values[gen::kNoMacroAccumulator][8];
};

enum class SourceKind : uint8_t { Packed, Scalar, Immediate };

struct Op {
  Handler run = nullptr;
  const Step* step = nullptr;
  uint64_t immediate = 0;
  // The lanes to write are (the mask at `mask_word` >> shift) & lanes.
  uint32_t lanes = 0;
  uint16_t mask_word = offsetof(Thread, all_lanes);
  uint8_t shift = 0;
  uint8_t flag_shift = 0;  // of lane 0 among the 64 flag bits
  uint16_t dst = 0;
  std::array<uint16_t, 3> src{};
  std::array<SourceKind, 3> kind{};
  uint8_t flag_register = 0;  // as a bit of Thread::unread_flags
};

// These are also compiled for wider vector units, so they must leave no copy for the linker to share.
#define CRULLER_INLINE [[gnu::always_inline]] inline

CRULLER_INLINE uint8_t* bytes(Thread& thread, unsigned offset) {
  return reinterpret_cast<uint8_t*>(&thread) + offset;
}

template <class T>
CRULLER_INLINE T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
CRULLER_INLINE void store(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

CRULLER_INLINE uint32_t enabled_lanes(Thread& thread, const Op* op) {
  return load<uint32_t>(bytes(thread, op->mask_word)) >> op->shift & op->lanes;
}

// Straight-line operations chain by tail calls; jumps return to the worker's loop.
CRULLER_INLINE const Op* next(Thread& thread, const Op* op) { return op[1].run(thread, op + 1); }

CRULLER_INLINE constexpr uint32_t low_lanes(unsigned count) { return uint32_t((uint64_t{1} << count) - 1); }

// For a plain predicate. The operation's immediate is all ones if it is inverted.
CRULLER_INLINE uint32_t read_predicate(Thread& thread, const Op* op) {
  thread.unread_flags &= ~op->flag_register;
  return uint32_t(load<uint64_t>(thread.flags) >> op->flag_shift) ^ uint32_t(op->immediate);
}

CRULLER_INLINE void write_flags(Thread& thread, const Op* op, uint32_t enabled, uint32_t outcome) {
  const uint64_t changed = uint64_t{enabled} << op->flag_shift;
  store(thread.flags,
        (load<uint64_t>(thread.flags) & ~changed) | (uint64_t{outcome} << op->flag_shift & changed));
  thread.unread_flags |= op->flag_register;
}

// Calls visit(lane) for each bit of the mask, lowest first.
template <class Visit>
CRULLER_INLINE void for_each_lane(uint32_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(unsigned(__builtin_ctz(mask)));
}

}  // namespace cruller::sim::eu
