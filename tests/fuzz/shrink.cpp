// Greedy reduction: tries each small edit in place, and keeps it if the program still fails.
#include "tests/fuzz/program.hpp"

namespace cruller::fuzz {
namespace {

using E = Expression::Kind;
using S = Statement::Kind;

class Shrinker {
 public:
  Shrinker(Program& program, const std::function<bool(const Program&)>& fails)
      : program_(program), fails_(fails) {}

  void run() {
    do {
      changed_ = false;
      remove_statements(program_.body);
      simplify(program_.body);
    } while (changed_);
  }

 private:
  template <class T>
  bool attempt(T& part, T replacement) {
    std::swap(part, replacement);
    if (fails_(program_)) return changed_ = true;
    std::swap(part, replacement);
    return false;
  }

  // Replaces `count` statements from `first` by `others`.
  bool splice(Block& block, size_t first, size_t count, const Block& others = {}) {
    Block shorter = block;
    shorter.insert(shorter.erase(shorter.begin() + first, shorter.begin() + first + count), others.begin(),
                   others.end());
    return attempt(block, shorter);
  }

  void remove_statements(Block& block) {
    for (size_t count = (block.size() + 1) / 2; count > 0; count /= 2) {
      for (size_t end = block.size(); end >= count; end -= count) splice(block, end - count, count);
    }
    for (size_t k = 0; k < block.size(); ++k) {
      // Only an if can give up its frame: the others are the targets of jumps.
      if (block[k].kind == S::If &&
          (splice(block, k, 1, block[k].blocks[0]) || splice(block, k, 1, block[k].blocks[1])))
        continue;
      for (Block& inner : block[k].blocks) remove_statements(inner);
    }
  }

  void simplify(Expression& e, bool is_place) {
    if (!is_place && e.kind != E::Constant) {
      if (attempt(e, {E::Constant, e.type, 0, convert(1, kInt, e.type)})) return;
      for (size_t k = 0; k < e.operands.size(); ++k) {
        if (e.operands[k].type == e.type && attempt(e, e.operands[k])) return simplify(e, false);
      }
    }
    for (Expression& operand : e.operands) simplify(operand, false);
  }

  void simplify(Block& block) {
    for (Statement& s : block) {
      const bool stores = s.kind == S::Store || s.kind == S::AtomicAdd;
      for (size_t k = 0; k < s.operands.size(); ++k) simplify(s.operands[k], stores && k == 0);
      for (Block& inner : s.blocks) simplify(inner);
    }
  }

  Program& program_;
  const std::function<bool(const Program&)>& fails_;
  bool changed_ = false;
};

}  // namespace

Program shrink(Program program, const std::function<bool(const Program&)>& fails) {
  Shrinker(program, fails).run();
  return program;
}

}  // namespace cruller::fuzz
