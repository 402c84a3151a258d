// Translates an instruction into operations: vector ones where it can, else one that works lane by lane.
#pragma once

#include <vector>

#include "sim/eu/program.hpp"

namespace cruller::sim::eu {

class OpBuilder;

// What comes before the instruction, the instruction itself, and what comes after it.
void lower_entry(const Step& step, const Translation& translation, std::vector<Op>& ops);
void lower(const Step& step, const Translation& translation, std::vector<Op>& ops);
void lower_exit(const Step& step, const Translation& translation, std::vector<Op>& ops);

// Fails the builder if the vector units cannot give the exact result.
void lower_arithmetic(const Step& step, const gen::Traits& traits, OpBuilder& builder);

}  // namespace cruller::sim::eu
