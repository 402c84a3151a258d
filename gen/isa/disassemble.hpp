// Instructions as text, in the syntax of Intel's assembler, iga64.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "gen/isa/instruction.hpp"

namespace cruller::gen {

std::string_view name_of(Predicate predicate);  // empty, or such as ".any16h"
std::string_view name_of(Condition condition);
std::string_view name_of(MathFunction function);

// One line, for an instruction that is decoded or has been through hardware_form(). A branch target is named
// L and its address, so the instruction's own is needed.
std::string to_string(const Traits& traits, const Instruction& instruction, uint32_t address = 0,
                      bool compacted = false);

// A whole kernel with its labels, and each message explained in a comment. Throws EncodingError.
std::string disassemble(const Traits& traits, std::span<const uint8_t> code);

}  // namespace cruller::gen
