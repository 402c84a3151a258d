#pragma once

#include <string>

#include "backend/ir/ir.hpp"

namespace cruller::ir {

// The first broken rule of the IR, in words, or nothing.
std::string validate(const Function& function);

}  // namespace cruller::ir
