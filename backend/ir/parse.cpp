#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "backend/error.hpp"
#include "backend/ir/names.hpp"
#include "backend/ir/text.hpp"

namespace cruller::ir {
namespace {

// Tables are indexed by value, so a short text must not be able to ask for huge ones.
constexpr ValueId kMaxValueId = 1U << 24;

class Parser {
 public:
  Function parse(std::string_view text) {
    while (!text.empty()) {
      const size_t end = std::min(text.find('\n'), text.size());
      rest_ = text.substr(0, end);
      text.remove_prefix(std::min(end + 1, text.size()));
      ++line_;
      if (!at_end()) parse_line();
      if (!at_end()) fail("the end of the line");
    }
    give_operands_their_types();
    return std::move(function_);
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw CompileError(fmt::format("IR line {}: expected {} before '{}'", line_, expected, rest_));
  }

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    return rest_.empty();
  }

  bool accept(std::string_view token) {
    if (at_end() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("'{}'", token));
  }

  std::string_view word(std::string_view ends = " ,.:=") {
    at_end();
    const std::string_view found = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(found.size());
    return found;
  }

  template <typename Enum, typename Projection = std::identity>
  Enum one_of(const auto& rows, std::string_view what, Projection name = {}) {
    const std::string_view before = rest_;
    const auto row = std::ranges::find(rows, word(), name);
    if (row != std::end(rows)) return static_cast<Enum>(row - std::begin(rows));
    rest_ = before;
    fail(what);
  }

  template <typename Number = uint32_t>
  Number number() {
    const int base = accept("0x") ? 16 : 10;
    Number result = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), result, base);
    if (error != std::errc()) fail("a number");
    rest_.remove_prefix(end - rest_.data());
    return result;
  }

  Type type() {
    expect(":");
    return one_of<Type>(kTypeNames, "a type");
  }

  ValueId value_id() {
    const ValueId id = number();
    if (id >= kMaxValueId) fail("a smaller value number");
    function_.value_count = std::max(function_.value_count, id + 1);
    return id;
  }

  bool at_operand() {
    return !at_end() && !rest_.starts_with("->") &&
           (rest_.starts_with("undef") || rest_.find_first_of("%-0123456789") == 0);
  }

  Value operand() {
    if (accept("%")) return Value::result(Type::I32, value_id());
    if (accept("undef")) return Value::undefined(type());
    const uint64_t bits = accept("-") ? -number<uint64_t>() : number<uint64_t>();
    return Value::constant(type(), bits);
  }

  void parse_edges(std::string_view arrow, SmallVector<BlockId, 2>& blocks) {
    if (!accept(arrow)) return;
    do {
      expect("b");
      blocks.push_back(number());
    } while (accept(","));
  }

  void parse_header() {
    expect("kernel ");
    function_.signature.name = word(" ");
    if (accept("local=")) function_.local_bytes = number();
    if (accept("private=")) function_.private_bytes = number();
    if (accept("granule=")) function_.private_granule = number();
    if (accept("pointer=32")) function_.pointer_type = Type::I32;
  }

  void parse_line() {
    if (!std::exchange(has_header_, true)) return parse_header();
    const bool is_in_tables = function_.blocks.empty();
    if (is_in_tables && accept("surface ")) {
      function_.surfaces.push_back({one_of<SurfaceKind>(kSurfaceNames, "a kind of surface"), number()});
    } else if (is_in_tables && accept("sampler ")) {
      const bool is_argument = accept("argument");
      if (!is_argument) expect("constant");
      function_.samplers.push_back({is_argument, number()});
    } else if (accept(fmt::format("b{}:", function_.blocks.size()))) {
      function_.new_block();
      parse_edges("<-", function_.blocks.back().predecessors);
    } else {
      if (is_in_tables) fail("'b0:'");
      Block& block = function_.blocks.back();
      block.instructions.push_back(parse_instruction());
      if (has(block.instructions.back().op, kTerminator)) parse_edges("->", block.successors);
    }
  }

  Instruction parse_instruction() {
    Instruction instruction;
    while (accept("%")) {
      const ValueId id = value_id();
      instruction.results.push_back(Value::result(type(), id));
      if (accept("=")) break;
      expect(",");
    }
    instruction.op = one_of<Op>(kOpInfo, "an opcode", &OpInfo::name);
    parse_suffix(instruction);
    if (at_operand()) {
      do instruction.operands.push_back(operand());
      while (accept(","));
    }
    if (has_address(instruction.op) && accept("space="))
      instruction.space = one_of<Space>(kSpaceNames, "a space");
    if (accept("index=")) instruction.index = number();
    if (accept("offset=")) instruction.offset = number();
    if (accept("align=")) instruction.alignment = number<uint16_t>();
    instruction.is_volatile = accept("volatile=1");
    instruction.is_invariant = accept("invariant=1");
    return instruction;
  }

  void parse_suffix(Instruction& instruction) {
    const Suffix suffix = suffix_of(instruction.op);
    if (suffix != Suffix::None) expect(".");
    switch (suffix) {
      case Suffix::Condition:
        instruction.condition = one_of<Condition>(kConditionNames, "a condition");
        break;
      case Suffix::Operation:
        instruction.operation = one_of<Operation>(kOperationNames, "an operation");
        break;
      case Suffix::Input: instruction.input = one_of<InputKind>(kInputNames, "an input"); break;
      case Suffix::None: break;
    }
  }

  void give_operands_their_types() {
    std::vector<Type> types(function_.value_count, Type::I32);
    for (const Block& block : function_.blocks) {
      for (const Instruction& instruction : block.instructions) {
        for (const Value result : instruction.results) types[result.id()] = result.type();
      }
    }
    for (Block& block : function_.blocks) {
      for (Instruction& instruction : block.instructions) {
        for (Value& value : instruction.operands) {
          if (value.is_result()) value = Value::result(types[value.id()], value.id());
        }
      }
    }
  }

  Function function_;
  std::string_view rest_;
  unsigned line_ = 0;
  bool has_header_ = false;
};

}  // namespace

Function parse(std::string_view text) { return Parser().parse(text); }

}  // namespace cruller::ir
