#include <fmt/format.h>

#include "backend/ir/names.hpp"
#include "backend/ir/text.hpp"

namespace cruller::ir {
namespace {

std::string_view name(const auto& names, auto enumerator) { return names[static_cast<size_t>(enumerator)]; }

std::string print_operand(Value value) {
  const std::string_view type = name(kTypeNames, value.type());
  if (value.is_result()) return fmt::format("%{}", value.id());
  if (value.is_undefined()) return fmt::format("undef:{}", type);
  const bool is_small = value.signed_bits() >= -4096 && value.signed_bits() <= 4096;
  if (value.type() == Type::Bool) return fmt::format("{}:{}", value.bits(), type);
  if (is_small && !is_float(value.type())) return fmt::format("{}:{}", value.signed_bits(), type);
  return fmt::format("{:#x}:{}", value.bits(), type);
}

std::string print_opcode(const Instruction& instruction) {
  std::string text(info(instruction.op).name);
  switch (suffix_of(instruction.op)) {
    case Suffix::Condition: return fmt::format("{}.{}", text, name(kConditionNames, instruction.condition));
    case Suffix::Operation: return fmt::format("{}.{}", text, name(kOperationNames, instruction.operation));
    case Suffix::Input: return fmt::format("{}.{}", text, name(kInputNames, instruction.input));
    case Suffix::None: break;
  }
  return text;
}

std::string print_edges(std::string_view arrow, const SmallVector<BlockId, 2>& blocks) {
  return blocks.empty() ? "" : fmt::format(" {} b{}", arrow, fmt::join(blocks, ", b"));
}

std::string print_number(std::string_view key, uint32_t number) {
  return number == 0 ? "" : fmt::format(" {}={}", key, number);
}

}  // namespace

std::string print(const Instruction& instruction) {
  std::string text;
  for (const Value result : instruction.results) {
    text += fmt::format("{}%{}:{}", text.empty() ? "" : ", ", result.id(), name(kTypeNames, result.type()));
  }
  text += (text.empty() ? "" : " = ") + print_opcode(instruction);
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    text += (i == 0 ? " " : ", ") + print_operand(instruction.operands[i]);
  }
  if (has_address(instruction.op)) text += fmt::format(" space={}", name(kSpaceNames, instruction.space));
  return text + print_number("index", instruction.index) + print_number("offset", instruction.offset) +
         print_number("align", instruction.alignment) + print_number("volatile", instruction.is_volatile) +
         print_number("invariant", instruction.is_invariant);
}

std::string print(const Function& function) {
  const bool shows_granule =
      function.private_bytes != 0 || function.private_granule != Function().private_granule;
  std::string text = "kernel " + function.signature.name + print_number("local", function.local_bytes) +
                     print_number("private", function.private_bytes) +
                     print_number("granule", shows_granule ? function.private_granule : 0) +
                     (function.pointer_type == Type::I32 ? " pointer=32\n" : "\n");
  for (const Surface& surface : function.surfaces) {
    text += fmt::format("surface {} {}\n", name(kSurfaceNames, surface.kind), surface.argument);
  }
  for (const Sampler& sampler : function.samplers) {
    text += fmt::format("sampler {} {}\n", sampler.is_argument ? "argument" : "constant", sampler.value);
  }
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    text += fmt::format("b{}:{}\n", id, print_edges("<-", block.predecessors));
    for (const Instruction& instruction : block.instructions) {
      const bool is_last = has(instruction.op, kTerminator);
      text += fmt::format("  {}{}\n", print(instruction), is_last ? print_edges("->", block.successors) : "");
    }
  }
  return text;
}

}  // namespace cruller::ir
