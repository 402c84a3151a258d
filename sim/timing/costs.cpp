#include "sim/timing/costs.hpp"

#include <algorithm>

#include "gen/isa/message.hpp"

namespace cruller::sim::timing {
namespace {

using gen::Arf;
using gen::Instruction;
using gen::MathFunction;
using gen::Opcode;
using gen::Operand;

constexpr unsigned kFpuBytesPerClock = 16;
constexpr unsigned kShortestIssue = 2;
constexpr unsigned kFpuLatency = 8;
constexpr unsigned kWideLatency = 12;
constexpr unsigned kMathLatency = 22;
constexpr unsigned kLongMathLatency = 30;
constexpr unsigned kDivisionClocksPer8 = 26;
constexpr unsigned kBranchLatency = 23;

Registers registers_of(const Operand& operand, unsigned count) {
  if (operand.indirect || operand.is(Arf::Address)) return {kAddress, 1};
  if (operand.is(Arf::Flag)) return {uint8_t(kFlag0 + (operand.reg & 1)), 1};
  if (operand.is(Arf::Accumulator)) return {kAccumulator, 1};
  if (!operand.is_grf() || operand.reg >= gen::kRegisterCount) return {};
  return {operand.reg, uint8_t(std::min(count, gen::kRegisterCount - operand.reg))};
}

unsigned span(const Operand& operand, unsigned last_element) {
  return (operand.offset + last_element) / gen::kRegisterBytes + 1;
}

void find_dependencies(const Instruction& instruction, Cost& cost) {
  const Registers flag{uint8_t(kFlag0 + instruction.flag / 2), 1};
  const unsigned last = instruction.exec_size - 1;
  if (instruction.predicate != gen::Predicate::None) cost.reads[3] = flag;
  if (is_send(instruction)) {
    cost.reads[0] = registers_of(instruction.src[0], gen::message_length(instruction.descriptor));
    cost.reads[1] =
        registers_of(instruction.src[1], gen::extended_message_length(instruction.extended_descriptor));
    if (instruction.descriptor_in_register) cost.reads[2] = {kAddress, 1};
    cost.writes[0] =
        registers_of(instruction.dst, std::max(gen::response_length(instruction.descriptor), 1U));
    return;
  }
  for (unsigned i = 0; i < source_count(instruction); ++i) {
    const Operand& source = instruction.src[i];
    cost.reads[i] = registers_of(source, span(source, source_element_offset(instruction, source, last)));
  }
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::Mac || opcode == Opcode::Mach) cost.reads[4] = {kAccumulator, 1};
  if (instruction.dst.indirect) {
    cost.reads[5] = {kAddress, 1};
  } else if (has_destination(instruction)) {
    cost.writes[0] =
        registers_of(instruction.dst, span(instruction.dst, destination_element_offset(instruction, last)));
  }
  if (condition_sets_flag(instruction)) cost.writes[1] = flag;
  if (instruction.accumulator_write) cost.writes[2] = {kAccumulator, 1};
}

// Two sources in one bank of the register file are read in turn, unless a register is named twice.
bool has_bank_conflict(const Instruction& instruction) {
  if (format_of(instruction) != gen::InstructionFormat::Ternary) return false;
  const unsigned a = instruction.src[0].reg;
  const unsigned b = instruction.src[1].reg;
  const unsigned c = instruction.src[2].reg;
  constexpr unsigned kBankBits = 0x41;
  return ((b ^ c) & kBankBits) == 0 && a != b && a != c && b != c;
}

void price_math(const Instruction& instruction, Cost& cost) {
  const MathFunction function = instruction.function;
  const unsigned lanes = instruction.exec_size;
  const bool is_long = function >= MathFunction::Divide;
  const bool divides_integers = !is_float(instruction.dst.type);
  cost.math = divides_integers ? (kDivisionClocksPer8 * lanes + 7) / 8 : is_long ? lanes : (lanes + 1) / 2;
  cost.issue = std::max(kShortestIssue, lanes / 4);
  cost.latency = std::max<unsigned>(is_long ? kLongMathLatency : kMathLatency, cost.math);
}

void price_arithmetic(const Instruction& instruction, Cost& cost) {
  const gen::Type type = execution_type(instruction);
  const unsigned size =
      std::max(size_of(type), instruction.dst.is_null() ? 0 : size_of(instruction.dst.type));
  const bool dword_product =
      instruction.opcode == Opcode::Mul && type == gen::Type::D && size_of(instruction.src[1].type) == 4;
  const bool half_rate = size_of(type) == 8 || dword_product;
  const unsigned passes = (instruction.exec_size * size + kFpuBytesPerClock - 1) / kFpuBytesPerClock;
  cost.fpu = passes * (half_rate ? 2 : 1);
  cost.issue =
      std::max<unsigned>(cost.fpu, kShortestIssue) + (has_bank_conflict(instruction) ? (passes + 1) / 2 : 0);
  cost.latency = half_rate ? kWideLatency : kFpuLatency;
}

}  // namespace

Cost cost_of(const Instruction& instruction) {
  Cost cost;
  find_dependencies(instruction, cost);
  if (instruction.opcode == Opcode::Math) {
    price_math(instruction, cost);
  } else if (format_of(instruction) == gen::InstructionFormat::Branch) {
    cost.latency = kBranchLatency;
  } else if (is_alu(instruction)) {
    price_arithmetic(instruction, cost);
  }
  return cost;
}

}  // namespace cruller::sim::timing
