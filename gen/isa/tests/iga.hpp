// Intel's assembler, iga64, as an outside witness of the encoding. For tests.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gen/isa/instruction.hpp"

namespace cruller::gen::iga {

// It does not know Ivy Bridge.
bool knows(const Traits& traits);

// It leaves out the source modifiers of Haswell's math, which the manual lists and Mesa uses.
Instruction as_shown(const Traits& traits, Instruction instruction);

// These throw std::runtime_error, with iga64's words, if it fails.
std::vector<uint8_t> assemble(const Traits& traits, const std::string& text);
std::string disassemble(const Traits& traits, std::span<const uint8_t> code);

// The instructions of a listing, without labels, comments and extra spaces.
std::vector<std::string> instruction_lines(const std::string& listing);

// A line for each instruction that iga64 reads otherwise than our disassembler, or that breaks a rule.
std::vector<std::string> check(const Traits& traits, std::span<const uint8_t> code);

}  // namespace cruller::gen::iga
