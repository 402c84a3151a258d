#include "backend/passes/pressure.hpp"

#include <algorithm>

#include "gen/device.hpp"

namespace cruller::passes {

using namespace ir;

namespace {

bool is_view(const Instruction& instruction, bool is_varying) {
  if (instruction.operands.empty() || !instruction.operands[0].is_result()) return false;
  switch (instruction.op) {
    case Op::Bitcast:
    case Op::FNeg:
    case Op::FAbs: return true;
    case Op::Shuffle: return instruction.operands[1].is_constant();
    case Op::Trunc:
    case Op::Extract: return !is_varying || instruction.operands[0].type() != Type::I64;
    default: return false;
  }
}

}  // namespace

Pressure::Pressure(const Function& function, unsigned simd_width)
    : function_(function),
      storage_(function.value_count),
      bytes_(function.value_count),
      live_out_(function.blocks.size()),
      live_(function.value_count) {
  measure_values(Divergence(function), simd_width);
  find_live_out();
}

void Pressure::measure_values(const Divergence& divergence, unsigned simd_width) {
  for (const Block& block : function_.blocks) {
    for (const Instruction& instruction : block.instructions) {
      for (const Value result : instruction.results) {
        const bool is_varying = divergence.is_varying(result);
        storage_[result.id()] =
            is_view(instruction, is_varying) ? storage(instruction.operands[0]) : result.id();
        // A message returns a dword for each lane, or whole registers.
        const bool is_loaded = instruction.op == Op::Load;
        if (is_varying && result.type() != Type::Bool) {
          bytes_[result.id()] = std::max(simd_width * std::max(byte_size(result.type()), is_loaded ? 4U : 2U),
                                         gen::kRegisterBytes);
        } else {
          bytes_[result.id()] = is_loaded && instruction.results.size() < 4
                                    ? gen::kRegisterBytes
                                    : std::max(byte_size(result.type()), 4U);
        }
      }
    }
  }
}

// Walks back from each use to the definition.
void Pressure::find_live_out() {
  const std::vector<BlockId> homes = defining_blocks(function_);
  std::vector<std::pair<ValueId, BlockId>> needed_at_end;
  for (BlockId id = 0; id < function_.blocks.size(); ++id) {
    const Block& block = function_.blocks[id];
    for (const Instruction& instruction : block.instructions) {
      for (size_t i = 0; i < instruction.operands.size(); ++i) {
        if (!instruction.operands[i].is_result()) continue;
        const ValueId value = storage(instruction.operands[i]);
        if (instruction.op == Op::Phi) {
          needed_at_end.emplace_back(value, block.predecessors[i]);
        } else if (homes[value] != id) {
          for (const BlockId predecessor : block.predecessors) needed_at_end.emplace_back(value, predecessor);
        }
      }
    }
  }
  std::ranges::sort(needed_at_end, std::greater());
  while (!needed_at_end.empty()) {
    const auto [value, block] = needed_at_end.back();
    needed_at_end.pop_back();
    if (!live_out_[block].empty() && live_out_[block].back() == value) continue;
    live_out_[block].push_back(value);
    if (homes[value] == block) continue;
    for (const BlockId predecessor : function_.blocks[block].predecessors)
      needed_at_end.emplace_back(value, predecessor);
  }
}

bool Pressure::is_live_out(BlockId block, ValueId storage) const {
  return std::ranges::binary_search(live_out_[block], storage);
}

std::vector<unsigned> Pressure::profile(BlockId block, std::span<const Instruction* const> order) const {
  std::vector<ValueId> touched;
  unsigned total = 0;
  const auto use = [&](ValueId value) {
    if (live_[value]) return;
    live_[value] = true;
    total += bytes_[value];
    touched.push_back(value);
  };
  std::ranges::for_each(live_out_[block], use);

  std::vector<unsigned> profile(order.size());
  for (size_t i = order.size(); i-- > 0;) {
    for (const Value result : order[i]->results) {
      if (live_[result.id()]) total -= bytes_[result.id()];
      live_[result.id()] = false;
    }
    for (const Value operand : order[i]->operands) {
      if (operand.is_result() && order[i]->op != Op::Phi) use(storage(operand));
    }
    profile[i] = total;
  }
  for (const ValueId value : touched) live_[value] = false;
  return profile;
}

unsigned Pressure::peak_registers() const {
  unsigned peak = 0;
  for (BlockId id = 0; id < function_.blocks.size(); ++id) {
    peak = std::max(peak, std::ranges::max(profile(id, current_order(function_.blocks[id]))));
  }
  return (peak + gen::kRegisterBytes - 1) / gen::kRegisterBytes;
}

std::vector<const Instruction*> current_order(const Block& block) {
  std::vector<const Instruction*> order;
  order.reserve(block.instructions.size());
  for (const Instruction& instruction : block.instructions) order.push_back(&instruction);
  return order;
}

}  // namespace cruller::passes
