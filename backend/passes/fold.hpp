#pragma once

#include <bit>
#include <optional>

#include "backend/ir/ir.hpp"

namespace cruller::passes {

// The result of an instruction whose operands are all constants, if the host is sure to agree with the GPU.
std::optional<ir::Value> fold(const ir::Instruction& instruction);

// The bits of what a reduction or a scan gives for no lanes.
uint64_t identity(ir::Operation operation, ir::Type type);

// The number that an f32 constant stands for.
inline float as_float(ir::Value constant) {
  return std::bit_cast<float>(static_cast<uint32_t>(constant.bits()));
}

}  // namespace cruller::passes
