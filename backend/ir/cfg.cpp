#include "backend/ir/cfg.hpp"

#include <algorithm>

namespace cruller::ir {

size_t edge_index(const Block& block, BlockId predecessor) {
  return std::ranges::find(block.predecessors, predecessor) - block.predecessors.begin();
}

std::vector<BlockId> reverse_postorder(const Function& function) {
  std::vector<BlockId> order;
  std::vector<bool> seen(function.blocks.size());
  std::vector<std::pair<BlockId, size_t>> path = {{0, 0}};
  seen[0] = true;
  while (!path.empty()) {
    auto& [block, visited] = path.back();
    const auto& successors = function.blocks[block].successors;
    if (visited == successors.size()) {
      order.push_back(block);
      path.pop_back();
    } else if (const BlockId next = successors[visited++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

// One pass suffices: where loops are entered through their headers, back edges decide nothing.
Dominators::Dominators(const Function& function) : nodes_(function.blocks.size()) {
  const std::vector<BlockId> order = reverse_postorder(function);
  std::vector<uint32_t> rank(function.blocks.size(), ~0U);
  for (uint32_t i = 0; i < order.size(); ++i) rank[order[i]] = i;

  for (const BlockId block : order) {
    BlockId& dominator = nodes_[block].parent;
    for (BlockId other : function.blocks[block].predecessors) {
      if (rank[other] >= rank[block]) continue;
      if (dominator == kNoBlock) dominator = other;
      while (dominator != other) {
        BlockId& later = rank[dominator] > rank[other] ? dominator : other;
        later = parent(later);
      }
    }
  }

  for (size_t i = order.size(); i-- > 1;) nodes_[parent(order[i])].size += nodes_[order[i]].size;
  std::vector<uint32_t> numbered(nodes_.size(), 1);
  for (size_t i = 1; i < order.size(); ++i) {
    Node& node = nodes_[order[i]];
    node.first = nodes_[node.parent].first + numbered[node.parent];
    numbered[node.parent] += node.size;
  }
}

BlockId Dominators::common(BlockId a, BlockId b) const {
  if (a == kNoBlock || b == kNoBlock) return std::min(a, b);
  while (!dominates(a, b)) a = parent(a);
  return a;
}

Loops::Loops(const Function& function)
    : innermost_(function.blocks.size(), kNoBlock), latch_(function.blocks.size(), kNoBlock) {
  BlockId current = kNoBlock;
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    while (current != kNoBlock && latch_[current] < block) current = parent(current);
    for (const BlockId predecessor : function.blocks[block].predecessors) {
      if (predecessor < block) continue;
      latch_[block] = predecessor;
      current = block;
    }
    innermost_[block] = current;
  }
}

unsigned Loops::depth(BlockId block) const {
  unsigned count = 0;
  for (BlockId loop = innermost(block); loop != kNoBlock; loop = parent(loop)) ++count;
  return count;
}

BlockId Loops::outermost_without(BlockId inside, BlockId outside) const {
  BlockId found = kNoBlock;
  for (BlockId loop = innermost(inside); loop != kNoBlock && !contains(loop, outside); loop = parent(loop)) {
    found = loop;
  }
  return found;
}

std::vector<BlockId> defining_blocks(const Function& function) {
  std::vector<BlockId> blocks(function.value_count, kNoBlock);
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    for (const Instruction& instruction : function.blocks[block].instructions) {
      for (const Value result : instruction.results) blocks[result.id()] = block;
    }
  }
  return blocks;
}

}  // namespace cruller::ir
