#include "backend/ir/builder.hpp"

namespace cruller::ir {

Instruction& Builder::append(Op op, Type type, unsigned result_count, std::span<const Value> operands,
                             const Attributes& attributes) const {
  Instruction instruction{attributes, op};
  instruction.operands.assign(operands.begin(), operands.end());
  for (unsigned i = 0; i < result_count; ++i) instruction.results.push_back(function_->new_value(type));
  return out_->emplace_back(std::move(instruction));
}

Value Builder::resize(Value a, Type type, bool is_signed) const {
  if (a.type() == type) return a;
  if (bit_width(type) < bit_width(a.type())) return emit(Op::Trunc, type, {a});
  return emit(is_signed ? Op::SExt : Op::ZExt, type, {a});
}

}  // namespace cruller::ir
