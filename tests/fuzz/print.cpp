// Writes a program as OpenCL C. Each expression's text has exactly its type, and needs no parentheses.
#include <fmt/format.h>

#include <bit>

#include "tests/fuzz/program.hpp"

namespace cruller::fuzz {
namespace {

using E = Expression::Kind;
using S = Statement::Kind;
using Space = Array::Space;

std::string literal(Type type, Lane lane) {
  if (type.is_real()) {
    return fmt::format("({}){:a}{}", type.lane().name(), std::bit_cast<double>(lane),
                       type.scalar == Scalar::Double ? "" : "f");
  }
  return fmt::format("({}){:#x}", type.lane().name(), wrap(type.as_unsigned(), lane));
}

std::string literal(Type type, const Value& value) {
  std::vector<std::string> lanes(type.width);
  for (size_t k = 0; k < lanes.size(); ++k) lanes[k] = literal(type, value[k]);
  return type.width == 1 ? lanes[0] : fmt::format("({})({})", type.name(), fmt::join(lanes, ", "));
}

// Unsigned arithmetic wraps, provided that a scalar is not promoted to int.
std::string as_unsigned(Type type, const std::string& text) {
  if (type.width > 1) return fmt::format("as_{}({})", type.as_unsigned().name(), text);
  return (type.bits() == 64 ? "(ulong)" : "(uint)") + text;
}

std::string apply(const Operator& operation, Type type, std::vector<std::string> operands) {
  operands.resize(4);
  using namespace fmt::literals;
  return fmt::format(fmt::runtime(operation.text), operands[0], operands[1], operands[2], operands[3],
                     "u0"_a = as_unsigned(type, operands[0]), "u1"_a = as_unsigned(type, operands[1]),
                     "S"_a = type.lane().name(), "U"_a = type.lane().as_unsigned().name(),
                     "T"_a = type.name(), "top"_a = type.bits() - 1);
}

class Printer {
 public:
  Printer(const Program& program, const std::string& name) : program_(program), name_(name) {}

  std::string run() {
    line("// Seed {}: {} groups of {}.", program_.seed, kGroups, program_.group_size);
    std::vector<std::string> parameters;
    for (size_t index = 0; const Array& array : program_.arrays) {
      if (array.space == Space::Constant) define_constant(array, index);
      if (array.is_argument()) {
        parameters.push_back(fmt::format("global {}{}* a{}", array.space == Space::Input ? "const " : "",
                                         array.type.name(), index));
      }
      ++index;
    }
    for (size_t index = 0; const Variable& variable : program_.variables) {
      if (variable.kind == Variable::Kind::Argument) {
        parameters.push_back(fmt::format("{} v{} /* {} */", variable.type.name(), index,
                                         literal(variable.type, variable.initial)));
      }
      ++index;
    }
    line("kernel void {}({}) {{", name_, fmt::join(parameters, ", "));
    ++depth_;
    declare();
    --depth_;
    block(program_.body);
    line("}}");
    return text_;
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += std::string(2 * depth_, ' ') + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }

  void define_constant(const Array& array, size_t index) {
    std::vector<std::string> elements(array.length);
    for (size_t k = 0; k < array.length; ++k) elements[k] = literal(array.type, array.initial[k]);
    line("constant {} {}[] = {{{}}};", array.type.name(), array_name(index), fmt::join(elements, ", "));
  }

  void declare() {
    line("int fuel = {};", kFuel);
    for (size_t index = 0; index < program_.variables.size(); ++index) {
      const Variable& variable = program_.variables[index];
      if (variable.kind == Variable::Kind::Argument) continue;
      line("{} v{} = {};", variable.type.name(), index, literal(variable.type, variable.initial));
    }
    for (size_t index = 0; index < program_.arrays.size(); ++index) {
      const Array& array = program_.arrays[index];
      const std::string type = array.type.name();
      if (array.space == Space::Global) line("a{} += get_global_id(0) * {};", index, array.length);
      if (array.space == Space::Private) line("{} a{}[{}];", type, index, array.length);
      if (array.space == Space::Local) {
        line("local {0} all{1}[{2}], *a{1} = all{1} + get_local_id(0) * {3};", type, index,
             array.length * program_.group_size, array.length);
      }
      if (array.space < Space::Global) {
        line("for (int k = 0; k < {}; ++k) a{}[k] = ({})(k + get_global_id(0));", array.length, index,
             array.type.lane().name());
      }
    }
  }

  [[nodiscard]] std::string array_name(size_t index) const {
    return fmt::format("{}a{}", program_.arrays[index].space == Space::Constant ? name_ : "", index);
  }

