// Translates an instruction into operations: vector ones where it can, else one that works lane by lane.
#pragma once

#include <vector>

#include "sim/eu/program.hpp"

namespace cruller::sim::eu {

// What comes before the instruction, the instruction itself, and what comes after it.
void lower_entry(const Step& step, const Translation& translation, std::vector<Op>& ops);
void lower(const Step& step, const Translation& translation, std::vector<Op>& ops);
void lower_exit(const Step& step, const Translation& translation, std::vector<Op>& ops);

}  // namespace cruller::sim::eu
