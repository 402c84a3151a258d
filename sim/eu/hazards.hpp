// Checks that need a thread's history: what one generation or another demands before an instruction runs.
#pragma once

#include <vector>

#include "sim/eu/program.hpp"

namespace cruller::sim::eu {

// Appends the operations that make them.
void lower_hazard_checks(const Step& step, const Translation& translation, std::vector<Op>& ops);

}  // namespace cruller::sim::eu
