// A kernel, decoded and translated once.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gen/isa/message.hpp"
#include "sim/eu/dispatch.hpp"
#include "sim/eu/thread.hpp"
#include "sim/fault.hpp"

namespace cruller::sim::eu {

constexpr uint32_t kNone = ~0U;

// One instruction, with all that can be worked out before it runs.
struct Step {
  gen::Instruction instruction;
  gen::Generation generation;
  uint32_t index = 0;
  uint32_t address = 0;  // from the kernel's start
  uint32_t size = 0;
  std::shared_ptr<const Fault> fault;  // what reaching it is

  uint32_t first_op = 0;
  uint32_t end_op = 0;
  uint32_t meeting_point = kNone;  // if lanes can wait here

  // Branches: the step that the thread may jump to, and the meeting point of the lanes that it leaves behind.
  uint32_t target = kNone;
  uint32_t target_op = 0;
  uint32_t parking = kNone;

  std::optional<gen::Message> message;  // unless the descriptor is in a register
  uint32_t window = 0;

  // Each lane's element, in bytes from the operand's first: the three sources, then the destination.
  std::array<std::array<uint8_t, kMaxLanes>, 4> element_offsets{};
};
constexpr unsigned kDestination = 3;

struct Translation {
  const gen::Traits* traits = nullptr;
  VectorUnit unit = VectorUnit::None;
  bool advisory_rules = false;
  bool traced = false;       // tells the worker of each instruction and access
  bool interleaved = false;  // may change threads after each message

  bool operator==(const Translation&) const = default;
};

struct ByteRange {
  unsigned begin;
  unsigned end;
};

class Program {
 public:
  // `code` runs from the kernel's first instruction to the end of the object that holds it.
  Program(std::span<const uint8_t> code, const Translation& translation);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // The same, from among the recently used if it is there.
  static std::shared_ptr<const Program> find(std::span<const uint8_t> code, const Translation& translation);

  std::span<const Step> steps() const { return steps_; }
  const Step* step_at(uint32_t address) const;
  size_t size() const { return code_.size(); }
  const Translation& translation() const { return translation_; }
  const gen::Traits& traits() const { return *translation_.traits; }

  // There are two translations of equal shape: the host's vector instructions compute floats only as cr0's
  // IEEE setting asks, so under any other those instructions run lane by lane.
  const Op* stream(uint32_t control) const;

  unsigned meeting_points() const { return meeting_points_; }
  unsigned windows() const { return windows_; }
  bool has_loops() const { return has_loops_; }
  // The general registers that the kernel can read.
  std::span<const ByteRange> registers() const { return registers_; }

 private:
  void decode(std::span<const uint8_t> code);
  void check(Step& step) const;
  void link(Step& step);
  uint32_t meeting_point_at(uint32_t index);
  void translate();

  Translation translation_;
  std::vector<uint8_t> code_;
  std::vector<Step> steps_;  // the last one is only the fault of running off the end
  std::vector<Op> ops_;
  std::vector<ByteRange> registers_;
  uint32_t denormal_modes_ = 0;  // the bits of cr0 that matter to the kernel's types
  unsigned meeting_points_ = 0;
  unsigned windows_ = 0;
  bool has_loops_ = false;
};

}  // namespace cruller::sim::eu