  [[nodiscard]] std::string text(const Expression& e) const {
    std::vector<std::string> x(e.operands.size());
    for (size_t k = 0; k < x.size(); ++k) x[k] = text(e.operands[k]);
    const std::string type = e.type.name();
    const Type from = x.empty() ? e.type : e.operands[0].type;
    const bool scalar = e.type.width == 1;
    switch (e.kind) {
      case E::Constant:
        return scalar ? literal(e.type, e.bits) : fmt::format("({})({})", type, literal(e.type, e.bits));
      case E::Variable: return fmt::format("v{}", e.index);
      case E::Query: return fmt::format("(uint){}(0)", kQueries[e.index]);
      case E::Load: {
        const std::string first = array_name(e.index);
        return fmt::format(
            "{}[{} % {}]",
            x.size() == 1 ? first : fmt::format("({} ? {} : {})", x[1], first, array_name(e.index + 1)), x[0],
            program_.arrays[e.index].length);
      }
      case E::Operator: {
        const std::string result = apply(operators()[e.index], from, x);
        return scalar ? fmt::format("({})({})", type, result) : fmt::format("as_{}({})", type, result);
      }
      case E::Compare: return "(" + apply(comparisons()[e.index], from, x) + ")";
      case E::Choose: return fmt::format("({})({} ? {} : {})", type, x[0], x[1], x[2]);
      case E::Convert:
        if (from.is_real() && !e.type.is_real()) return fmt::format("convert_{}_sat({})", type, x[0]);
        return scalar ? fmt::format("({}){}", type, x[0]) : fmt::format("convert_{}({})", type, x[0]);
      case E::Reinterpret: return fmt::format("as_{}({})", type, x[0]);
      case E::Swizzle: {
        std::string lanes;
        for (size_t k = 0; k < e.type.width; ++k) lanes += std::to_string(e.bits >> 4 * k & 15);
        return fmt::format("({}).s{}", x[0], lanes);
      }
      case E::Compose: return fmt::format("({})({})", type, fmt::join(x, ", "));
      case E::Bits:
        if (!from.is_real()) return "(ulong)" + x[0];
        return fmt::format("(ulong)({0} != {0} ? 1 : as_{1}({0}))", x[0],
                           from.bits() == 16   ? "ushort"
                           : from.bits() == 32 ? "uint"
                                               : "ulong");
    }
    return {};
  }

  void block(const Block& statements) {
    ++depth_;
    for (const Statement& next : statements) statement(next);
    --depth_;
  }

  void compound(const Statement& s, const std::string& x) {
    if (s.kind == S::If) line("if ({}) {{", x);
    if (s.kind == S::Fuelled) line("if (fuel-- > 0) {{");
    if (s.kind == S::For) line("for (v{0} = 0; v{0} < {1} % {2}; ++v{0}) {{", s.index, x, kMostTrips);
    if (s.kind == S::DoWhile) line("v{} = 0; do {{", s.index);
    if (s.kind == S::Switch) line("switch ({} % {}) {{", x, s.blocks.size() + 1);
    for (size_t k = 0; k < s.blocks.size(); ++k) {
      if (s.kind == S::If && k == 1 && !s.blocks[k].empty()) line("}} else {{");
      if (s.kind == S::Switch) line("{}:;", k + 1 == s.blocks.size() ? "default" : fmt::format("case {}", k));
      if (s.kind == S::Labels) line("l{}:;", s.number + k);
      block(s.blocks[k]);
    }
    if (s.kind == S::DoWhile) {
      line("}} while (++v{0}, v{0} < {1} % {2});", s.index, x, kMostTrips);
    } else if (s.kind != S::Labels) {
      line("}}");
    }
  }

  void statement(const Statement& s) {
    const std::string x = s.operands.empty() ? "" : text(s.operands[0]);
    switch (s.kind) {
      case S::Assign: return line("v{} = {};", s.index, x);
      case S::AssignLane: return line("v{}.s{} = {};", s.index, s.number, x);
      case S::Store: return line("{} = {};", x, text(s.operands[1]));
      case S::AtomicAdd: return line("atomic_add(&{}, {});", x, text(s.operands[1]));
      case S::Goto: return line("if ({}) goto l{};", x, s.number);
      case S::Break: return line("if ({}) break;", x);
      case S::Continue: return line("if ({}) continue;", x);
      case S::Return: return line("if ({}) return;", x);
      case S::Collective:
        return line("v{} = {}_group_{};", s.index, s.number % 2 ? "sub" : "work",
                    fmt::format(fmt::runtime(kCollectives[s.number / 2].call), x));
      case S::Exchange:
        line("barrier(CLK_LOCAL_MEM_FENCE);");
        line("v{} = all{}[{} % {}];", s.index, s.number, x,
             program_.arrays[s.number].length * program_.group_size);
        return line("barrier(CLK_LOCAL_MEM_FENCE);");
      default: return compound(s, x);
    }
  }

  const Program& program_;
  const std::string& name_;
  std::string text_;
  size_t depth_ = 0;
};

}  // namespace

std::string preamble() {
  return "#pragma OPENCL FP_CONTRACT OFF\n"
         "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n"
         "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n";
}

std::string print(const Program& program, const std::string& name) { return Printer(program, name).run(); }

}  // namespace cruller::fuzz
