#pragma once

#include "backend/codegen/coalesce.hpp"

namespace cruller::codegen {

// By time.
std::vector<unsigned> live_bytes(const MachineFunction& function, const Cells& cells);

// A copy of `function` in which enough cells live in scratch memory that at most `register_limit` registers
// are live, wherever that can be had.
MachineFunction spill(const MachineFunction& function, const Cells& cells, unsigned register_limit);

}  // namespace cruller::codegen
