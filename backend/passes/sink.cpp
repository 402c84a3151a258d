// Moves a computation down to the block that dominates all its uses, in the same loop, unless its operands
// would then take more registers than its result. Paths that do not use it no longer pay for it either.
#include <algorithm>
#include <ranges>

#include "backend/passes/passes.hpp"
#include "backend/passes/pressure.hpp"

namespace cruller::passes {
namespace {

using namespace ir;

class Sinker {
 public:
  Sinker(Function& function, bool moves_fetches)
      : function_(function),
        moves_fetches_(moves_fetches),
        dominators_(function),
        loops_(function),
        pressure_(function, 16),
        wanted_in_(function.value_count, kNoBlock),
        last_use_(function.value_count),
        arrivals_(function.blocks.size()) {}

  void run() {
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      const Block& block = function_.blocks[id];
      for (const Instruction& instruction : block.instructions) {
        for (size_t i = 0; i < instruction.operands.size(); ++i) {
          if (instruction.op == Op::Phi) use(instruction.operands[i], block.predecessors[i]);
          extend(instruction.operands[i], instruction.op == Op::Phi ? block.predecessors[i] : id);
        }
      }
    }
    for (auto id = static_cast<BlockId>(function_.blocks.size()); id-- > 0;) sink_from(id);
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      Block& block = function_.blocks[id];
      block.instructions.insert(block.instructions.begin() + phis(block).size(), arrivals_[id].rbegin(),
                                arrivals_[id].rend());
    }
  }

 private:
  void use(Value value, BlockId block) {
    if (value.is_result()) wanted_in_[value.id()] = dominators_.common(wanted_in_[value.id()], block);
  }

  void extend(Value value, BlockId block) {
    if (!value.is_result()) return;
    BlockId& last = last_use_[pressure_.storage(value)];
    last = std::max(last, block);
  }

  BlockId best_block(const Instruction& instruction, BlockId home) const {
    const bool is_fetch = has_image(instruction.op) || instruction.op == Op::Load;
    if (!(is_pure(instruction.op) || instruction.is_invariant) || (is_fetch && !moves_fetches_)) return home;
    BlockId target = kNoBlock;
    unsigned freed = 0;
    for (const Value result : instruction.results) {
      target = dominators_.common(target, wanted_in_[result.id()]);
      if (wanted_in_[result.id()] != kNoBlock) freed += pressure_.bytes(result.id());
    }
    if (target == kNoBlock) return home;
    while (loops_.innermost(target) != loops_.innermost(home)) target = dominators_.parent(target);

    unsigned kept = 0;
    for (const Value operand : instruction.operands) {
      if (operand.is_result() && last_use_[pressure_.storage(operand)] < target)
        kept += pressure_.bytes(pressure_.storage(operand));
    }
    return kept <= freed + kScalarSlack ? target : home;
  }

  void sink_from(BlockId id) {
    std::vector<Instruction> staying;
    for (Instruction& instruction : std::views::reverse(function_.blocks[id].instructions)) {
      const BlockId target = best_block(instruction, id);
      for (const Value operand : instruction.operands) {
        if (instruction.op == Op::Phi) break;
        use(operand, target);
        extend(operand, target);
      }
      (target == id ? staying : arrivals_[target]).push_back(std::move(instruction));
    }
    std::ranges::reverse(staying);
    function_.blocks[id].instructions = std::move(staying);
  }

  static constexpr unsigned kScalarSlack = 16;  // Bytes: a few uniform operands do not matter.

  Function& function_;
  bool moves_fetches_;
  Dominators dominators_;
  Loops loops_;
  Pressure pressure_;
  std::vector<BlockId> wanted_in_;                  // By value: it dominates the uses that were seen so far.
  std::vector<BlockId> last_use_;                   // By storage.
  std::vector<std::vector<Instruction>> arrivals_;  // By block, the last first.
};

}  // namespace

void sink_arithmetic(Function& function) { Sinker(function, false).run(); }
void sink_fetches(Function& function) { Sinker(function, true).run(); }

}  // namespace cruller::passes
