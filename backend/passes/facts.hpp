// What is known about each value from the instruction that defines it.
#pragma once

#include <array>
#include <vector>

#include "backend/ir/ir.hpp"

namespace cruller::passes {

struct Fact : ir::Attributes {
  ir::Op op = ir::Op::Phi;  // Which also stands for a value that no instruction is known to define.
  std::array<ir::Value, 3> operands;
  uint64_t bound = ~uint64_t{0};  // Read as unsigned, the value is no greater.
};

class Facts {
 public:
  Facts() = default;
  explicit Facts(const ir::Function& function);

  void record(const ir::Instruction& instruction);

  Fact operator[](ir::Value value) const {
    return value.is_result() && value.id() < facts_.size() ? facts_[value.id()] : Fact{};
  }
  uint64_t bound(ir::Value value) const;

 private:
  uint64_t derive_bound(const ir::Instruction& instruction) const;

  std::vector<Fact> facts_;
};

}  // namespace cruller::passes
