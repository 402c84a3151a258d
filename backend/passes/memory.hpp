// Which memory instructions may change places.
#pragma once

#include "backend/ir/ir.hpp"

namespace cruller::passes {

// A bit for each kind of memory that the instruction's place in the code matters to. Any two buffers may be
// the same one, and an image may be made from a buffer.
inline unsigned memory_kinds(const ir::Instruction& instruction) {
  constexpr unsigned kGlobal = 1;
  constexpr unsigned kLocal = 2;
  constexpr unsigned kPrivate = 4;
  if (!ir::has(instruction.op, ir::kReads | ir::kWrites) || instruction.is_invariant) return 0;
  if (instruction.op == ir::Op::Fence || instruction.op == ir::Op::Barrier) return kGlobal | kLocal;
  switch (instruction.space) {
    case ir::Space::Local: return kLocal;
    case ir::Space::Private:
    case ir::Space::Scratch: return kPrivate;
    default: return kGlobal;
  }
}

inline bool acts_as_write(const ir::Instruction& instruction) {
  return ir::has(instruction.op, ir::kWrites) || instruction.is_volatile;
}

inline bool must_keep_order(const ir::Instruction& a, const ir::Instruction& b) {
  return (memory_kinds(a) & memory_kinds(b)) != 0 && (acts_as_write(a) || acts_as_write(b));
}

}  // namespace cruller::passes
