// The IR as text: `parse(print(f))` gives `f` again, but for its signature's arguments and attributes.
#pragma once

#include <string>
#include <string_view>

#include "backend/ir/ir.hpp"

namespace cruller::ir {

std::string print(const Instruction& instruction);
std::string print(const Function& function);

// Throws CompileError, with the line, on text that is not IR. The result still needs validating.
Function parse(std::string_view text);

}  // namespace cruller::ir
