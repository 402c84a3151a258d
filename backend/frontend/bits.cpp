#include "backend/frontend/bits.hpp"

#include <algorithm>

namespace cruller::frontend {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

bool is_native(unsigned bits) { return bits > 1 && bit_width(container(bits)) == bits; }

}  // namespace

Value extend(const ir::Builder& builder, Value value, unsigned bits, Type type, bool is_signed) {
  if (!is_signed || bits == bit_width(value.type()) || bits >= bit_width(type)) {
    if (value.is_constant()) return Value::constant(type, is_signed ? value.signed_bits() : value.bits());
    return builder.resize(value, type, is_signed);
  }
  const unsigned spare = bit_width(type) - bits;
  return builder.binary(Op::AShr, builder.binary(Op::Shl, builder.resize(value, type), spare), spare);
}

Value truncate(const ir::Builder& builder, Value value, unsigned bits) {
  if (value.type() == Type::Bool) return builder.resize(value, container(bits));
  if (bits == 1) {
    return builder.compare(ir::Condition::Ne, builder.binary(Op::And, value, 1),
                           Value::constant(value.type(), 0));
  }
  value = builder.resize(value, container(bits));
  return is_native(bits) ? value : builder.binary(Op::And, value, (uint64_t{1} << bits) - 1);
}

Value bits_at(const ir::Builder& builder, std::span<const Piece> pieces, int64_t offset, unsigned bits) {
  while (!pieces.empty() && offset >= pieces.front().bits) {
    offset -= pieces.front().bits;
    pieces = pieces.subspan(1);
  }
  if (pieces.empty() || offset + bits <= 0) return Value::constant(container(bits), 0);

  const Piece& first = pieces.front();
  if (offset == 0 && first.bits == bits) return first.value;
  if (offset >= 0 && is_native(bits) && is_native(first.bits)) {
    if (bits < first.bits && offset % bits == 0)
      return builder.extract(first.value, container(bits), offset / bits);
    const size_t count = bits / first.bits;
    if (offset == 0 && count > 1 && count <= pieces.size() &&
        std::ranges::all_of(pieces.first(count),
                            [&](const Piece& piece) { return piece.bits == first.bits; })) {
      ir::SmallVector<Value, 8> values;
      for (const Piece& piece : pieces.first(count)) values.push_back(piece.value);
      return builder.append(Op::Pack, container(bits), 1, {values.data(), count}).result();
    }
  }

  const Type type = container(std::max(bits, 8U));
  Value result = Value::constant(type, 0);
  int64_t position = -offset;
  for (const Piece& piece : pieces) {
    if (position >= bits) break;
    Value value = position < 0 ? builder.binary(Op::LShr, piece.value, -position) : piece.value;
    value = builder.resize(value, type);
    if (position > 0) value = builder.binary(Op::Shl, value, position);
    result = result.is_constant(0) ? value : builder.binary(Op::Or, result, value);
    position += piece.bits;
  }
  return truncate(builder, result, bits);
}

}  // namespace cruller::frontend
