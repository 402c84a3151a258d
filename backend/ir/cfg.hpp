// Analyses of the control-flow graph.
#pragma once

#include <vector>

#include "backend/ir/ir.hpp"

namespace cruller::ir {

inline constexpr BlockId kNoBlock = ~BlockId{0};

// Which operand of a block's phis comes from `predecessor`.
size_t edge_index(const Block& block, BlockId predecessor);

// The blocks that can be reached, each before its successors except along the back edges of loops.
std::vector<BlockId> reverse_postorder(const Function& function);

class Dominators {
 public:
  explicit Dominators(const Function& function);

  BlockId parent(BlockId block) const { return nodes_[block].parent; }
  bool dominates(BlockId a, BlockId b) const {
    return nodes_[b].first >= nodes_[a].first && nodes_[b].first < nodes_[a].first + nodes_[a].size;
  }
  // The nearest block that dominates both. If one is kNoBlock, it is the other.
  BlockId common(BlockId a, BlockId b) const;

 private:
  struct Node {
    BlockId parent = kNoBlock;
    uint32_t first = 0;  // A subtree is a run of preorder numbers.
    uint32_t size = 1;
  };
  std::vector<Node> nodes_;
};

// The loops of a function that is laid out (passes::lay_out): each is the run of blocks from its header to
// its only latch, and the block before the header is its preheader. A loop is named by its header.
class Loops {
 public:
  explicit Loops(const Function& function);

  BlockId innermost(BlockId block) const { return innermost_[block]; }  // kNoBlock outside all loops.
  BlockId parent(BlockId loop) const { return innermost_[loop - 1]; }
  BlockId latch(BlockId loop) const { return latch_[loop]; }
  bool contains(BlockId loop, BlockId block) const { return block >= loop && block <= latch_[loop]; }
  unsigned depth(BlockId block) const;

  // The outermost loop that holds `inside` but not `outside`, or kNoBlock.
  BlockId outermost_without(BlockId inside, BlockId outside) const;

 private:
  std::vector<BlockId> innermost_;
  std::vector<BlockId> latch_;
};

// The block that defines each value.
std::vector<BlockId> defining_blocks(const Function& function);

}  // namespace cruller::ir
