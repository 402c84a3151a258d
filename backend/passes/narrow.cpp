// The low half of a sum, a product or a bitwise result depends only on the operands' low halves. Indices are
// size_t in OpenCL C and offsets have 32 bits, so this takes most 64-bit arithmetic out of a kernel.
#include <utility>

#include "backend/passes/passes.hpp"
#include "backend/passes/rewriter.hpp"

namespace cruller::passes {
namespace {

using namespace ir;

bool works_on_low_halves(const Instruction& instruction) {
  if (instruction.results.size() != 1 || instruction.result().type() != Type::I64) return false;
  switch (instruction.op) {
    case Op::Phi:
    case Op::Select:
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::And:
    case Op::Or:
    case Op::Xor: return true;
    case Op::Shl: return instruction.operands[1].is_constant() && instruction.operands[1].bits() < 32;
    default: return false;
  }
}

// The instructions to narrow, by result; null for the others.
std::vector<const Instruction*> find_narrow_results(const Function& function) {
  std::vector<const Instruction*> narrow(function.value_count);
  std::vector<const Instruction*> needs_all_bits;
  for (const Block& block : function.blocks) {
    for (const Instruction& instruction : block.instructions) {
      if (works_on_low_halves(instruction)) {
        narrow[instruction.result().id()] = &instruction;
      } else if (instruction.op != Op::Trunc) {
        needs_all_bits.push_back(&instruction);
      }
    }
  }
  while (!needs_all_bits.empty()) {
    const Instruction* user = needs_all_bits.back();
    needs_all_bits.pop_back();
    for (const Value operand : user->operands) {
      if (operand.is_result() && narrow[operand.id()])
        needs_all_bits.push_back(std::exchange(narrow[operand.id()], nullptr));
    }
  }
  return narrow;
}

}  // namespace

void narrow(Function& function) {
  const std::vector<const Instruction*> chosen = find_narrow_results(function);
  const auto is_chosen = [&](Value result) { return result.id() < chosen.size() && chosen[result.id()]; };
  const auto low_half = [](const Builder& builder, Value value) {
    return value.type() == Type::I64 ? builder.resize(value, Type::I32) : value;
  };
  const auto widened = [](const Builder& builder, Value value) { return builder.resize(value, Type::I64); };

  lower_each(function, [&](const Builder& builder, const Instruction& instruction) -> std::optional<Value> {
    if (instruction.op == Op::Phi || instruction.results.empty() || !is_chosen(instruction.result()))
      return std::nullopt;
    std::vector<Value> operands;
    for (const Value operand : instruction.operands) operands.push_back(low_half(builder, operand));
    return widened(builder, builder.append(instruction.op, Type::I32, 1, operands).result());
  });
  retype_phis(function, is_chosen, Type::I32, low_half, widened);
}

}  // namespace cruller::passes
