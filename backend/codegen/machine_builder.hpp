// Builds machine instructions on whole SIMD values, and splits them to the sizes that the hardware takes.
#pragma once

#include <span>

#include "backend/codegen/machine.hpp"
#include "gen/isa/message.hpp"

namespace cruller::codegen {

// A view of a value. A varying one lies in consecutive virtual registers of `part_lanes` lanes each.
struct Reg {
  enum class Kind : uint8_t { Null, Virtual, Immediate, Accumulator };

  Kind kind = Kind::Null;
  gen::Type type = gen::Type::UD;
  uint8_t part_lanes = 32;
  uint8_t offset = 0;    // In bytes.
  uint8_t stride = 0;    // In bytes, from lane to lane.
  bool repeats = false;  // One part stands for all.
  bool negate = false;
  bool absolute = false;
  Vreg vreg = kNoVreg;
  uint64_t bits = 0;

  static Reg null(gen::Type type) { return {.type = type}; }
  static Reg immediate(gen::Type type, uint64_t bits) {
    return {.kind = Kind::Immediate, .type = type, .bits = bits};
  }
  static Reg scalar(Vreg vreg, gen::Type type, unsigned offset = 0) {
    return {.kind = Kind::Virtual, .type = type, .offset = static_cast<uint8_t>(offset), .vreg = vreg};
  }

  unsigned size() const { return gen::size_of(type); }
  bool is_null() const { return kind == Kind::Null; }
  bool is_immediate() const { return kind == Kind::Immediate; }
  bool is_scalar() const { return stride == 0; }
  bool has_modifier() const { return negate || absolute; }

  // Piece `index` of each element, as `new_type`.
  Reg as(gen::Type new_type, unsigned index = 0) const;
  // The elements from `lane` on, every `step`th of them; a step of 0 gives that one as a scalar. It reaches
  // to the end of that lane's part.
  Reg from_lane(unsigned lane, unsigned step = 1) const;
  Reg operator-() const;
};

// An operand spans at most two registers.
inline constexpr unsigned kMaxOperandBytes = 2 * gen::kRegisterBytes;

inline Reg ud(uint32_t bits) { return Reg::immediate(gen::Type::UD, bits); }
inline Reg uw(uint16_t bits) { return Reg::immediate(gen::Type::UW, bits); }

gen::Type integer_type(unsigned bytes, bool is_signed);

// What an instruction does besides its opcode.
struct Controls {
  Reg predicate;  // A bool; negated, it is inverted.
  gen::Condition condition = gen::Condition::None;
  Reg flag;  // The bool that the condition sets.
  bool saturate = false;
  gen::MathFunction function = gen::MathFunction::None;
};

class MachineBuilder {
 public:
  MachineBuilder(MachineFunction& function, std::vector<MachineInstruction>& out)
      : function_(&function), out_(&out), lanes_(function.simd_width) {}

  // A copy that works on `lanes` lanes whatever the execution mask says.
  MachineBuilder unmasked(unsigned lanes) const;
  MachineBuilder scalar() const { return unmasked(1); }

  const gen::Traits& traits() const { return *function_->traits; }
  unsigned lanes() const { return lanes_; }
  bool is_scalar() const { return lanes_ == 1; }

  // A new value with one element for each lane, in slots of at least `slot_bytes`.
  Reg temporary(gen::Type type, unsigned slot_bytes = 0, unsigned max_part_lanes = 16) const;
  Reg new_bool() const;
  // A new scalar at the start of registers of its own.
  Reg whole_registers(gen::Type type, unsigned count = 1) const;

  void emit(gen::Opcode opcode, Reg dst, std::initializer_list<Reg> sources,
            const Controls& controls = {}) const;
  void move(Reg dst, Reg source) const { emit(gen::Opcode::Mov, dst, {source}); }
  Reg compute(gen::Opcode opcode, gen::Type type, std::initializer_list<Reg> sources,
              const Controls& controls = {}) const;
  Reg copy(Reg source) const { return compute(gen::Opcode::Mov, source.type, {source}); }
  void define(Reg dst) const;

  // The high half of the product of two dwords.
  Reg multiply_high(Reg a, Reg b) const;

  // Each lane of `dst` takes the lane of `table` whose index is in `lane`.
  void gather(Reg dst, Reg table, Reg lane) const;

  // The registers of a message's payload or response for one value; see `send`.
  Reg message_value(gen::Type type, unsigned message_lanes) const;

  // Sends the message once for each `message.simd` lanes. The values must be whole and new: made by
  // `message_value`, or by `whole_registers` for a scalar builder.
  void send(gen::Message message, std::span<const Reg> address, std::span<const Reg> data,
            std::span<const Reg> response) const;

  // An instruction that the caller completes.
  MachineInstruction& append(gen::Opcode opcode) const;

 private:
  // The lanes from `first` on of an instruction that is legal as it stands. The operands start at that lane.
  MachineInstruction& emit_part(gen::Opcode opcode, Reg dst, std::span<const Reg> sources,
                                const Controls& controls, unsigned first, unsigned lanes) const;

  // legalize.cpp
  bool emit_substitute(gen::Opcode opcode, Reg dst, std::span<const Reg> sources) const;
  void multiply_by_halves(Reg dst, Reg a, Reg b) const;
  Reg legal_source(gen::Opcode opcode, Reg source, size_t position, size_t source_count) const;
  Reg aligned_with(Reg dst, Reg source, unsigned lanes) const;
  unsigned split_size(gen::Opcode opcode, Reg dst, std::span<const Reg> sources,
                      const Controls& controls) const;

  MachineFunction* function_;
  std::vector<MachineInstruction>* out_;
  unsigned lanes_;
  bool is_unmasked_ = false;
};

}  // namespace cruller::codegen
