// Reading and writing any operand, lane by lane, and working out which lanes an instruction enables.
#pragma once

#include "sim/eu/program.hpp"

namespace cruller::sim::eu {

// For something that silicon does and the model does not.
inline constexpr Rule kNotModelled{"not-modelled", "docs/virtual-gpu.md"};

// Where a directly addressed operand starts in a Thread. An accumulator's elements are 8 bytes apart.
unsigned offset_in_thread(const gen::Operand& operand);

// The bits of one element. `which` is a source's index.
uint64_t read_element(Thread& thread, const Step& step, unsigned which, unsigned lane);
void write_element(Thread& thread, const Step& step, unsigned lane, uint64_t bits);

// The accumulator element that a lane of an instruction uses without naming it.
int64_t& implicit_accumulator(Thread& thread, const gen::Instruction& instruction, unsigned lane);

// Of the instruction's lane 0 among the 64 flag bits.
constexpr unsigned flag_shift_of(const gen::Instruction& instruction) {
  return instruction.flag / 2 * 32 + (instruction.flag % 2 * 16 + instruction.channel_offset) % 32;
}

// These count from the instruction's first lane.
uint32_t predicate_lanes(Thread& thread, const gen::Instruction& instruction);
uint32_t unpredicated_lanes(const Thread& thread, const gen::Instruction& instruction);

}  // namespace cruller::sim::eu
