// A kernel as Gen instructions on virtual registers.
//
// A virtual register is written in one block, perhaps piece by piece, before anything reads it. Only one that
// carries a phi is written in several: at the end of each predecessor of the block that reads it.
#pragma once

#include <array>
#include <vector>

#include "backend/ir/cfg.hpp"
#include "gen/isa/instruction.hpp"

namespace cruller::codegen {

using ir::BlockId;
using ir::kNoBlock;
using Vreg = uint32_t;
inline constexpr Vreg kNoVreg = ~Vreg{0};

// Never allocated. The last message must come from the top of the file; until then, a GPU without `goto`
// keeps here the block at which each lane goes on.
inline constexpr unsigned kReservedRegister = gen::kRegisterCount - 1;

// A scalar of 4 or 8 bytes, one register, or an aligned pair.
struct Shape {
  uint8_t bytes = 4;
  // Not 0 if each lane has this many bytes to itself, and writes them under the execution mask. Two such
  // values can then share registers as long as no one lane needs both.
  uint8_t lane_bytes = 0;
  uint8_t first_lane = 0;
  uint8_t lanes = 0;

  bool is_scalar() const { return bytes < gen::kRegisterBytes; }
  unsigned registers() const { return (bytes + gen::kRegisterBytes - 1) / gen::kRegisterBytes; }
  bool operator==(const Shape&) const = default;
};

struct VirtualRegister {
  static constexpr uint16_t kAnywhere = 0xFFFF;

  Shape shape;
  bool is_bool = false;  // A bit for each lane. It lives in a flag register when it can.
  bool is_phi = false;
  // In bytes from r0: the payload's from the start, the others' once allocated.
  uint16_t address = kAnywhere;
};

enum class Pseudo : uint8_t {
  None,
  Define,       // Emits nothing: `dst` comes with the thread, or its value does not matter.
  Gather,       // `dst` is read from the registers of `address`, at the byte offsets in the first source.
  AfterSpills,  // The immediate becomes the size of the spill area.
};

// An operand that has a virtual register counts its `reg` and `offset` from that register's start. A branch
// names its targets by block, but for an `if`, which ends at the next `endif`.
struct MachineInstruction : gen::Instruction {
  Pseudo pseudo = Pseudo::None;
  Vreg dst_vreg = kNoVreg;
  std::array<Vreg, 3> src_vregs = {kNoVreg, kNoVreg, kNoVreg};
  Vreg flag_vreg = kNoVreg;  // Until the flags are allocated.
  // Each is a run of registers that must lie together.
  std::vector<Vreg> address;
  std::vector<Vreg> data;
  std::vector<Vreg> response;

  bool writes_flag() const { return flag_vreg != kNoVreg && condition != gen::Condition::None; }
};

// These call `visit(vreg, is_in_run)`, with a reference if the instruction is not const.
void for_each_read(auto& instruction, auto visit) {
  for (auto& vreg : instruction.src_vregs) {
    if (vreg != kNoVreg) visit(vreg, false);
  }
  for (auto& vreg : instruction.address) visit(vreg, true);
  for (auto& vreg : instruction.data) visit(vreg, true);
}
void for_each_write(auto& instruction, auto visit) {
  if (instruction.dst_vreg != kNoVreg) visit(instruction.dst_vreg, false);
  for (auto& vreg : instruction.response) visit(vreg, true);
}

struct MachineBlock {
  std::vector<MachineInstruction> instructions;
  ir::SmallVector<BlockId, 2> predecessors;
  BlockId parked_since = kNoBlock;  // As in passes::Divergence.
  bool has_parked_lanes = false;
  unsigned loop_depth = 0;
};

struct MachineFunction {
  const gen::Traits* traits = nullptr;
  unsigned simd_width = 0;
  std::vector<MachineBlock> blocks;
  std::vector<VirtualRegister> vregs;
  Vreg header = kNoVreg;  // r0.
  unsigned spill_bytes = 0;
  unsigned spills = 0;
  unsigned fills = 0;
  unsigned peak_registers = 0;

  Vreg add(const VirtualRegister& vreg) {
    vregs.push_back(vreg);
    return static_cast<Vreg>(vregs.size() - 1);
  }

  // Whether the instruction only makes one whole virtual register equal to another of its shape.
  bool is_copy(const MachineInstruction& instruction) const;
};

// Drops the arithmetic whose result nothing reads: selection leaves it behind when it folds an operand.
void remove_unread_writes(MachineFunction& function);

}  // namespace cruller::codegen
