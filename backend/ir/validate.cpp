#include "backend/ir/validate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>

#include "backend/ir/cfg.hpp"
#include "backend/ir/text.hpp"

namespace cruller::ir {
namespace {

// Matches types against a signature of opcodes.hpp.
class SignatureMatcher {
 public:
  explicit SignatureMatcher(Type address_type) : address_type_(address_type) {}

  bool matches(std::string_view letters, std::span<const Value> values) {
    for (size_t i = 0; i < letters.size(); ++i) {
      const bool repeats = i + 1 < letters.size() && letters[i + 1] == '*';
      do {
        if (values.empty() || !fits(letters[i], values.front().type())) {
          if (repeats) break;
          return false;
        }
        values = values.subspan(1);
      } while (repeats);
      i += repeats ? 1 : 0;
    }
    return values.empty();
  }

 private:
  bool fits(char letter, Type type) {
    switch (letter) {
      case 'T': return binds(type);
      case 'I': return is_integer(type) && binds(type);
      case 'F': return is_float(type) && binds(type);
      case 'L': return !is_float(type) && binds(type);
      case 'b': return type == Type::Bool;
      case 'w': return type == Type::I32;
      case 'f': return type == Type::F32;
      case 'i': return is_integer(type);
      case 'g': return is_float(type);
      case 'a': return type == address_type_;
      default: return true;
    }
  }

  bool binds(Type type) {
    if (!bound_) bound_ = type;
    return bound_ == type;
  }

  Type address_type_;
  std::optional<Type> bound_;
};

// The rules on sizes that a signature cannot state.
bool sizes_fit(const Instruction& instruction) {
  const size_t count = instruction.operands.size();
  const unsigned to = instruction.results.empty() ? 0 : bit_width(instruction.result().type());
  const unsigned from = count == 0 ? 0 : bit_width(instruction.operands.back().type());
  switch (instruction.op) {
    case Op::ZExt:
    case Op::SExt: return to > from;
    case Op::Trunc: return to < from;
    case Op::FConvert: return to != from;
    case Op::Bitcast: return to == from;
    case Op::Extract: return to < from && instruction.index < from / to;
    case Op::Pack: return count > 1 && to == from * count;
    case Op::UMulWide:
    case Op::SMulWide: return to == 64;
    case Op::UDiv:
    case Op::SDiv:
    case Op::URem:
    case Op::SRem: return to <= 32;
    case Op::Input: return to > 1;
    case Op::GroupId:
    case Op::LocalId: return instruction.index < 3;
    case Op::FCmp: return instruction.condition <= Condition::Ge;
    case Op::Load: return to > 1 && instruction.results.size() <= 16 && instruction.alignment != 0;
    case Op::Store: return from > 1 && count <= 17 && instruction.alignment != 0;
    case Op::Atomic:
      return to >= 32 && count == (instruction.operation == Operation::CompareExchange ? 3 : 2);
    default: return true;
  }
}

bool is_well_typed(const Function& function, const Instruction& instruction) {
  const std::string_view signature = info(instruction.op).signature;
  const size_t colon = signature.find(':');
  SignatureMatcher matcher(function.address_type(instruction.space));
  return matcher.matches(signature.substr(0, colon),
                         {instruction.results.data(), instruction.results.size()}) &&
         matcher.matches(signature.substr(colon + 1),
                         {instruction.operands.data(), instruction.operands.size()}) &&
         sizes_fit(instruction);
}

std::string_view check_edges(const Function& function, BlockId id) {
  const Block& block = function.blocks[id];
  if (block.instructions.empty() || !has(block.instructions.back().op, kTerminator)) return "no terminator";
  const Op last = block.instructions.back().op;
  if (block.successors.size() != (last == Op::Branch ? 2 : last == Op::Jump ? 1 : 0)) {
    return "the successors do not fit the terminator";
  }
  if (id == 0 && !block.predecessors.empty()) return "the entry has a predecessor";
  const auto mirrored = [&](const auto& edges, auto opposite) {
    return std::ranges::all_of(edges, [&](BlockId other) {
      return other < function.blocks.size() && std::ranges::count(function.blocks[other].*opposite, id) == 1;
    });
  };
  if (!mirrored(block.successors, &Block::predecessors) ||
      !mirrored(block.predecessors, &Block::successors)) {
    return "an edge is not listed once at each of its ends";
  }
  return {};
}

class ValueChecker {
 public:
  explicit ValueChecker(const Function& function)
      : function_(function), dominators_(function), definitions_(function.value_count) {}

