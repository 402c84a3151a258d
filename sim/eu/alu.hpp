// What each arithmetic instruction means, lane by lane. The vector operations must agree with this.
#pragma once

#include "sim/eu/program.hpp"

namespace cruller::sim::eu {

// Carries out the whole of op->step, and skips the other operations that it was translated into.
const Op* run_lane_by_lane(Thread& thread, const Op* op);

// The denormal bits of cr0 for the instruction's float types; 0 if no mode of cr0 can change its result.
uint32_t denormal_modes_of(const gen::Instruction& instruction);

// Before Gen8 the negate modifier of a logic instruction is arithmetic.
bool negation_inverts(const Step& step);
// Before Gen8 mul reads one word of its second source.
bool reads_low_word(const Step& step, unsigned source);

// A mov or predicated sel that only copies bits.
bool copies_bits(const gen::Instruction& instruction);

}  // namespace cruller::sim::eu
