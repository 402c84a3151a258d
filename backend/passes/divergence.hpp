// Where the lanes of a thread part, and which values may then differ between them.
//
// A thread runs its blocks in order. Lanes that branch ahead of the others are parked until it reaches their
// block. So an edge parks its lanes if others stay behind: because its branch is varying, or because it leaps
// over a block for which lanes are parked already. Any other edge moves the whole thread.
#pragma once

#include <vector>

#include "backend/ir/cfg.hpp"

namespace cruller::passes {

class Divergence {
 public:
  explicit Divergence(const ir::Function& function);

  const ir::Loops& loops() const { return loops_; }

  // A uniform value is the same in all lanes that are active where it is defined.
  bool is_varying(ir::Value value) const { return value.is_result() && varying_[value.id()]; }

  // Whether `value` comes from a loop that lanes leave at different times, and `user` lies outside it.
  bool escapes(ir::Value value, ir::BlockId user) const;

  bool parks(ir::BlockId from, ir::BlockId to) const;

  // Lanes may be parked for `block` from the end of this one on; kNoBlock if they never are.
  ir::BlockId parked_since(ir::BlockId block) const { return parked_since_[block]; }
  bool is_join(ir::BlockId block) const { return parked_since_[block] != ir::kNoBlock; }

  // The nearest block for which lanes may be parked at the end of `block`, or kNoBlock.
  ir::BlockId next_join(ir::BlockId block) const { return next_join_[block]; }
  // The same while `block` runs, before it has parked any lanes itself.
  ir::BlockId next_join_while_in(ir::BlockId block) const;

 private:
  bool is_varying_at(ir::Value value, ir::BlockId user) const {
    return is_varying(value) || escapes(value, user);
  }
  bool is_varying(const ir::Instruction& instruction, ir::BlockId block) const;
  bool park(ir::BlockId from, ir::BlockId to);
  bool update(const ir::Function& function);

  ir::Loops loops_;
  std::vector<ir::BlockId> defining_blocks_;
  std::vector<bool> varying_;
  std::vector<bool> divergent_loops_;
  // The farther successor of a block whose branch is varying.
  std::vector<ir::BlockId> varying_branch_target_;
  std::vector<ir::BlockId> parked_since_;
  std::vector<ir::BlockId> next_join_;
};

}  // namespace cruller::passes
