// Instructions to bytes and back.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "gen/isa/instruction.hpp"

namespace cruller::gen {

constexpr unsigned kNativeBytes = 16;
constexpr unsigned kCompactBytes = 8;

using NativeInstruction = std::array<uint64_t, 2>;

// A value that no field can hold, or bits that are no instruction.
class EncodingError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The one such error that a valid program can cause.
class BranchTooFar : public EncodingError {
 public:
  using EncodingError::EncodingError;
};

NativeInstruction encode(const Traits& traits, const Instruction& instruction);

// The 8-byte form, if there is one. Branches are left alone, since their distances depend on the outcome.
std::optional<uint64_t> compact(Generation generation, const NativeInstruction& native);
NativeInstruction expand(Generation generation, uint64_t compacted);

struct DecodedInstruction {
  Instruction instruction;
  unsigned size = kNativeBytes;
};
// Decodes the instruction at the start of `code`.
DecodedInstruction decode(const Traits& traits, std::span<const uint8_t> code);

// Lays out and encodes a kernel, with a nop wherever the hardware needs one.
// Here `jip` and `uip` hold the index of the target in `instructions`.
std::vector<uint8_t> assemble(const Traits& traits, std::span<const Instruction> instructions,
                              bool use_compaction = true);

}  // namespace cruller::gen
