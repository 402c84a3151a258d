#pragma once

#include "backend/ir/ir.hpp"

namespace cruller::ir {

// Gives each loop that can be entered at several blocks one new header, as Function requires.
void make_reducible(Function& function);

}  // namespace cruller::ir
