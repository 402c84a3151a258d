#pragma once

#include "backend/codegen/machine.hpp"

namespace cruller::codegen {

// The instructions of an allocated function, as gen::assemble takes them.
std::vector<gen::Instruction> emit(const MachineFunction& function);

}  // namespace cruller::codegen
