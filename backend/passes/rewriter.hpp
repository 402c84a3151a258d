// The walk that most passes share: each instruction in turn is kept, changed or replaced.
#pragma once

#include <functional>
#include <optional>

#include "backend/ir/builder.hpp"

namespace cruller::passes {

// What an instruction is replaced by is built with the Rewriter itself.
class Rewriter : public ir::Builder {
 public:
  // A visitor returns true if it has replaced the instruction, which is then dropped.
  using Visitor = std::function<bool(Rewriter&, ir::Instruction&)>;
  static void run(ir::Function& function, const Visitor& visit);

  ir::BlockId block() const { return block_; }

  // Every use of `result` becomes one of `value`.
  void replace(ir::Value result, ir::Value value) { replacements_[result.id()] = value; }

 private:
  explicit Rewriter(ir::Function& function);
  void update_operands(ir::Instruction& instruction) const;

  std::vector<ir::Instruction> output_;
  std::vector<std::optional<ir::Value>> replacements_;
  ir::BlockId block_ = 0;
};

// For passes that replace instructions of one result: `lower` gives the new value, or nothing.
using Lowering = std::function<std::optional<ir::Value>(const ir::Builder&, const ir::Instruction&)>;
void lower_each(ir::Function& function, const Lowering& lower);

// Builds instructions just before the terminator of a block.
ir::Value build_at_end(ir::Function& function, ir::BlockId block,
                       const std::function<ir::Value(const ir::Builder&)>& build);

// Makes the chosen phis carry `type`: `encode` converts their operands and `decode` their results.
using Conversion = std::function<ir::Value(const ir::Builder&, ir::Value)>;
void retype_phis(ir::Function& function, const std::function<bool(ir::Value)>& chosen, ir::Type type,
                 const Conversion& encode, const Conversion& decode);

ir::Value bool_to_word(const ir::Builder& builder, ir::Value condition);
ir::Value word_to_bool(const ir::Builder& builder, ir::Value word);

}  // namespace cruller::passes
