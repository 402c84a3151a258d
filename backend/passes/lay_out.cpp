// A thread runs its blocks in the order of their code, and lanes that part wait for each other further down.
// So the order decides where lanes meet again: a loop's blocks lie together and its latch comes last, which
// keeps all of its lanes in the same iteration.
#include <algorithm>
#include <ranges>
#include <utility>

#include "backend/ir/builder.hpp"
#include "backend/ir/cfg.hpp"
#include "backend/passes/passes.hpp"

namespace cruller::passes {
namespace {

using namespace ir;

void remove_predecessor(Block& block, BlockId predecessor) {
  const size_t index = edge_index(block, predecessor);
  block.predecessors.erase(block.predecessors.begin() + index);
  for (Instruction& phi : phis(block)) phi.operands.erase(phi.operands.begin() + index);
}

void end_with(Block& block, Op op) { block.instructions.back() = Instruction{{}, op}; }

// Keeps the blocks of `order` alone, numbered in that order.
void renumber(Function& function, const std::vector<BlockId>& order) {
  std::vector<BlockId> number(function.blocks.size(), kNoBlock);
  for (BlockId i = 0; i < order.size(); ++i) number[order[i]] = i;
  std::vector<Block> blocks;
  blocks.reserve(order.size());
  for (const BlockId id : order) {
    Block& block = blocks.emplace_back(std::move(function.blocks[id]));
    for (size_t i = block.predecessors.size(); i-- > 0;) {
      if (number[block.predecessors[i]] == kNoBlock) remove_predecessor(block, block.predecessors[i]);
    }
    for (BlockId& other : block.predecessors) other = number[other];
    for (BlockId& other : block.successors) other = number[other];
  }
  function.blocks = std::move(blocks);
}

void fold_constant_branches(Function& function) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Block& block = function.blocks[id];
    const Instruction& last = block.instructions.back();
    if (last.op != Op::Branch || last.operands[0].is_result()) continue;
    const auto untaken = block.successors.begin() + (last.operands[0].is_constant(1) ? 1 : 0);
    remove_predecessor(function.blocks[*untaken], id);
    block.successors.erase(untaken);
    end_with(block, Op::Jump);
  }
}

void merge_returns(Function& function) {
  const BlockId exit = function.new_block();
  for (BlockId id = 0; id < exit; ++id) {
    if (!function.blocks[id].successors.empty()) continue;
    end_with(function.blocks[id], Op::Jump);
    function.add_edge(id, exit);
  }
  function.blocks[exit].instructions.push_back({{}, Op::Return});
}

// Sends the predecessors of a block that only jumps straight on.
void bypass_empty_block(Function& function, BlockId id) {
  Block& empty = function.blocks[id];
  if (empty.instructions.size() != 1 || empty.successors.size() != 1 || empty.successors[0] == id) return;
  const BlockId target_id = empty.successors[0];
  Block& target = function.blocks[target_id];
  // The block is where the phis' copies belong, if there are any.
  if (!phis(target).empty()) return;
  for (const BlockId predecessor_id : std::exchange(empty.predecessors, {})) {
    Block& predecessor = function.blocks[predecessor_id];
    if (std::ranges::count(predecessor.successors, target_id) != 0) {
      predecessor.successors = {target_id};
      end_with(predecessor, Op::Jump);
    } else {
      std::ranges::replace(predecessor.successors, id, target_id);
      target.predecessors.push_back(predecessor_id);
    }
  }
}

void absorb_only_successors(Function& function, BlockId id) {
  Block& block = function.blocks[id];
  while (block.successors.size() == 1 && function.blocks[block.successors[0]].predecessors.size() == 1) {
    const BlockId next_id = block.successors[0];
    Block next = std::exchange(function.blocks[next_id], {});
    for (Instruction& phi : phis(next)) phi.op = Op::Copy;
    block.instructions.pop_back();
    std::ranges::move(next.instructions, std::back_inserter(block.instructions));
    block.successors = next.successors;
    for (const BlockId successor : block.successors) {
      std::ranges::replace(function.blocks[successor].predecessors, next_id, id);
    }
  }
}

