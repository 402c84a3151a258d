#include "sim/eu/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <deque>

#include "gen/isa/encoding.hpp"
#include "gen/isa/validate.hpp"
#include "sim/eu/alu.hpp"
#include "sim/eu/control_flow.hpp"
#include "sim/eu/lowering.hpp"
#include "sim/eu/send.hpp"

namespace cruller::sim::eu {
namespace {

using gen::Instruction;
using gen::Opcode;

constexpr Rule kUnknownInstruction{"unknown-instruction", "IVB PRM vol. 4 part 3, 4.3.1 and 4.4.1"};
// Mesa pads only pow, and Intel's compiler only within a block.
constexpr Rule kMathHazard{"math-hazard", gen::kMathHazardSource, /*advisory=*/true};
constexpr Rule kRunsOffTheEnd{"no-end-of-thread", "IVB PRM vol. 4 part 3, 3.5"};

std::shared_ptr<const Fault> fault(const Rule& rule, std::string_view detail) {
  return std::make_shared<const Fault>(rule, detail);
}

void find_element_offsets(Step& step) {
  const Instruction& instruction = step.instruction;
  for (unsigned lane = 0; lane < instruction.exec_size; ++lane) {
    for (unsigned i = 0; i < source_count(instruction); ++i) {
      step.element_offsets[i][lane] = source_element_offset(instruction, instruction.src[i], lane);
    }
    step.element_offsets[kDestination][lane] = destination_element_offset(instruction, lane);
  }
}

std::vector<ByteRange> readable_registers(std::span<const Step> steps) {
  std::bitset<gen::kRegisterCount> readable;
  const auto add = [&](const gen::Operand& operand, unsigned count) {
    if (operand.indirect) readable.set();
    for (unsigned i = operand.reg; operand.is_grf() && i < std::min(operand.reg + count, gen::kRegisterCount);
         ++i)
      readable.set(i);
  };
  for (const Step& step : steps) {
    const Instruction& instruction = step.instruction;
    if (instruction.descriptor_in_register || instruction.extended_descriptor_in_register) readable.set();
    if (is_send(instruction)) {
      add(instruction.src[0], gen::message_length(instruction.descriptor));
      add(instruction.src[1], gen::extended_message_length(instruction.extended_descriptor));
      continue;
    }
    for (unsigned i = 0; i < source_count(instruction); ++i) {
      const unsigned last = instruction.src[i].offset + step.element_offsets[i][instruction.exec_size - 1];
      add(instruction.src[i], instruction.opcode == Opcode::Pln ? 4 : last / gen::kRegisterBytes + 1);
    }
  }
  // Small gaps cost less to fill than to skip.
  constexpr unsigned kSmallGap = 8 * gen::kRegisterBytes;
  std::vector<ByteRange> ranges;
  for (unsigned reg = 1; reg < gen::kRegisterCount; ++reg) {
    if (!readable[reg]) continue;
    const unsigned start = reg * gen::kRegisterBytes;
    if (ranges.empty() || ranges.back().end + kSmallGap < start) ranges.push_back({start, start});
    ranges.back().end = start + gen::kRegisterBytes;
  }
  return ranges;
}

}  // namespace

Program::Program(std::span<const uint8_t> code, const Translation& translation) : translation_(translation) {
  decode(code);
  for (Step& step : steps_) {
    if (!step.fault) check(step);
    if (step.fault) continue;
    if (format_of(step.instruction) == gen::InstructionFormat::Branch) link(step);
    if (is_send(step.instruction)) step.window = windows_++;
    if (is_alu(step.instruction)) find_element_offsets(step);
  }
  registers_ = readable_registers(steps_);
  translate();
}

std::shared_ptr<const Program> Program::find(std::span<const uint8_t> code, const Translation& translation) {
  constexpr size_t kCapacity = 64;
  // The latest first. Each thread has its own, so that no forked child inherits a lock. It is never
  // destroyed: arranging that takes the loader's lock, which a program that waits in a constructor holds.
  thread_local auto& recent = *new std::deque<std::shared_ptr<const Program>>;

  const auto found = std::ranges::find_if(recent, [&](const auto& program) {
    return program->translation_ == translation && program->size() != 0 && program->size() <= code.size() &&
           std::ranges::equal(program->code_, code.first(program->size()));
  });
  if (found != recent.end()) {
    std::rotate(recent.begin(), found, found + 1);
  } else {
    recent.push_front(std::make_shared<const Program>(code, translation));
    if (recent.size() > kCapacity) recent.pop_back();
  }
  return recent.front();
}

// Nothing says how long a kernel is. It ends with the first instruction that control cannot pass, unless an
// earlier branch leads further.
void Program::decode(std::span<const uint8_t> code) {
  uint32_t address = 0;
  int64_t furthest_target = 0;
  for (bool ended = false; !ended && address + gen::kCompactBytes <= code.size();) {
    Step& step = steps_.emplace_back(
        Step{.generation = traits().generation, .index = uint32_t(steps_.size()), .address = address});
    try {
      const gen::DecodedInstruction decoded = gen::decode(traits(), code.subspan(address));
      step.instruction = decoded.instruction;
      step.size = decoded.size;
    } catch (const gen::EncodingError& error) {
      step.size = std::min<size_t>(gen::kNativeBytes, code.size() - address);
      step.instruction.opcode = Opcode::Illegal;
      step.fault =
          fault(kUnknownInstruction, fmt::format("opcode {}: {}", code[address] & 0x7F, error.what()));
    }
    const Instruction& instruction = step.instruction;
    if (instruction.opcode != Opcode::Calla) {
      furthest_target =
          std::max(furthest_target, int64_t{address} + std::max(instruction.jip, instruction.uip));
    }
    ended = furthest_target <= address &&
            (instruction.end_of_thread || instruction.opcode == Opcode::Illegal ||
             (instruction.opcode == Opcode::Ret && instruction.predicate == gen::Predicate::None));
    address += step.size;
  }
  code_.assign(code.begin(), code.begin() + address);
  steps_.push_back({.instruction = {.opcode = Opcode::Illegal},
                    .generation = traits().generation,
                    .index = uint32_t(steps_.size()),
                    .address = address,
                    .fault = fault(kRunsOffTheEnd, "the thread ran past the kernel's last instruction")});
}

void Program::check(Step& step) const {
  const Instruction& instruction = step.instruction;
  if (instruction.opcode == Opcode::Illegal) {
    step.fault = fault(kUnknownInstruction, "the thread reached an illegal instruction");
  } else if (const gen::InstructionRule* rule =
                 find_broken_rule(traits(), instruction, translation_.advisory_rules)) {
    step.fault = fault({rule->name, rule->source, rule->advisory}, rule->text);
  } else if (translation_.advisory_rules && step.index != 0 &&
             is_math_hazard(traits(), steps_[step.index - 1].instruction, instruction)) {
    step.fault = fault(kMathHazard, "an instruction that writes two registers follows pow or fdiv");
  } else if (is_send(instruction) && !instruction.descriptor_in_register &&
             !instruction.extended_descriptor_in_register) {
    try {
      step.message =
          checked_message(traits(), instruction, instruction.descriptor, instruction.extended_descriptor);
    } catch (const Fault& broken) {
      step.fault = std::make_shared<const Fault>(broken);
    }
  }
}

const Step* Program::step_at(uint32_t address) const {
  const auto found = std::ranges::lower_bound(steps_, address, {}, &Step::address);
  return found != steps_.end() && found->address == address ? &*found : nullptr;
}

uint32_t Program::meeting_point_at(uint32_t index) {
  Step& step = steps_[std::min<size_t>(index, steps_.size() - 1)];
  if (step.meeting_point == kNone) step.meeting_point = meeting_points_++;
  return step.meeting_point;
}

void Program::link(Step& step) {
  const Instruction& instruction = step.instruction;
  const BranchPlaces places = places_of(traits(), instruction);
  const auto resolve = [&](Place place) {
    if (place == Place::Nowhere) return kNone;
    if (place == Place::Next) return step.index + 1;
    const int32_t distance = place == Place::Jip ? instruction.jip : instruction.uip;
    const Step* found = step_at(step.address + distance);
    if (found != nullptr) return found->index + (place == Place::AfterUip ? 1 : 0);
    step.fault = std::make_shared<const Fault>(bad_target(step.address + distance));
    return kNone;
  };
  step.target = resolve(places.jump);
  const uint32_t parking = resolve(places.parking);
  if (parking != kNone) step.parking = meeting_point_at(parking);
  has_loops_ |= step.target <= step.index;
}

void Program::translate() {
  std::vector<std::pair<size_t, Op>> lane_by_lane;  // how the second translation differs
  for (Step& step : steps_) {
    const Instruction& instruction = step.instruction;
    step.first_op = ops_.size();
    lower_entry(step, translation_, ops_);
    const size_t body = ops_.size();
    const uint32_t modes = !step.fault && is_alu(instruction) ? denormal_modes_of(instruction) : 0;
    lower(step, translation_, ops_);
    step.end_op = ops_.size();
    if (modes != 0) lane_by_lane.emplace_back(body, Op{.run = run_lane_by_lane, .step = &step});
    denormal_modes_ |= modes;
    lower_exit(step, translation_, ops_);
  }
  for (Step& step : steps_) {
    if (step.target != kNone) step.target_op = steps_[step.target].first_op;
  }
  // Without the choice, every translation flushes floats, and half is only converted.
  if (!traits().has_float_denormals) denormal_modes_ &= gen::kControlDoubleDenormals;
  const size_t length = ops_.size();
  ops_.resize(2 * length);
  std::copy_n(ops_.data(), length, ops_.data() + length);
  for (const auto& [index, op] : lane_by_lane) ops_[length + index] = op;
}

const Op* Program::stream(uint32_t control) const {
  const bool ieee = (control & (denormal_modes_ | 3 << gen::kControlRoundingShift)) == denormal_modes_;
  return ops_.data() + (ieee ? 0 : ops_.size() / 2);
}

}  // namespace cruller::sim::eu
