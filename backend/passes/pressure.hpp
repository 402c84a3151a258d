// An estimate of how much of the register file is live, made on the IR.
#pragma once

#include <span>
#include <vector>

#include "backend/passes/divergence.hpp"

namespace cruller::passes {

class Pressure {
 public:
  Pressure(const ir::Function& function, unsigned simd_width);

  // The value whose register `value` is read from: casts and pieces take none of their own.
  ir::ValueId storage(ir::Value value) const { return storage_[value.id()]; }
  unsigned bytes(ir::ValueId storage) const { return bytes_[storage]; }

  // Whether the value that lives in `storage` is still needed at the end of `block`.
  bool is_live_out(ir::BlockId block, ir::ValueId storage) const;

  // The live bytes just before each instruction of `block`, were they to come in this order.
  std::vector<unsigned> profile(ir::BlockId block, std::span<const ir::Instruction* const> order) const;

  // The most registers that are live at once.
  unsigned peak_registers() const;

 private:
  void measure_values(const Divergence& divergence, unsigned simd_width);
  void find_live_out();

  const ir::Function& function_;
  std::vector<ir::ValueId> storage_;
  std::vector<unsigned> bytes_;
  std::vector<std::vector<ir::ValueId>> live_out_;  // Sorted.
  mutable std::vector<bool> live_;                  // All false between calls.
};

std::vector<const ir::Instruction*> current_order(const ir::Block& block);

}  // namespace cruller::passes