  std::string check(const std::vector<BlockId>& order) {
    std::vector<bool> visited(function_.blocks.size());
    for (const BlockId id : order) {
      visited[id] = true;
      for (const BlockId successor : function_.blocks[id].successors) {
        if (visited[successor] && !dominators_.dominates(successor, id)) {
          return fmt::format("b{}: a loop with a second entry", successor);
        }
      }
    }
    for (const auto rule : {&ValueChecker::check_results, &ValueChecker::check_operands}) {
      for (const BlockId id : order) {
        const std::vector<Instruction>& instructions = function_.blocks[id].instructions;
        for (size_t i = 0; i < instructions.size(); ++i) {
          const std::string_view fault = (this->*rule)(id, i);
          if (!fault.empty()) return fmt::format("b{}: {}: {}", id, print(instructions[i]), fault);
        }
      }
    }
    return {};
  }

 private:
  struct Definition {
    BlockId block = kNoBlock;
    size_t position = 0;
    Type type = Type::I32;
  };

  std::string_view check_results(BlockId id, size_t position) {
    const Block& block = function_.blocks[id];
    const Instruction& instruction = block.instructions[position];
    if (!is_well_typed(function_, instruction)) return "the types do not fit the opcode";
    if (has(instruction.op, kTerminator) && position + 1 != block.instructions.size())
      return "an early terminator";
    if (instruction.op == Op::Phi) {
      if (position != 0 && block.instructions[position - 1].op != Op::Phi) return "a late phi";
      if (instruction.operands.size() != block.predecessors.size())
        return "not one operand for each predecessor";
    }
    if (instruction.space == Space::Surface && instruction.index >= function_.surfaces.size())
      return "no such surface";
    for (const Value result : instruction.results) {
      if (!result.is_result() || result.id() >= definitions_.size())
        return "a result that is not a known value";
      if (definitions_[result.id()].block != kNoBlock) return "a second definition";
      definitions_[result.id()] = {id, position, result.type()};
    }
    return {};
  }

  std::string_view check_operands(BlockId id, size_t position) {
    const Block& block = function_.blocks[id];
    const Instruction& instruction = block.instructions[position];
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      const Value operand = instruction.operands[i];
      if (!operand.is_result()) continue;
      if (operand.id() >= definitions_.size() || definitions_[operand.id()].block == kNoBlock) {
        return "an operand that nothing defines";
      }
      const Definition& definition = definitions_[operand.id()];
      if (definition.type != operand.type()) return "an operand of another type than its definition";
      const bool is_phi = instruction.op == Op::Phi;
      if (!dominators_.dominates(definition.block, is_phi ? block.predecessors[i] : id) ||
          (!is_phi && definition.block == id && definition.position >= position)) {
        return "an operand whose definition does not dominate it";
      }
    }
    return {};
  }

  const Function& function_;
  Dominators dominators_;
  std::vector<Definition> definitions_;
};

}  // namespace

std::string validate(const Function& function) {
  if (function.blocks.empty()) return "no entry block";
  if (const uint32_t granule = function.private_granule; granule != 4 && granule != 8 && granule != 16)
    return "a private granule other than 4, 8 and 16";
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const std::string_view fault = check_edges(function, id);
    if (!fault.empty()) return fmt::format("b{}: {}", id, fault);
  }
  const std::vector<BlockId> order = reverse_postorder(function);
  if (order.size() != function.blocks.size()) return "a block that cannot be reached";
  return ValueChecker(function).check(order);
}

}  // namespace cruller::ir
