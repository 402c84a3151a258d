// IVB PRM vol. 4 part 3, chapter 6; goto and join as Intel's compiler uses them (visa/FlowGraph.cpp,
// processGoto).
#include "sim/eu/control_flow.hpp"

#include <fmt/core.h>

#include "sim/eu/operands.hpp"
#include "sim/eu/worker.hpp"

namespace cruller::sim::eu {
namespace {

using gen::Instruction;
using gen::Opcode;

constexpr Rule kBranchTarget{"branch-target", "IVB PRM vol. 4 part 3, 4.4.5"};

// The lanes that take part in a branch, and those of them whose predicate holds, as the thread counts lanes.
struct Split {
  uint32_t live;
  uint32_t chosen;
};

CRULLER_INLINE uint32_t predicate_of(Thread& thread, const Op* op) {
  const Instruction& instruction = op->step->instruction;
  if (instruction.predicate == gen::Predicate::None) return ~0U;
  if (instruction.predicate != gen::Predicate::Normal) return predicate_lanes(thread, instruction);
  return read_predicate(thread, op);
}

CRULLER_INLINE Split split(Thread& thread, const Op* op) {
  const uint32_t predicate = predicate_of(thread, op);
  // A scalar branch decides for the whole thread.
  if (op->lanes == 1) return {thread.active, (predicate & 1) != 0 ? thread.active : 0};
  const uint32_t live = enabled_lanes(thread, op);
  return {live << op->shift, (live & predicate) << op->shift};
}

CRULLER_INLINE void park(Thread& thread, uint32_t meeting_point, uint32_t lanes) {
  thread.waiting[meeting_point] |= thread.active & lanes;
  thread.active &= ~lanes;
}

CRULLER_INLINE const Op* jump(Thread& thread, const Step& from, uint32_t target, uint32_t target_op) {
  thread.executed += int64_t{from.index} + 1 - target;
  const Op* op = thread.stream + target_op;
  if (target > from.index || --thread.fuel != 0) return op;
  thread.resume = op;
  return nullptr;
}
CRULLER_INLINE const Op* jump(Thread& thread, const Step& from) {
  return jump(thread, from, from.target, from.target_op);
}

// `address` counts from the kernel's start.
const Step& find_target(Thread& thread, const Step& from, uint32_t address) {
  thread.step = &from;
  const Step* target = thread.worker->program().step_at(address);
  if (target == nullptr) throw bad_target(address);
  return *target;
}

uint32_t kernel_offset(const Thread& thread) { return uint32_t(thread.worker->dispatch().kernel_offset); }

// Jumps to a target that may be in a register, or absolute.
const Op* jump_far(Thread& thread, const Step& step) {
  if (step.target != kNone) return jump(thread, step);
  const Instruction& instruction = step.instruction;
  const auto from_register = [&] {
    const uint8_t* field = thread.grf + instruction.src[0].byte_address();
    return step.generation == gen::Generation::Gen7 ? 8 * load<int16_t>(field) : load<int32_t>(field);
  };
  const uint32_t distance = instruction.src[0].is_null() ? instruction.jip : from_register();
  const uint32_t origin = instruction.opcode == Opcode::Calla
                              ? -kernel_offset(thread)
                              : step.address + (instruction.opcode == Opcode::Jmpi ? step.size : 0);
  const Step& target = find_target(thread, step, origin + distance);
  return jump(thread, step, target.index, target.first_op);
}

// Some lanes leave; the thread jumps if none is left, and none waits at the next instruction.
template <bool kChosenLeave>
const Op* leave(Thread& thread, const Op* op) {
  const auto [live, chosen] = split(thread, op);
  const uint32_t leaving = kChosenLeave ? chosen : live & ~chosen;
  park(thread, op->step->parking, leaving);
  if (leaving != live) return op + 1;
  const uint32_t next_point = op->step[1].meeting_point;
  const uint32_t own_lanes = op->lanes == 1 ? ~0U : op->lanes << op->shift;
  return next_point != kNone && (thread.waiting[next_point] & own_lanes) != 0 ? op + 1
                                                                              : jump(thread, *op->step);
}

// The thread jumps with the chosen lanes, if there are any; the others wait at the next instruction.
const Op* repeat(Thread& thread, const Op* op) {
  const auto [live, chosen] = split(thread, op);
  if (chosen == 0) return op + 1;
  park(thread, op->step->parking, live & ~chosen);
  return op->step->target != kNone ? jump(thread, *op->step) : jump_far(thread, *op->step);
}

// Like repeat, but with no lane at all a backward goto goes to JIP.
const Op* go_back(Thread& thread, const Op* op) {
  const Step& step = *op->step;
  if ((thread.active | thread.waiting[step.parking]) != 0) return repeat(thread, op);
  predicate_of(thread, op);
  const Step& target = find_target(thread, step, step.address + step.instruction.jip);
  return jump(thread, step, target.index, target.first_op);
}

const Op* converge(Thread& thread, const Op* op) {
  return thread.active == 0 ? jump(thread, *op->step) : next(thread, op);
}

const Op* jump_indexed(Thread& thread, const Op* op) {
  if ((predicate_of(thread, op) & 1) == 0) return op + 1;
  return op->step->target != kNone ? jump(thread, *op->step) : jump_far(thread, *op->step);
}

const Op* call(Thread& thread, const Op* op) {
  const Step& step = *op->step;
  const auto [live, chosen] = split(thread, op);
  if (chosen == 0) return op + 1;
  park(thread, step.parking, live & ~chosen);
  const Op* target = jump_far(thread, step);
  store(thread.grf + step.instruction.dst.byte_address(),
        std::array{kernel_offset(thread) + step.address + step.size, thread.call_mask});
  thread.call_mask = thread.active & chosen;
  return target;
}

const Op* return_from_call(Thread& thread, const Op* op) {
  const Step& step = *op->step;
  const uint32_t chosen = split(thread, op).chosen;
  const auto [address, outer_mask] =
      load<std::array<uint32_t, 2>>(thread.grf + step.instruction.src[0].byte_address());
  const Step& target = find_target(thread, step, address - kernel_offset(thread));
  if (target.meeting_point == kNone) throw bad_target(target.address);
  park(thread, target.meeting_point, chosen);
  thread.call_mask &= ~chosen;
  if (thread.call_mask != 0) return op + 1;
  thread.call_mask = outer_mask;
  return jump(thread, step, target.index, target.first_op);
}

const Op* unmodelled(Thread& thread, const Op* op) {
  thread.step = op->step;
  throw Fault(kNotModelled, "this form of branch is not modelled");
}

struct Branch {
  Handler run;
  BranchPlaces places;
};

Branch branch_of(const gen::Traits& traits, const Instruction& instruction) {
  using enum Place;
  const bool immediate = instruction.src[0].is_null();
  const Place jip = immediate ? Jip : Nowhere;
  switch (instruction.opcode) {
    case Opcode::If: return {leave<false>, {Jip, Jip}};
    // With branch control, the lanes go to the endif, and the thread to an instruction before it.
    case Opcode::Else: return {leave<true>, {Jip, instruction.branch_control ? Uip : Jip}};
    case Opcode::Endif:
    case Opcode::Join: return {converge, {Jip, Nowhere}};
    case Opcode::While: return {repeat, {Jip, Next}};
    case Opcode::Break: return {leave<true>, {Jip, AfterUip}};
    case Opcode::Cont:
    case Opcode::Halt: return {leave<true>, {Jip, Uip}};
    case Opcode::Brc: return immediate ? Branch{leave<true>, {Jip, Uip}} : Branch{unmodelled, {}};
    case Opcode::Brd: return {repeat, {jip, Next}};
    case Opcode::Goto:
      if (instruction.branch_control) return {go_back, {Uip, Next}};
      return {forward_goto_takes_true_lanes(traits) ? leave<true> : leave<false>, {Jip, Uip}};
    case Opcode::Jmpi: return {jump_indexed, {jip, Nowhere}};
    case Opcode::Call: return {call, {jip, Next}};
    case Opcode::Calla: return {call, {Nowhere, Next}};
    default: return {return_from_call, {}};
  }
}

}  // namespace

BranchPlaces places_of(const gen::Traits& traits, const Instruction& branch) {
  return branch_of(traits, branch).places;
}
Handler branch_handler(const gen::Traits& traits, const Instruction& branch) {
  return branch_of(traits, branch).run;
}

const Op* meet(Thread& thread, const Op* op) {
  thread.active |= thread.waiting[op->immediate];
  thread.waiting[op->immediate] = 0;
  return next(thread, op);
}

Fault bad_target(uint32_t address) {
  return {kBranchTarget,
          fmt::format("the branch leads to byte {} of the kernel, where no instruction of it can follow",
                      int32_t(address))};
}

}  // namespace cruller::sim::eu
