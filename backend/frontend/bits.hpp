// Integers of any width, on the four widths of Cruller IR.
#pragma once

#include <span>

#include "backend/ir/builder.hpp"

namespace cruller::frontend {

// The type that holds an integer of 1 to 64 bits. Its spare bits are always zero.
constexpr ir::Type container(unsigned bits) {
  using enum ir::Type;
  return bits == 1 ? Bool : bits <= 8 ? I8 : bits <= 16 ? I16 : bits <= 32 ? I32 : I64;
}

// Brings an integer of `bits` bits to a type, cutting it or extending it.
ir::Value extend(const ir::Builder& builder, ir::Value value, unsigned bits, ir::Type type, bool is_signed);

// Keeps the low `bits` bits, in their container.
ir::Value truncate(const ir::Builder& builder, ir::Value value, unsigned bits);

// One stretch of a string of bits.
struct Piece {
  ir::Value value;
  unsigned bits = 0;
};

// Cuts an integer out of a string of bits, lowest piece first. Beyond both ends are zeros.
ir::Value bits_at(const ir::Builder& builder, std::span<const Piece> pieces, int64_t offset, unsigned bits);

}  // namespace cruller::frontend
