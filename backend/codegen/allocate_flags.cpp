#include "backend/codegen/allocate_flags.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "backend/codegen/machine_builder.hpp"

namespace cruller::codegen {
namespace {

using gen::Opcode;

constexpr unsigned kFlagCount = 4;  // Of 16 bits each.
constexpr size_t kNever = SIZE_MAX;

class BlockAllocator {
 public:
  BlockAllocator(MachineFunction& function, const std::vector<bool>& crosses_blocks, MachineBlock& block)
      : function_(function),
        crosses_blocks_(crosses_blocks),
        input_(std::exchange(block.instructions, {})),
        output_(block.instructions),
        span_(function.simd_width > 16 ? 2 : 1),
        type_(span_ == 2 ? gen::Type::UD : gen::Type::UW) {}

  void run() {
    for (size_t i = input_.size(); i-- > 0;) {
      const MachineInstruction& instruction = input_[i];
      if (instruction.flag_vreg != kNoVreg) uses_[instruction.flag_vreg].push_back(i);
      for (const Vreg vreg : instruction.src_vregs) {
        if (is_bool(vreg)) uses_[vreg].push_back(i);
      }
    }
    output_.reserve(input_.size());
    for (position_ = 0; position_ < input_.size(); ++position_) {
      if (gen::format_of(input_[position_]) == gen::InstructionFormat::Branch) store_for_other_blocks();
      assign(std::move(input_[position_]));
    }
    store_for_other_blocks();
  }

 private:
  struct Flag {
    Vreg vreg = kNoVreg;
    bool is_stored = false;
  };

  bool is_bool(Vreg vreg) const { return vreg != kNoVreg && function_.vregs[vreg].is_bool; }

  // The first use at `from` or later.
  size_t next_use(Vreg vreg, size_t from) {
    const std::vector<size_t>& uses = uses_[vreg];
    const auto use = std::lower_bound(uses.rbegin(), uses.rend(), from);
    return use == uses.rend() ? kNever : *use;
  }

  bool is_needed(Vreg vreg, size_t from) {
    return vreg != kNoVreg && (crosses_blocks_[vreg] || next_use(vreg, from) != kNever);
  }

  Flag* find(Vreg vreg) {
    Flag* flag = std::ranges::find(flags_, vreg, &Flag::vreg);
    return vreg == kNoVreg || flag == std::end(flags_) ? nullptr : flag;
  }

  gen::Operand operand(const Flag& flag) const { return gen::flag_register(&flag - flags_, type_); }

  // Moves between a flag and its bool's virtual register.
  void transfer(Flag& flag, bool is_store) {
    const Reg home = Reg::scalar(flag.vreg, type_);
    MachineBuilder(function_, output_).scalar().move(home, home);
    MachineInstruction& move = output_.back();
    (is_store ? move.src[0] : move.dst) = operand(flag);
    (is_store ? move.src_vregs[0] : move.dst_vreg) = kNoVreg;
    flag.is_stored = true;
  }

  void store_for_other_blocks() {
    for (Flag& flag : flags_) {
      if (flag.vreg != kNoVreg && !flag.is_stored && crosses_blocks_[flag.vreg]) transfer(flag, true);
    }
  }

  // Takes the flag that is needed last, of those that the instruction at `from` and later ones need.
  Flag& take(Vreg vreg, size_t from) {
    Flag* best = nullptr;
    size_t latest = 0;
    for (unsigned i = 0; i < kFlagCount; i += span_) {
      // Going round the flags keeps one comparison from waiting for the readers of the one before.
      Flag& flag = flags_[(last_taken_ + span_ + i) % kFlagCount];
      const size_t use =
          !is_needed(flag.vreg, from) ? kNever : std::min(next_use(flag.vreg, from), kNever - 1);
      if (best && use <= latest) continue;
      best = &flag;
      latest = use;
    }
    if (is_needed(best->vreg, from) && !best->is_stored) transfer(*best, true);
    last_taken_ = best - flags_;
    return *best = {vreg, false};
  }

  void assign(MachineInstruction instruction) {
    if (instruction.flag_vreg != kNoVreg) {
      assign_predicate_or_condition(instruction);
    } else if (is_bool(instruction.dst_vreg) ||
               std::ranges::any_of(instruction.src_vregs, [&](Vreg vreg) { return is_bool(vreg); })) {
      if (!assign_logic(instruction)) return;
    }
    output_.push_back(std::move(instruction));
  }

  void assign_predicate_or_condition(MachineInstruction& instruction) {
    const Vreg vreg = std::exchange(instruction.flag_vreg, kNoVreg);
    Flag* flag = find(vreg);
    if (!flag) {
      flag = &take(vreg, position_);
      if (instruction.predicate != gen::Predicate::None) transfer(*flag, false);
    }
    if (instruction.condition != gen::Condition::None) flag->is_stored = false;
    instruction.flag = flag - flags_;
  }

  // An instruction that has bools as operands. Returns false if it has become needless.
  bool assign_logic(MachineInstruction& instruction) {
    const Vreg result = instruction.dst_vreg;
    Flag* first = find(instruction.src_vregs[0]);
    Flag* second = find(instruction.src_vregs[1]);
    if (instruction.opcode == Opcode::Mov && first && !is_needed(first->vreg, position_ + 1)) {
      *first = {result, false};
      return false;
    }

    // Only the first source can be a flag.
    if (second && !second->is_stored && (!first || first->is_stored)) {
      std::swap(instruction.src[0], instruction.src[1]);
      std::swap(instruction.src_vregs[0], instruction.src_vregs[1]);
      std::swap(first, second);
    }
    if (second && !second->is_stored) transfer(*second, true);
    if (first && !first->is_stored) {
      const bool is_inverted = instruction.src[0].negate;
      instruction.src[0] = operand(*first);
      instruction.src[0].negate = is_inverted;
      instruction.src_vregs[0] = kNoVreg;
    }

    const size_t use = is_bool(result) ? next_use(result, position_ + 1) : kNever;
    if (use != kNever && (input_[use].flag_vreg == result || input_[use].opcode == Opcode::Mov)) {
      instruction.dst = operand(take(result, position_ + 1));
      instruction.dst_vreg = kNoVreg;
    }
    return true;
  }

  MachineFunction& function_;
  const std::vector<bool>& crosses_blocks_;
  std::vector<MachineInstruction> input_;
  std::vector<MachineInstruction>& output_;
  unsigned span_;  // How many flags a bool takes.
  gen::Type type_;
  std::map<Vreg, std::vector<size_t>> uses_;  // Last first.
  Flag flags_[kFlagCount];
  size_t position_ = 0;
  size_t last_taken_ = kFlagCount - span_;
};

}  // namespace

void allocate_flags(MachineFunction& function) {
  std::vector<BlockId> first_block(function.vregs.size(), kNoBlock);
  std::vector<bool> crosses_blocks(function.vregs.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const MachineInstruction& instruction : function.blocks[id].instructions) {
      for (const Vreg vreg : {instruction.flag_vreg, instruction.dst_vreg, instruction.src_vregs[0],
                              instruction.src_vregs[1]}) {
        if (vreg == kNoVreg) continue;
        first_block[vreg] = std::min(first_block[vreg], id);
        if (first_block[vreg] != id) crosses_blocks[vreg] = true;
      }
    }
  }
  for (MachineBlock& block : function.blocks) BlockAllocator(function, crosses_blocks, block).run();
}

}  // namespace cruller::codegen
