// A uniform value costs four bytes to keep, so it is computed outside every loop that it does not depend on.
// Varying values are left where LLVM put them.
#include <algorithm>
#include <map>

#include "backend/passes/divergence.hpp"
#include "backend/passes/passes.hpp"
#include "backend/passes/rewriter.hpp"

namespace cruller::passes {
namespace {

using namespace ir;

// Only the last of two sources can be an immediate, and only a move takes one of 64 bits.
bool needs_register(const Instruction& instruction, const Value& operand) {
  if (!operand.is_constant() || instruction.op == Op::Phi || instruction.op == Op::Copy) return false;
  // Selection fills whole registers with such a double, which is as quick from an immediate.
  if (instruction.op == Op::Fma && operand.type() == Type::F64) return false;
  const bool is_first_of_two_constants = instruction.op == Op::Select &&
                                         &operand == &instruction.operands[1] &&
                                         instruction.operands[2].is_constant();
  if (is_first_of_two_constants || instruction.op == Op::Fma || operand.type() == Type::F64) return true;
  return operand.type() == Type::I64 && operand.signed_bits() != static_cast<int32_t>(operand.bits()) &&
         operand.bits() > UINT32_MAX;
}

// A constant is loaded once, in the block that dominates its uses.
void load_constants(Function& function) {
  const Dominators dominators(function);
  struct Load {
    BlockId block;
    Value value;
  };
  std::map<std::pair<Type, uint64_t>, Load> loads;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (Instruction& instruction : function.blocks[id].instructions) {
      for (Value& operand : instruction.operands) {
        if (!needs_register(instruction, operand)) continue;
        const auto [entry, is_new] = loads.try_emplace({operand.type(), operand.bits()});
        auto& [block, value] = entry->second;
        if (is_new) entry->second = {id, function.new_value(operand.type())};
        block = dominators.common(block, id);
        operand = value;
      }
    }
  }
  // Scheduling then puts each just before its first use.
  for (const auto& [constant, load] : loads) {
    Block& block = function.blocks[load.block];
    block.instructions.insert(
        block.instructions.begin() + phis(block).size(),
        {{}, Op::Copy, {load.value}, {Value::constant(constant.first, constant.second)}});
  }
}

}  // namespace

void hoist_uniforms(Function& function) {
  load_constants(function);
  const Divergence divergence(function);
  const Loops& loops = divergence.loops();
  std::vector<BlockId> homes = defining_blocks(function);
  Rewriter::run(function, [&](Rewriter& rewriter, Instruction& instruction) {
    if (!is_pure(instruction.op)) return false;
    const Value result = instruction.result();
    if (divergence.is_varying(result) || result.type() == Type::Bool) return false;
    BlockId latest_operand = 0;
    for (const Value operand : instruction.operands) {
      if (operand.is_result()) latest_operand = std::max(latest_operand, homes[operand.id()]);
    }
    const BlockId loop = loops.outermost_without(rewriter.block(), latest_operand);
    if (loop == kNoBlock) return false;
    homes[result.id()] = loop - 1;
    std::vector<Instruction>& preheader = function.blocks[loop - 1].instructions;
    preheader.insert(preheader.end() - 1, std::move(instruction));
    return true;
  });
}

}  // namespace cruller::passes
