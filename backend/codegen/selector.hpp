// Instruction selection. Its parts are in select*.cpp.
#pragma once

#include <map>

#include "backend/codegen/machine_builder.hpp"
#include "backend/passes/divergence.hpp"
#include "backend/passes/facts.hpp"

namespace cruller::codegen {

// Also lays out the payload, in `kernel`.
MachineFunction select_instructions(const ir::Function& function, const gen::Traits& traits, Kernel& kernel);

// Ivy Bridge's scratch space ends at 12 KiB, so it is left to spills. Private memory then lies in a buffer
// that the thread's id indexes, as in Beignet (gen_context.cpp, emitStackPointer).
inline bool uses_stack(const gen::Traits& traits) { return traits.scratch_size_is_linear; }

class Selector {
 public:
  Selector(const ir::Function& function, const gen::Traits& traits, Kernel& kernel);
  MachineFunction run();

 private:
  struct ValueInfo {
    Reg reg;
    Reg narrow;  // What the value is an extension of, for instructions that can read that instead.
    const ir::Instruction* definition = nullptr;
    unsigned uses = 0;
    bool is_used_elsewhere = false;  // Than in its block.
    bool is_stored = false;
    bool needs_every_bit = false;  // A uniform bool that varying instructions read.
    bool is_folded = false;        // Its only user emits it.
  };

  // select.cpp
  void survey_values();
  void set_up_thread();
  void select(const ir::Instruction& instruction);
  ValueInfo& info(ir::Value value) { return values_[value.id()]; }
  MachineBuilder all_lanes() { return {machine_, machine_.blocks[block_].instructions}; }
  MachineBuilder builder_for(ir::Value result) {
    return divergence_.is_varying(result) ? all_lanes() : all_lanes().scalar();
  }
  void bind(ir::Value result, Reg reg) { info(result).reg = reg; }
  Reg view(ir::Value value);   // May have a float's source modifiers.
  Reg plain(ir::Value value);  // Has none.
  Reg integer(ir::Value value, bool is_signed);
  Reg narrow_form(ir::Value value) { return value.is_result() ? info(value).narrow : Reg{}; }  // Or null.
  Reg header(unsigned dword) const { return Reg::scalar(machine_.header, gen::Type::UD, 4 * dword); }

  // select_payload.cpp
  uint32_t stack_bytes() const;
  void lay_out_payload();
  Reg preloaded(unsigned address, unsigned bytes, gen::Type type);
  void select_input(const ir::Instruction& instruction);

  // select_control.cpp
  bool has_goto() const { return gen::has_opcode(traits_.generation, gen::Opcode::Goto); }
  void begin_block();
  void end_block(const ir::Instruction& terminator);
  void settle_scalars();
  Reg phi_carrier(ir::Value phi);
  void go_to(BlockId target, Reg condition);

  void end_thread();

  // select_guards.cpp
  void begin_guarded_block();
  bool end_guarded_block(const ir::Instruction& terminator);
  void test_resume_block();

  // select_arithmetic.cpp
  Reg arithmetic(const ir::Instruction& instruction);
  Reg aligned_field(const ir::Instruction& instruction);
  Reg commutative(const MachineBuilder& builder, gen::Opcode opcode, Reg a, Reg b,
                  const Controls& controls = {});
  Reg add(const MachineBuilder& builder, ir::Value a, ir::Value b, bool subtract);
  Reg multiply(const MachineBuilder& builder, const ir::Instruction& instruction);
  Reg fma_operand(const MachineBuilder& builder, ir::Value value);
  Reg as_word(ir::Value value);
  Reg shift(const MachineBuilder& builder, const ir::Instruction& instruction);
  Reg rotation(const MachineBuilder& builder, ir::Value a, ir::Value b);
  Reg convert(const MachineBuilder& builder, const ir::Instruction& instruction);
  Reg piece(const MachineBuilder& builder, const ir::Instruction& instruction);

  // select_bools.cpp
  bool reads_every_bit(const ir::Instruction& user, BlockId block);
  void survey_bools();
  Reg predicate(ir::Value value);
  Reg boolean(const ir::Instruction& instruction);
  Reg compared(const ir::Instruction& comparison, size_t operand);
  void compare(const ir::Instruction& comparison, ir::Value result, Reg flag, Reg predicate);
  Reg ballot(ir::Value condition);
  Reg comparison_mask(const ir::Instruction& select);

  // select_memory.cpp
  gen::Message message_to(const ir::Instruction& instruction, gen::MessageKind kind, unsigned lanes) const;
  Reg payload(const MachineBuilder& builder, Reg value, unsigned message_lanes);
  Reg payload(const MachineBuilder& builder, ir::Value value, unsigned message_lanes);
  void access(const ir::Instruction& instruction);
  size_t load_block(const ir::Instruction& load, size_t first, Reg address);
  void atomic(const ir::Instruction& instruction);
  void fence(uint32_t mask);
  void barrier();

  // select_images.cpp
  void image(const ir::Instruction& instruction);
  void image_block(const ir::Instruction& instruction);

  // select_lanes.cpp
  Reg lane_ids(unsigned count);
  Reg shuffle(const ir::Instruction& instruction);
  Reg collective(const ir::Instruction& instruction);

  const ir::Function& function_;
  const gen::Traits& traits_;
  Kernel& kernel_;
  passes::Divergence divergence_;
  passes::Facts facts_;
  MachineFunction machine_;
  BlockId block_ = 0;
  bool leaves_flag_unread_ = false;
  bool uses_slm_ = false;
  bool is_slm_fenced_ = false;  // Since its last access, and in this block.
  std::vector<ValueInfo> values_;
  std::map<ir::ValueId, Reg> phi_carriers_;
  std::array<Reg, 4> thread_inputs_;                           // By ThreadInputKind.
  std::map<std::pair<bool, uint64_t>, Reg> repeated_doubles_;  // Of this block: constants, and results by id.
};

gen::Type machine_type(ir::Type type, bool is_signed = true);

}  // namespace cruller::codegen
