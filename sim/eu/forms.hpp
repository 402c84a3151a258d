// Names for the kinds of instruction and message that ran, so that one driver's can be compared with
// another's.
#pragma once

#include <set>
#include <string>

#include "gen/isa/message.hpp"

namespace cruller::sim::eu {

// An instruction has several forms, one for each part of its encoding that could be misread by itself: the
// opcode with its types, each operand's shape, and each control.
void add_forms(const gen::Instruction& instruction, std::set<std::string>& forms);

std::string form_of(const gen::Message& message);

}  // namespace cruller::sim::eu
