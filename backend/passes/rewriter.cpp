#include "backend/passes/rewriter.hpp"

#include <utility>

namespace cruller::passes {

using namespace ir;

Rewriter::Rewriter(Function& function) : Builder(function, output_), replacements_(function.value_count) {}

void Rewriter::update_operands(Instruction& instruction) const {
  for (Value& operand : instruction.operands) {
    while (operand.is_result() && operand.id() < replacements_.size() && replacements_[operand.id()]) {
      operand = *replacements_[operand.id()];
    }
  }
}

void Rewriter::run(Function& function, const Visitor& visit) {
  Rewriter rewriter(function);
  for (Block& block : function.blocks) {
    rewriter.output_.reserve(block.instructions.size());
    for (Instruction& instruction : block.instructions) {
      rewriter.update_operands(instruction);
      if (!visit(rewriter, instruction)) rewriter.append(std::move(instruction));
    }
    block.instructions = std::exchange(rewriter.output_, {});
    ++rewriter.block_;
  }
  // Only along a back edge is a value used before it is visited.
  for (Block& block : function.blocks) {
    for (Instruction& phi : phis(block)) rewriter.update_operands(phi);
  }
}

void lower_each(Function& function, const Lowering& lower) {
  Rewriter::run(function, [&](Rewriter& rewriter, const Instruction& instruction) {
    const std::optional<Value> value = lower(rewriter, instruction);
    if (value) rewriter.replace(instruction.result(), *value);
    return value.has_value();
  });
}

Value build_at_end(Function& function, BlockId block, const std::function<Value(const Builder&)>& build) {
  std::vector<Instruction>& instructions = function.blocks[block].instructions;
  Instruction terminator = std::move(instructions.back());
  instructions.pop_back();
  const Value value = build(Builder(function, instructions));
  instructions.push_back(std::move(terminator));
  return value;
}

void retype_phis(Function& function, const std::function<bool(Value)>& chosen, Type type,
                 const Conversion& encode, const Conversion& decode) {
  for (Block& block : function.blocks) {
    std::vector<Instruction> decoders;
    const size_t count = phis(block).size();
    for (size_t i = 0; i < count; ++i) {
      const Value result = block.instructions[i].result();
      if (!chosen(result)) continue;
      for (size_t edge = 0; edge < block.predecessors.size(); ++edge) {
        const Value operand = block.instructions[i].operands[edge];
        const Value encoded = build_at_end(function, block.predecessors[edge],
                                           [&](const Builder& builder) { return encode(builder, operand); });
        block.instructions[i].operands[edge] = encoded;
      }
      block.instructions[i].results = {function.new_value(type)};
      decode(Builder(function, decoders), block.instructions[i].result());
      decoders.back().results = {result};
    }
    block.instructions.insert(block.instructions.begin() + count, decoders.begin(), decoders.end());
  }
}

Value bool_to_word(const Builder& builder, Value condition) {
  return builder.select(condition, Value::constant(Type::I16, 1), Value::constant(Type::I16, 0));
}

Value word_to_bool(const Builder& builder, Value word) {
  return builder.compare(Condition::Ne, word, Value::constant(Type::I16, 0));
}

}  // namespace cruller::passes
