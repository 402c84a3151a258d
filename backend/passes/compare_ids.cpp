// `get_global_id(d) < n` compares 64 bits in each lane. But the id is the group's first plus the local id,
// and the launch has checked that this sum does not wrap. So the local id is compared with what is left of n,
// which is uniform, and the id itself is then often wanted in 32 bits only.
#include "backend/ir/conditions.hpp"
#include "backend/passes/divergence.hpp"
#include "backend/passes/facts.hpp"
#include "backend/passes/passes.hpp"
#include "backend/passes/rewriter.hpp"

namespace cruller::passes {
namespace {

using namespace ir;

class IdMatcher {
 public:
  explicit IdMatcher(const Function& function)
      : facts_(function), group_size_(function.signature.required_group_size) {}

  // The group's first id and the 32-bit local id, if `id` is a global id.
  std::optional<std::pair<Value, Value>> split(Value id) const {
    const Fact sum = facts_[id];
    for (unsigned side = 0; side < 2 && sum.op == Op::Add; ++side) {
      const Value local = unextended(sum.operands[side]);
      if (facts_[local].op == Op::LocalId && is_first_id(sum.operands[1 - side], facts_[local].index))
        return std::pair(sum.operands[1 - side], local);
    }
    return std::nullopt;
  }

 private:
  Value unextended(Value value) const {
    return facts_[value].op == Op::ZExt ? facts_[value].operands[0] : value;
  }

  bool is_input(Value value, InputKind kind, uint32_t dimension) const {
    const Fact fact = facts_[unextended(value)];
    return fact.op == Op::Input && fact.input == kind && fact.index == dimension;
  }

  bool is_first_id(Value value, uint32_t dimension) const {
    const Fact sum = facts_[value];
    const auto [a, b, unused] = sum.operands;
    return sum.op == Op::Add &&
           ((is_input(a, InputKind::GlobalOffset, dimension) && is_group_start(b, dimension)) ||
            (is_input(b, InputKind::GlobalOffset, dimension) && is_group_start(a, dimension)));
  }

  bool is_group_start(Value value, uint32_t dimension) const {
    if (is_group_id(value, dimension)) return true;
    const Fact product = facts_[value];
    const auto [a, b, unused] = product.operands;
    if (product.op == Op::Shl)
      return b.is_constant() && b.bits() < 32 && group_size_[dimension] == 1U << b.bits() &&
             is_group_id(a, dimension);
    const auto is_size = [&](Value size) {
      return size.is_constant(group_size_[dimension]) || is_input(size, InputKind::LocalSize, dimension) ||
             is_input(size, InputKind::EnqueuedLocalSize, dimension);
    };
    return product.op == Op::Mul &&
           ((is_group_id(a, dimension) && is_size(b)) || (is_group_id(b, dimension) && is_size(a)));
  }

  bool is_group_id(Value value, uint32_t dimension) const {
    const auto is_plain = [&](Value id) {
      return facts_[unextended(id)].op == Op::GroupId && facts_[unextended(id)].index == dimension;
    };
    const auto is_offset = [&](Value offset) {
      return is_input(offset, InputKind::GroupIdOffset, dimension);
    };
    const Fact sum = facts_[unextended(value)];
    const auto [a, b, unused] = sum.operands;
    return is_plain(value) ||
           (sum.op == Op::Add && ((is_plain(a) && is_offset(b)) || (is_plain(b) && is_offset(a))));
  }

  Facts facts_;
  decltype(KernelSignature::required_group_size) group_size_;
};

}  // namespace

void compare_ids_locally(Function& function) {
  const IdMatcher matcher(function);
  const Divergence divergence(function);
  lower_each(function, [&](const Builder& builder, const Instruction& comparison) -> std::optional<Value> {
    if (comparison.op != Op::ICmp || comparison.operands[0].type() != Type::I64) return std::nullopt;
    for (unsigned side = 0; side < 2; ++side) {
      const Condition condition = side == 0 ? comparison.condition : mirrored(comparison.condition);
      const Value limit = comparison.operands[1 - side];
      const auto id = matcher.split(comparison.operands[side]);
      if (!id || (condition != Condition::ULt && condition != Condition::UGe) || divergence.is_varying(limit))
        continue;
      const auto [first, local] = *id;
      const Value left = builder.binary(Op::UMin, builder.binary(Op::USubSat, limit, first), UINT16_MAX);
      return builder.compare(condition, local, builder.resize(left, Type::I32));
    }
    return std::nullopt;
  });
}

}  // namespace cruller::passes
