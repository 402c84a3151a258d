// Intel's assembler, iga64, as an outside witness of the encoding. For tests.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace cruller::gen::iga {

// These throw std::runtime_error, with iga64's words, if it fails.
std::vector<uint8_t> assemble(const std::string& text);
std::string disassemble(std::span<const uint8_t> code);

// The instructions of a listing, without labels, comments and extra spaces.
std::vector<std::string> instruction_lines(const std::string& listing);

// A line for each instruction that iga64 reads otherwise than our disassembler, or that breaks a rule.
std::vector<std::string> check(std::span<const uint8_t> code, bool with_advisory = true);

}  // namespace cruller::gen::iga
