// Every edge to an entry of such a loop goes to the new header instead, which is told where it was bound and
// passes it on. The entries' phis move there too. No entry dominates another, so no other value is affected.
// LLVM 22's own pass for this loses phi operands when a branch has two entries as its successors.
#include "backend/ir/reducible.hpp"

#include <algorithm>
#include <utility>

#include "backend/ir/builder.hpp"
#include "backend/ir/cfg.hpp"

namespace cruller::ir {
namespace {

using Edges = SmallVector<BlockId, 2> Block::*;

// Which of the `allowed` blocks can be reached from `start` through them.
std::vector<bool> reach(const Function& function, BlockId start, Edges edges,
                        const std::vector<bool>& allowed) {
  std::vector<bool> reached(function.blocks.size());
  for (std::vector<BlockId> work = {start}; !work.empty();) {
    const BlockId id = work.back();
    work.pop_back();
    if (!allowed[id] || reached[id]) continue;
    reached[id] = true;
    work.insert(work.end(), (function.blocks[id].*edges).begin(), (function.blocks[id].*edges).end());
  }
  return reached;
}

// The entries of the outermost loop that has several, or none.
std::vector<BlockId> find_entries(const Function& function) {
  const Dominators dominators(function);
  std::vector<bool> is_later(function.blocks.size(), true);
  for (const BlockId first : reverse_postorder(function)) {
    const auto closes_open_loop = [&](BlockId other) {
      return is_later[other] && !dominators.dominates(first, other);
    };
    if (std::ranges::any_of(function.blocks[first].predecessors, closes_open_loop)) {
      const std::vector<bool> loop =
          reach(function, first, &Block::predecessors, reach(function, first, &Block::successors, is_later));
      std::vector<BlockId> entries;
      for (BlockId id = 0; id < loop.size(); ++id) {
        if (loop[id] && !std::ranges::all_of(function.blocks[id].predecessors,
                                             [&](BlockId other) { return loop[other]; }))
          entries.push_back(id);
      }
      return entries;
    }
    is_later[first] = false;
  }
  return {};
}

void add_header(Function& function, const std::vector<BlockId>& entries) {
  const BlockId header = function.new_block();
  size_t edge_count = 0;
  for (const BlockId entry : entries) edge_count += function.blocks[entry].predecessors.size();

  std::vector<Value> choices;
  for (size_t i = 0; i < entries.size(); ++i) {
    Block& entry = function.blocks[entries[i]];
    const size_t phi_count = phis(entry).size();
    for (Instruction& phi : phis(entry)) {
      const Value unused = Value::undefined(phi.result().type());
      phi.operands.insert(phi.operands.begin(), choices.size(), unused);
      phi.operands.resize(edge_count, unused);
      function.blocks[header].instructions.push_back(phi);
    }
    entry.instructions.erase(entry.instructions.begin(), entry.instructions.begin() + phi_count);

    // Each edge gets a block, as two of them may come from one branch.
    for (const BlockId predecessor : std::exchange(entry.predecessors, {})) {
      const BlockId edge = function.new_block();
      function.blocks[edge] = {{{{}, Op::Jump}}, {predecessor}};
      std::ranges::replace(function.blocks[predecessor].successors, entries[i], edge);
      function.add_edge(edge, header);
      choices.push_back(i32(i));
    }
  }

  const Value choice =
      Builder(function, function.blocks[header].instructions).append(Op::Phi, Type::I32, 1, choices).result();
  BlockId test = header;
  for (size_t i = 0; i + 1 < entries.size(); ++i) {
    const BlockId otherwise = i + 2 == entries.size() ? entries.back() : function.new_block();
    const Builder builder(function, function.blocks[test].instructions);
    builder.effect(Op::Branch, {builder.compare(Condition::Eq, choice, i32(i))});
    function.add_edge(test, entries[i]);
    function.add_edge(test, otherwise);
    test = otherwise;
  }
}

}  // namespace

void make_reducible(Function& function) {
  for (std::vector<BlockId> entries; !(entries = find_entries(function)).empty();)
    add_header(function, entries);
}

}  // namespace cruller::ir
