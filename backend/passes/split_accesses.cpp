#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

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

  Chunk(const Instruction& access, unsigned remaining, unsigned private_granule) {
    if (access.space == Space::Private)
      remaining = std::min({remaining, unsigned{access.alignment}, private_granule});
    element_bytes = std::bit_floor(std::min(remaining, 4U));
    count = access.alignment >= 4 && element_bytes == 4 ? std::min(remaining / 4, kMaxDwords) : 1;
  }
};

bool split(Rewriter& rewriter, const Instruction& access) {
  if (access.op != Op::Load && access.op != Op::Store) return false;
  const bool is_load = access.op == Op::Load;
  const std::span<const Value> elements = elements_of(access);
  const unsigned element_bytes = byte_size(elements[0].type());
  const unsigned total = access_bytes(access);

  Bytes bytes;
  if (!is_load) {
    for (const Value element : elements) bytes.append(rewriter.bitcast(element, integer_type(element_bytes)));
  }
  for (unsigned offset = 0; offset < total;) {
    const Chunk chunk(access, total - offset, rewriter.function().private_granule);
    Attributes attributes = access;
    attributes.alignment = std::gcd(access.alignment, offset);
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

// The size that most private bytes move in: a message then takes one access, and wastes none of its cache
// lines.
unsigned best_private_granule(const Function& function) {
  std::map<unsigned, unsigned> votes = {{4, 0}};
  for (const Block& block : function.blocks) {
    for (const Instruction& access : block.instructions) {
      if (access.space != Space::Private || access.op == Op::Atomic) continue;
      const unsigned bytes = access_bytes(access);
      votes[std::clamp(std::min<unsigned>(std::bit_ceil(bytes), access.alignment), 4U, 16U)] += bytes;
    }
  }
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

}  // namespace

void split_accesses(Function& function) {
  const unsigned granule = function.private_granule = best_private_granule(function);
  function.private_bytes = (function.private_bytes + granule - 1) / granule * granule;
  Rewriter::run(function, split);
}

}  // namespace cruller::passes
