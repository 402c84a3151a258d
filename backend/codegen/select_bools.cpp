// A bool is a mask with a bit for each lane, so logic on it is scalar. A uniform one has the same bit for all
// lanes, or only bit 0 if nothing varying reads it. The bits of inactive lanes are junk.
#include <ranges>
#include <utility>

#include "backend/codegen/selector.hpp"
#include "backend/ir/conditions.hpp"

namespace cruller::codegen {

using gen::Opcode;
using ir::Op;
using ir::Value;

namespace {

gen::Condition machine_condition(ir::Condition condition) {
  using enum gen::Condition;
  constexpr gen::Condition kConditions[] = {Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual};
  return kConditions[static_cast<size_t>(as_signed(condition))];
}

}  // namespace

bool Selector::reads_every_bit(const ir::Instruction& user, BlockId block) {
  if (user.op == Op::Branch) {
    // A `goto` or a guard looks at each lane's bit, even where they are all the same.
    const auto& successors = function_.blocks[block].successors;
    return divergence_.parks(block, successors[0]) || divergence_.parks(block, successors[1]) || !has_goto();
  }
  if (user.results.empty()) return false;
  return user.op == Op::Ballot || divergence_.is_varying(user.result()) ||
         info(user.result()).needs_every_bit;
}

void Selector::survey_bools() {
  for (auto id = static_cast<BlockId>(function_.blocks.size()); id-- > 0;) {
    for (const ir::Instruction& user : std::views::reverse(function_.blocks[id].instructions)) {
      for (const Value operand : user.operands) {
        if (operand.is_result() && operand.type() == ir::Type::Bool)
          info(operand).needs_every_bit |= reads_every_bit(user, id);
      }

      // `a && b` is b's comparison, predicated on a.
      if (user.op != Op::And && user.op != Op::Or) continue;
      ValueInfo* latest = nullptr;
      for (const Value operand : user.operands) {
        if (!operand.is_result()) continue;
        ValueInfo& candidate = info(operand);
        const bool can_fold =
            is_comparison(candidate.definition->op) && candidate.uses == 1 && !candidate.is_used_elsewhere;
        if (can_fold && (!latest || candidate.definition > latest->definition)) latest = &candidate;
      }
      if (latest) latest->is_folded = true;
    }
  }
}

Reg Selector::predicate(Value value) {
  if (value.is_result()) return info(value).reg;
  const Reg flag = all_lanes().new_bool();
  all_lanes().scalar().move(flag, Reg::immediate(flag.type, -value.bits()));
  return flag;
}

Reg Selector::compared(const ir::Instruction& comparison, size_t operand) {
  const Value value = comparison.operands[operand];
  return comparison.op == Op::FCmp ? view(value) : integer(value, !is_unsigned_order(comparison.condition));
}

void Selector::compare(const ir::Instruction& comparison, Value result, Reg flag, Reg predicate) {
  const bool is_signed = !is_unsigned_order(comparison.condition);

  const Value a = comparison.operands[0];
  const Value b = comparison.operands[1];
  const MachineBuilder builder = divergence_.is_varying(result) || !info(result).needs_every_bit
                                     ? builder_for(result)
                                     : all_lanes().unmasked(kernel_.simd_width);
  const Controls controls{
      .predicate = predicate, .condition = machine_condition(comparison.condition), .flag = flag};
  const Reg nowhere = Reg::null(a.type() == ir::Type::I8 ? gen::Type::W : machine_type(a.type(), is_signed));

  // An `and` can itself tell whether any bit is left.
  const passes::Fact masking = facts_[a];
  if (masking.op == Op::And && a.type() == ir::Type::I32 && info(a).uses == 1 && !info(a).is_used_elsewhere &&
      is_equality(comparison.condition) && b.is_constant(0)) {
    return builder.emit(Opcode::And, nowhere, {plain(masking.operands[0]), plain(masking.operands[1])},
                        controls);
  }
  builder.emit(Opcode::Cmp, nowhere, {compared(comparison, 0), compared(comparison, 1)}, controls);
}

Reg Selector::boolean(const ir::Instruction& instruction) {
  const Value result = instruction.result();
  Value a = instruction.operands.front();
  Value b = instruction.operands.back();
  if (instruction.op == Op::Xor && b.is_constant(1)) return -predicate(a);
  if (instruction.op == Op::Copy) return predicate(a);

  const Reg flag = all_lanes().new_bool();
  if (is_comparison(instruction.op)) {
    compare(instruction, result, flag, {});
    return flag;
  }
  const MachineBuilder builder = all_lanes().scalar();
  if (a.is_result() && info(a).is_folded) std::swap(a, b);
  if (b.is_result() && info(b).is_folded) {
    Reg first = predicate(a);
    const Opcode opcode = std::exchange(first.negate, false) ? Opcode::Not : Opcode::Mov;
    builder.emit(opcode, flag, {first});
    compare(*info(b).definition, result, flag, instruction.op == Op::And ? flag : -flag);
    return flag;
  }
  const Opcode opcode = instruction.op == Op::And  ? Opcode::And
                        : instruction.op == Op::Or ? Opcode::Or
                                                   : Opcode::Xor;
  builder.emit(opcode, flag, {predicate(a), predicate(b)});
  return flag;
}

// A comparison can write all ones or zero itself. Gives a null register for any other select.
Reg Selector::comparison_mask(const ir::Instruction& select) {
  const Value condition = select.operands[0];
  // A constant that `sel` cannot hold has been put in a register.
  const passes::Fact hoisted = facts_[select.operands[1]];
  const Value if_true = hoisted.op == Op::Copy ? hoisted.operands[0] : select.operands[1];
  if (!condition.is_result() || !if_true.is_constant(-1) || !select.operands[2].is_constant(0)) return {};
  const ir::Instruction& comparison = *info(condition).definition;
  const unsigned bytes = ir::byte_size(select.result().type());
  // Elsewhere its operands would have to live on.
  if (!is_comparison(comparison.op) || info(condition).is_used_elsewhere ||
      ir::byte_size(comparison.operands[0].type()) != bytes || (bytes != 2 && bytes != 4))
    return {};
  const Reg a = compared(comparison, 0);
  leaves_flag_unread_ = true;
  return builder_for(select.result())
      .compute(Opcode::Cmp, a.type, {a, compared(comparison, 1)},
               {.condition = machine_condition(comparison.condition), .flag = all_lanes().new_bool()});
}

Reg Selector::ballot(Value condition) {
  // A comparison that always holds sets the bits of the active lanes.
  const Reg active = predicate(Value::constant(ir::Type::Bool, 0));
  const Reg anything = header(0).as(gen::Type::UW);
  all_lanes().emit(Opcode::Cmp, Reg::null(anything.type), {anything, anything},
                   {.condition = gen::Condition::Equal, .flag = active});
  return all_lanes().scalar().compute(Opcode::And, gen::Type::UD, {active, predicate(condition)});
}

}  // namespace cruller::codegen
