#include <algorithm>
#include <bit>

#include "backend/passes/passes.hpp"
#include "backend/passes/rewriter.hpp"

namespace cruller::passes {
namespace {

using namespace ir;

constexpr unsigned kMaxDwords = 16;

// A run of bytes, held in integers that each start at a multiple of their size.
class Bytes {
 public:
  void append(Value piece) {
    pieces_.emplace_back(size_, piece);
    size_ += byte_size(piece.type());
  }

  Value slice(const Builder& builder, unsigned offset, unsigned size) const {
    const auto [start, piece] =
        *std::find_if(pieces_.rbegin(), pieces_.rend(), [&](auto& at) { return at.first <= offset; });
    const unsigned piece_size = byte_size(piece.type());
    if (piece_size == size) return piece;
    if (piece_size > size) return builder.extract(piece, integer_type(size), (offset - start) / size);
    std::vector<Value> parts;
    for (unsigned at = 0; at < size; at += piece_size)
      parts.push_back(slice(builder, offset + at, piece_size));
    return builder.append(Op::Pack, integer_type(size), 1, parts).result();
  }

 private:
  SmallVector<std::pair<unsigned, Value>, 16> pieces_;
  unsigned size_ = 0;
};

// The next message of an access that has `remaining` bytes to go.
struct Chunk {
  unsigned element_bytes;
  unsigned count;

  Chunk(const Instruction& access, unsigned remaining)
      : element_bytes(std::bit_floor(std::min(remaining, 4U))), count(1) {
    if (access.space == Space::Private) {
      // A work-item's consecutive dwords do not lie together.
      element_bytes = std::min<unsigned>(element_bytes, access.alignment);
    } else if (access.alignment >= 4 && element_bytes == 4) {
      count = std::min(remaining / 4, kMaxDwords);
    }
  }
};

bool split(Rewriter& rewriter, const Instruction& access) {
  if (access.op != Op::Load && access.op != Op::Store) return false;
  const bool is_load = access.op == Op::Load;
  const std::vector<Value> elements(is_load ? access.results.begin() : access.operands.begin() + 1,
                                    is_load ? access.results.end() : access.operands.end());
  const unsigned element_bytes = byte_size(elements[0].type());
  const unsigned total = element_bytes * elements.size();

  Bytes bytes;
  if (!is_load) {
    for (const Value element : elements) bytes.append(rewriter.bitcast(element, integer_type(element_bytes)));
  }
  for (unsigned offset = 0; offset < total;) {
    const Chunk chunk(access, total - offset);
    Attributes attributes = access;
    attributes.alignment = std::min<unsigned>(access.alignment, chunk.element_bytes);
    std::vector<Value> operands = {rewriter.binary(Op::Add, access.operands[0], offset)};
    for (unsigned i = 0; i < chunk.count && !is_load; ++i) {
      operands.push_back(bytes.slice(rewriter, offset + i * chunk.element_bytes, chunk.element_bytes));
    }
    const Instruction& message = rewriter.append(access.op, integer_type(chunk.element_bytes),
                                                 is_load ? chunk.count : 0, operands, attributes);
    for (const Value result : message.results) bytes.append(result);
    offset += chunk.count * chunk.element_bytes;
  }
  for (size_t i = 0; i < access.results.size(); ++i) {
    rewriter.replace(elements[i], rewriter.bitcast(bytes.slice(rewriter, i * element_bytes, element_bytes),
                                                   elements[i].type()));
  }
  return true;
}

}  // namespace

void split_accesses(Function& function) { Rewriter::run(function, split); }

}  // namespace cruller::passes
