#pragma once

#include "backend/codegen/machine.hpp"

namespace cruller::codegen {

// Gives every predicate and condition a flag register. Within a block the flags are a cache of the bools'
// virtual registers, which are written only for a bool that is evicted or that another block reads.
void allocate_flags(MachineFunction& function);

}  // namespace cruller::codegen
