// The manuals' restrictions on a single instruction. The compiler and the virtual GPU both enforce them.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "gen/isa/instruction.hpp"

namespace cruller::gen {

struct InstructionRule {
  std::string_view name;
  std::string_view text;
  std::string_view source;
  bool (*broken_by)(const Instruction&);
  bool advisory = false;                     // a driver that works on silicon breaks it
  bool (*applies)(const Traits&) = nullptr;  // if not everywhere
};

// The general rules, then those of some generations.
std::array<std::span<const InstructionRule>, 2> instruction_rules();

// Arithmetic that writes two registers may not follow pow or fdiv. assemble() puts a nop between them.
constexpr std::string_view kMathHazardSource =
    "Mesa, src/intel/compiler/brw/brw_to_binary.cpp, quoting the BDW PRM";
bool is_math_hazard(const Traits& traits, const Instruction& first, const Instruction& second);

// The first rule that an instruction breaks, or null. It is decoded, or has been through hardware_form().
const InstructionRule* find_broken_rule(const Traits& traits, const Instruction& instruction,
                                        bool with_advisory = true);

}  // namespace cruller::gen
