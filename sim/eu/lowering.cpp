#include "sim/eu/lowering.hpp"

#include "sim/eu/alu.hpp"
#include "sim/eu/control_flow.hpp"
#include "sim/eu/hazards.hpp"
#include "sim/eu/op_builder.hpp"
#include "sim/eu/operands.hpp"
#include "sim/eu/send.hpp"
#include "sim/eu/worker.hpp"

namespace cruller::sim::eu {
namespace {

using gen::Arf;
using gen::Instruction;
using gen::Opcode;
using gen::Operand;
using gen::Type;

const Op* raise_fault(Thread& thread, const Op* op) {
  thread.step = op->step;
  throw Fault(*op->step->fault);
}

const Op* write_read_only(Thread& thread, const Op* op) {
  thread.step = op->step;
  throw Fault(kNotModelled, "writing this architecture register is not modelled");
}

const Op* trace(Thread& thread, const Op* op) {
  thread.worker->trace(thread, *op->step);
  return next(thread, op);
}

const Op* maybe_yield(Thread& thread, const Op* op) {
  if (!thread.worker->wants_other_thread()) return op + 1;
  thread.resume = op + 1;
  return nullptr;
}

// For flags as explicit operands: src[0] has those read, and src[1] those written.
const Op* note_flags(Thread& thread, const Op* op) {
  thread.unread_flags = (thread.unread_flags & ~op->src[0]) | op->src[1];
  return next(thread, op);
}

// Ivy Bridge writes both channels of a double's pair, even if the result needs one.
const Op* spoil_odd_dwords(Thread& thread, const Op* op) {
  const Step& step = *op->step;
  const Instruction& instruction = step.instruction;
  for_each_lane(
      unpredicated_lanes(thread, instruction) & predicate_lanes(thread, instruction), [&](unsigned lane) {
        store(thread.grf + instruction.dst.byte_address() + step.element_offsets[kDestination][lane] + 4,
              kJunkBits);
      });
  return next(thread, op);
}

const Op* change_mode(Thread& thread, const Op* op) {
  thread.step = op->step;
  const ptrdiff_t position = op + 1 - thread.stream;
  thread.worker->apply_control_register(thread);
  return thread.stream + position;
}

bool writes_read_only_register(const Instruction& instruction) {
  const Operand& dst = instruction.dst;
  return has_destination(instruction) && (dst.is(Arf::Ip) || dst.is(Arf::ChannelEnable));
}

}  // namespace

void lower_entry(const Step& step, const Translation& translation, std::vector<Op>& ops) {
  if (step.meeting_point != kNone)
    ops.push_back({.run = meet, .step = &step, .immediate = step.meeting_point});
  if (translation.traced) ops.push_back({.run = trace, .step = &step});
  lower_hazard_checks(step, translation, ops);
}

void lower(const Step& step, const Translation& translation, std::vector<Op>& ops) {
  const Instruction& instruction = step.instruction;
  OpBuilder builder(step, translation.unit, ops);
  const auto only = [&](Handler run) { ops.push_back(builder.masked(run)); };
  if (step.fault) return only(raise_fault);
  if (writes_read_only_register(instruction)) return only(write_read_only);
  if (instruction.opcode == Opcode::Nop) return;
  if (instruction.opcode == Opcode::Wait) return only(run_wait);
  if (format_of(instruction) == gen::InstructionFormat::Branch)
    return only(branch_handler(*translation.traits, instruction));

  const size_t start = ops.size();
  if (translation.unit == VectorUnit::None ||
      (is_send(instruction) && (!step.message || translation.traced))) {
    builder.fail();
  } else if (is_send(instruction)) {
    builder.evaluate_predicate();
    builder.access(*step.message);
  } else {
    lower_arithmetic(step, *translation.traits, builder);
  }
  if (!builder.failed()) return;
  ops.resize(start);
  only(is_send(instruction) ? run_send : run_lane_by_lane);
}

void lower_exit(const Step& step, const Translation& translation, std::vector<Op>& ops) {
  const Instruction& instruction = step.instruction;
  const auto flag_bit = [](const Operand& operand) {
    return uint16_t(operand.is(Arf::Flag) ? 1 << (operand.reg & 1) : 0);
  };
  const uint16_t read = flag_bit(instruction.src[0]);
  const uint16_t written = flag_bit(instruction.dst);
  if ((read | written) != 0) ops.push_back({.run = note_flags, .step = &step, .src = {read, written}});
  if (translation.traits->has_paired_doubles && !step.fault && !is_send(instruction) &&
      instruction.src[0].type == Type::DF && instruction.dst.is_grf() && instruction.dst.type != Type::DF)
    ops.push_back({.run = spoil_odd_dwords, .step = &step});
  if (instruction.dst.is(Arf::Control)) ops.push_back({.run = change_mode, .step = &step});
  if (translation.interleaved && is_send(instruction)) ops.push_back({.run = maybe_yield, .step = &step});
}

}  // namespace cruller::sim::eu
