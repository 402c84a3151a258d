// Control flow, as passes/divergence.hpp describes it. An edge that parks lanes is a `goto`, which they leave
// at the `join` that starts their block; any other is a `jmpi`. When no lane is left, both go on at the next
// join.
#include <algorithm>

#include "backend/codegen/selector.hpp"

namespace cruller::codegen {

using gen::Opcode;

namespace {

void set_predicate(MachineInstruction& instruction, Reg condition) {
  instruction.predicate = gen::Predicate::Normal;
  instruction.predicate_inverted = condition.negate;
  instruction.flag_vreg = condition.vreg;
}

}  // namespace

void Selector::begin_block() {
  repeated_doubles_.clear();
  is_slm_fenced_ = false;
  MachineBlock& block = machine_.blocks[block_];
  const BlockId next_join = divergence_.next_join(block_);
  block.predecessors = function_.blocks[block_].predecessors;
  block.parked_since = divergence_.parked_since(block_);
  block.has_parked_lanes = block_ != 0 && next_join != kNoBlock;
  block.loop_depth = divergence_.loops().depth(block_);
  if (!has_goto()) return begin_guarded_block();
  if (!divergence_.is_join(block_)) return;
  const BlockId skip_to = divergence_.next_join_while_in(block_);
  all_lanes().append(Opcode::Join).jip = static_cast<int32_t>(skip_to == kNoBlock ? block_ : skip_to);
}

Reg Selector::phi_carrier(ir::Value phi) {
  const auto [entry, is_new] = phi_carriers_.try_emplace(phi.id());
  if (is_new) {
    entry->second = builder_for(phi).temporary(integer_type(ir::byte_size(phi.type()), true));
    for (Vreg vreg = entry->second.vreg; vreg < machine_.vregs.size(); ++vreg)
      machine_.vregs[vreg].is_phi = true;
  }
  return entry->second;
}

// A scalar may be a view of one lane of a varying value, which that lane is free to overwrite once it goes
// its own way, or have a message's whole response to itself. Other blocks get a copy, if they turn out to
// read it.
void Selector::settle_scalars() {
  const auto is_of_one_lane = [&](const Reg& reg) {
    return reg.kind == Reg::Kind::Virtual && reg.is_scalar() &&
           machine_.vregs[reg.vreg].shape.lane_bytes != 0;
  };
  for (const ir::Instruction& instruction : function_.blocks[block_].instructions) {
    for (const ir::Value result : instruction.results) {
      ValueInfo& value = info(result);
      if (is_of_one_lane(value.narrow)) value.narrow = {};
      const bool is_response = instruction.op == ir::Op::Load && instruction.results.size() < 4 &&
                               value.uses != 0 && value.reg.is_scalar();
      if (is_of_one_lane(value.reg) || is_response) value.reg = all_lanes().scalar().copy(view(result));
    }
  }
}

void Selector::end_block(const ir::Instruction& terminator) {
  settle_scalars();

  const auto& successors = function_.blocks[block_].successors;
  for (const BlockId successor : successors) {
    const ir::Block& target = function_.blocks[successor];
    const size_t edge = ir::edge_index(target, block_);
    for (const ir::Instruction& phi : ir::phis(target)) {
      const MachineBuilder builder = builder_for(phi.result());
      const Reg carrier = phi_carrier(phi.result());
      if (phi.operands[edge].is_undefined()) {
        builder.define(carrier);
      } else {
        builder.move(carrier, integer(phi.operands[edge], true));
      }
    }
  }

  if (successors.empty()) return end_thread();
  if (!has_goto() && end_guarded_block(terminator)) return;
  if (successors.size() == 1) return go_to(successors[0], {});
  const auto [nearer, farther] = std::minmax(successors[0], successors[1]);
  const Reg condition = predicate(terminator.operands[0]);
  const Reg to_farther = farther == successors[0] ? condition : -condition;
  if (nearer <= block_ && farther == block_ + 1) return go_to(nearer, -to_farther);
  go_to(farther, to_farther);
  go_to(nearer, {});
}

// Sends the lanes for which `condition` holds, or all if it is null, to `target`.
void Selector::go_to(BlockId target, Reg condition) {
  const bool is_conditional = !condition.is_null();
  if (!is_conditional && target == block_ + 1) return;

  const bool is_backward = target <= block_;
  if (is_backward ? !is_conditional || !divergence_.parks(block_, block_ + 1)
                  : !divergence_.parks(block_, target)) {
    MachineInstruction& jump = all_lanes().scalar().append(Opcode::Jmpi);
    jump.jip = static_cast<int32_t>(target);
    if (is_conditional) set_predicate(jump, condition);
    return;
  }

  // A goto that takes the lanes whose predicate is false always needs one.
  const bool takes_true_lanes = is_backward || gen::forward_goto_takes_true_lanes(traits_);
  if (!is_conditional && !takes_true_lanes) condition = -predicate(ir::Value::constant(ir::Type::Bool, 0));
  MachineInstruction& jump = all_lanes().append(Opcode::Goto);
  jump.jip = static_cast<int32_t>(divergence_.next_join(block_));
  jump.uip = static_cast<int32_t>(target);
  jump.branch_control = is_backward;
  if (!condition.is_null()) set_predicate(jump, takes_true_lanes ? condition : -condition);
}

void Selector::end_thread() {
  // A flag that is written and never read can hang Gen9 (SKL PRM vol. 16, workaround 0262).
  if (leaves_flag_unread_ && traits_.generation == gen::Generation::Gen9) {
    for (const unsigned flag : {0U, 2U}) {
      MachineInstruction& read = all_lanes().scalar().append(Opcode::Mov);
      read.dst = gen::null_register();
      read.src[0] = gen::flag_register(flag, gen::Type::UD);
    }
  }
  MachineInstruction& copy = all_lanes().unmasked(8).append(Opcode::Mov);
  copy.dst = gen::grf(kReservedRegister, gen::Type::UD);
  copy.src[0] = gen::grf(0, gen::Type::UD);
  copy.src_vregs[0] = machine_.header;
  MachineInstruction& send = all_lanes().append(Opcode::Send);
  send = {gen::make_send(traits_, {.kind = gen::MessageKind::EndOfThread}, 8, 0, kReservedRegister)};
  send.no_mask = true;
}

}  // namespace cruller::codegen
