#pragma once

#include <optional>

#include "backend/ir/ir.hpp"

namespace cruller::passes {

// The result of an integer instruction whose operands are all constants. Float arithmetic is not folded:
// LLVM has done that already.
std::optional<ir::Value> fold(const ir::Instruction& instruction);

// The condition that holds for (b, a) when `condition` holds for (a, b).
ir::Condition mirrored(ir::Condition condition);

}  // namespace cruller::passes