// Puts a new block on the edges from `sources` to `target`.
void gather_edges(Function& function, const std::vector<BlockId>& sources, BlockId target_id) {
  const BlockId id = function.new_block();
  Block& target = function.blocks[target_id];
  const Builder builder(function, function.blocks[id].instructions);
  for (Instruction& phi : phis(target)) {
    std::vector<Value> values;
    values.reserve(sources.size());
    for (const BlockId source : sources) values.push_back(phi.operands[edge_index(target, source)]);
    phi.operands.push_back(
        values.size() == 1 ? values[0] : builder.append(Op::Phi, values[0].type(), 1, values).result());
  }
  builder.effect(Op::Jump, {});
  function.add_edge(id, target_id);
  for (const BlockId source : sources) {
    remove_predecessor(target, source);
    std::ranges::replace(function.blocks[source].successors, target_id, id);
    function.blocks[id].predecessors.push_back(source);
  }
}

// Each block's innermost loop, and each loop's parent, by header. The blocks are in reverse postorder.
struct LoopNest {
  std::vector<BlockId> innermost;
  std::vector<BlockId> parent;

  explicit LoopNest(const Function& function)
      : innermost(function.blocks.size(), kNoBlock), parent(function.blocks.size(), kNoBlock) {
    for (auto header = static_cast<BlockId>(function.blocks.size()); header-- > 0;) {
      std::vector<BlockId> work;
      std::ranges::copy_if(function.blocks[header].predecessors, std::back_inserter(work),
                           [&](BlockId predecessor) { return predecessor >= header; });
      if (!work.empty()) innermost[header] = header;
      while (!work.empty()) {
        BlockId block = work.back();
        work.pop_back();
        if (innermost[block] == kNoBlock) {
          innermost[block] = header;
        } else {
          for (block = innermost[block]; parent[block] != kNoBlock;) block = parent[block];
          if (block == header) continue;
          parent[block] = header;
        }
        work.insert(work.end(), function.blocks[block].predecessors.begin(),
                    function.blocks[block].predecessors.end());
      }
    }
  }
};

void add_preheaders_and_latches(Function& function) {
  const LoopNest nest(function);
  for (BlockId header = 0; header < nest.innermost.size(); ++header) {
    if (nest.innermost[header] != header) continue;
    std::vector<BlockId> entries;
    std::vector<BlockId> latches;
    for (const BlockId other : function.blocks[header].predecessors) {
      (other < header ? entries : latches).push_back(other);
    }
    if (entries.size() > 1 || function.blocks[entries[0]].successors.size() > 1)
      gather_edges(function, entries, header);
    if (latches.size() > 1 || nest.innermost[latches[0]] != header) gather_edges(function, latches, header);
  }
}

// A topological order that finishes each loop before it leaves it, and else goes depth first.
std::vector<BlockId> code_order(const Function& function) {
  const LoopNest nest(function);
  const auto count = static_cast<BlockId>(function.blocks.size());
  std::vector<size_t> awaited(count);
  for (BlockId id = 0; id < count; ++id) {
    awaited[id] = function.blocks[id].predecessors.size() - (nest.innermost[id] == id ? 1 : 0);
  }

  std::vector<std::vector<BlockId>> ready(count + 1);  // By the loop that holds them.
  const auto ready_in = [&](BlockId loop) -> auto& { return ready[std::min(loop, count)]; };
  ready_in(kNoBlock).push_back(0);
  std::vector<BlockId> order;
  for (BlockId loop = kNoBlock; loop != kNoBlock || !ready_in(loop).empty();) {
    if (ready_in(loop).empty()) {
      loop = nest.parent[loop];
      continue;
    }
    const BlockId id = order.emplace_back(ready_in(loop).back());
    ready_in(loop).pop_back();
    loop = nest.innermost[id];
    for (const BlockId next : std::views::reverse(function.blocks[id].successors)) {
      if (next <= id) continue;
      if (--awaited[next] == 0)
        ready_in(nest.innermost[next] == next ? nest.parent[next] : nest.innermost[next]).push_back(next);
    }
  }
  // An endless loop does not lead to the return, so it may have come out after it.
  const auto exit =
      std::ranges::find_if(order, [&](BlockId id) { return function.blocks[id].successors.empty(); });
  if (exit != order.end()) std::rotate(exit, exit + 1, order.end());
  return order;
}

void drop_unreachable_blocks(Function& function) { renumber(function, reverse_postorder(function)); }

}  // namespace

void lay_out(Function& function) {
  fold_constant_branches(function);
  merge_returns(function);
  drop_unreachable_blocks(function);
  for (BlockId id = 1; id < function.blocks.size(); ++id) bypass_empty_block(function, id);
  drop_unreachable_blocks(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) absorb_only_successors(function, id);
  drop_unreachable_blocks(function);
  add_preheaders_and_latches(function);
  drop_unreachable_blocks(function);
  renumber(function, code_order(function));
}

}  // namespace cruller::passes
