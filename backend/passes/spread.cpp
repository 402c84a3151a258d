// A uniform value has one home for the whole thread, and a bool is a mask that a compare replaces whole. When
// a loop goes on after some lanes have left it, either would lose what those lanes last saw. So inside the
// loop each lane takes a copy, and the uses outside read that.
#include "backend/passes/divergence.hpp"
#include "backend/passes/passes.hpp"
#include "backend/passes/rewriter.hpp"

namespace cruller::passes {

using namespace ir;

void spread_escaping_values(Function& function) {
  const Divergence divergence(function);
  std::vector<std::optional<Value>> copies(function.value_count);
  Rewriter::run(function, [&](Rewriter& rewriter, Instruction& instruction) {
    for (Value& operand : instruction.operands) {
      const bool is_bool = operand.type() == Type::Bool;
      if ((divergence.is_varying(operand) && !is_bool) || !divergence.escapes(operand, rewriter.block()))
        continue;
      std::optional<Value>& copy = copies[operand.id()];
      if (!copy) copy = function.new_value(is_bool ? Type::I16 : operand.type());
      operand = is_bool ? word_to_bool(rewriter, *copy) : *copy;
    }
    return false;
  });

  // The copies go at the end of the defining block, which dominates every use outside it.
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    std::vector<Value> escaping;
    for (const Instruction& instruction : function.blocks[id].instructions) {
      for (const Value result : instruction.results) {
        if (result.id() < copies.size() && copies[result.id()]) escaping.push_back(result);
      }
    }
    for (const Value value : escaping) {
      build_at_end(function, id, [&](const Builder& builder) {
        const Value source = value.type() == Type::Bool ? bool_to_word(builder, value) : value;
        builder.append({{}, Op::Spread, {*copies[value.id()]}, {source}});
        return source;
      });
    }
  }
}

}  // namespace cruller::passes
