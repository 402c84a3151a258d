// One walk in the order of the code. Each pure instruction is rebuilt through `make`, which tries the rules
// below and then looks for an equal instruction that dominates it. A rule builds its result through `make`
// too.
#include <algorithm>
#include <bit>
#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <unordered_map>

#include "backend/ir/cfg.hpp"
#include "backend/ir/conditions.hpp"
#include "backend/passes/facts.hpp"
#include "backend/passes/fold.hpp"
#include "backend/passes/passes.hpp"
#include "backend/passes/rewriter.hpp"

namespace cruller::passes {
namespace {

using namespace ir;
using Outcome = std::optional<Value>;

size_t hash_of(const Instruction& instruction) {
  size_t hash = static_cast<size_t>(instruction.op) + 256 * (instruction.index + 256 * instruction.offset);
  for (const Value operand : instruction.operands) boost::hash_combine(hash, operand.bits());
  return hash;
}

bool computes_the_same(const Instruction& a, const Instruction& b) {
  return a.op == b.op && a.operands == b.operands && a.result().type() == b.result().type() &&
         static_cast<const Attributes&>(a) == static_cast<const Attributes&>(b);
}

bool equals(Value value, float number) {
  return value.type() == Type::F32 && value.is_constant(std::bit_cast<uint32_t>(number));
}

class Simplifier {
 public:
  explicit Simplifier(const Function& function) : dominators_(function) {}

  bool visit(Rewriter& rewriter, Instruction& instruction) {
    rewriter_ = &rewriter;
    Outcome value;
    if (instruction.op == Op::Phi) {
      value = only_operand(instruction);
    } else if (is_pure(instruction.op) && instruction.results.size() == 1) {
      value = make(instruction);
    } else {
      return false;
    }
    if (value && *value != instruction.result()) rewriter.replace(instruction.result(), *value);
    return value.has_value();
  }

 private:
  static Outcome only_operand(const Instruction& phi) {
    Outcome only;
    for (const Value operand : phi.operands) {
      if (operand == phi.result()) continue;
      if (only && *only != operand) return std::nullopt;
      only = operand;
    }
    return only;
  }

  Value make(Instruction instruction) {
    put_constant_last(instruction);
    if (const Outcome folded = fold(instruction)) return *folded;
    if (const Outcome simpler = apply_rules(instruction)) return *simpler;

    const size_t hash = hash_of(instruction);
    const auto [first, last] = known_.equal_range(hash);
    for (auto entry = first; entry != last; ++entry) {
      const auto& [block, other] = entry->second;
      // A flag is cheaper to compute again than to keep across blocks.
      const bool reaches = is_comparison(other.op) ? block == rewriter_->block()
                                                   : dominators_.dominates(block, rewriter_->block());
      if (!computes_the_same(instruction, other)) continue;
      if (reaches) return other.result();
      // Later blocks seldom see one that this block does not, and such entries would pile up.
      known_.erase(entry);
      break;
    }
    known_.emplace(hash, std::pair(rewriter_->block(), instruction));
    facts_.record(instruction);
    rewriter_->append(instruction);
    return instruction.result();
  }

  Value make(Op op, Type type, std::initializer_list<Value> operands, const Attributes& attributes = {}) {
    return make({attributes, op, {rewriter_->function().new_value(type)}, operands});
  }
  Value binary(Op op, Value a, Value b) { return make(op, a.type(), {a, b}); }
  Value binary(Op op, Value a, uint64_t b) { return binary(op, a, Value::constant(a.type(), b)); }
  Value compare(Condition condition, Value a, Value b) {
    return make(Op::ICmp, Type::Bool, {a, b}, {.condition = condition});
  }
  Value resize(Value a, Type type, Op extension = Op::ZExt) {
    if (a.type() == type) return a;
    return make(bit_width(type) < bit_width(a.type()) ? Op::Trunc : extension, type, {a});
  }

  static void put_constant_last(Instruction& instruction) {
    const bool is_compare = is_comparison(instruction.op);
    if (!is_compare && !has(instruction.op, kCommutative)) return;
    Value& a = instruction.operands[0];
    Value& b = instruction.operands[1];
    if (!b.is_result() || (a.is_result() && a.id() <= b.id())) return;
    std::swap(a, b);
    if (is_compare) instruction.condition = mirrored(instruction.condition);
  }

  Outcome apply_rules(const Instruction& instruction) {
    if (instruction.operands.empty()) return std::nullopt;
    const Type type = instruction.result().type();
    const Value a = instruction.operands.front();
    const Value b = instruction.operands.back();
    switch (instruction.op) {
      case Op::Copy: return a;
      case Op::Select: return simplify_select(a, instruction.operands[1], b);
      case Op::PtrAdd: return b.is_constant(0) ? Outcome(a) : std::nullopt;
      case Op::Sub: return b.is_constant() ? Outcome(binary(Op::Add, a, -b.bits())) : std::nullopt;
      case Op::Add:
        if (const Outcome restored = undo_subtraction(a, b)) return restored;
        [[fallthrough]];
      case Op::Mul:
      case Op::And:
      case Op::Or:
      case Op::Xor: return b.is_constant() ? simplify_with_constant(instruction.op, a, b) : std::nullopt;
      case Op::Shl:
      case Op::LShr:
      case Op::AShr: return simplify_shift(instruction.op, a, b);
      case Op::ICmp: return simplify_compare(instruction.condition, a, b);
      case Op::ZExt:
      case Op::SExt: return simplify_extension(instruction.op, type, a);
      case Op::Trunc: return simplify_piece(type, a, 0);
      case Op::Extract:
        return instruction.index == 0 ? resize(a, type) : simplify_piece(type, a, instruction.index);
      case Op::Pack: return simplify_pack(instruction);
      case Op::Bitcast: return simplify_bitcast(type, a);
      case Op::FCmp:
        return instruction.condition == Condition::Gt && equals(b, INFINITY) ? Outcome(boolean(false))
                                                                             : std::nullopt;
      case Op::FMul: return equals(b, 1) ? Outcome(a) : std::nullopt;
      case Op::FDiv: return simplify_division(a, b);
      case Op::Fma: return simplify_fma(a, instruction.operands[1], b);
      default: return std::nullopt;
    }
  }

  Outcome undo_subtraction(Value a, Value b) const {
    if (facts_[a].op != Op::Sub) std::swap(a, b);
    const Fact difference = facts_[a];
    return difference.op == Op::Sub && difference.operands[1] == b ? Outcome(difference.operands[0])
                                                                   : std::nullopt;
  }

  // Only a power of two has an exact reciprocal.
  Outcome simplify_division(Value a, Value b) {
    int exponent = 0;
    if (!b.is_constant() || std::fabs(std::frexp(as_float(b), &exponent)) != 0.5F || std::abs(exponent) > 120)
      return std::nullopt;
    return binary(Op::FMul, a, std::bit_cast<uint32_t>(1 / as_float(b)));
  }

  // Unlike `mad`, the simpler instructions take an immediate.
  Outcome simplify_fma(Value a, Value b, Value addend) {
    if (a.is_constant()) std::swap(a, b);
    if (equals(b, 1)) return binary(Op::FAdd, a, addend);
    if (equals(b, -1)) return binary(Op::FSub, addend, a);
    return equals(addend, -0.0F) ? Outcome(binary(Op::FMul, a, b)) : std::nullopt;
  }

  // `x > c ? x : c` gives c for a NaN, as the maximum does. They may differ in the sign of a zero.
  Outcome as_float_limit(const Fact& test, Value a, Value b) {
    if (test.op != Op::FCmp || test.operands[0] != a || test.operands[1] != b || b.type() != Type::F32 ||
        !b.is_constant() || !std::isnormal(as_float(b)) || is_equality(test.condition))
      return std::nullopt;
    return binary(test.condition >= Condition::Gt ? Op::FMax : Op::FMin, a, b);
  }

  Outcome simplify_select(Value condition, Value a, Value b) {
    if (!condition.is_result()) return condition.is_constant(1) ? a : b;
    if (a == b || b.is_undefined()) return a;
    if (a.is_undefined()) return b;
    const Fact test = facts_[condition];
    if (test.op == Op::Xor && test.operands[1].is_constant(1))
      return make(Op::Select, a.type(), {test.operands[0], b, a});
    if (a.type() != Type::Bool) return as_float_limit(test, a, b);
    if (a.is_constant(1)) return binary(Op::Or, condition, b);
    const Value if_true = binary(Op::And, condition, a);
    return binary(Op::Or, if_true, binary(Op::And, binary(Op::Xor, condition, 1), b));
  }

  Outcome simplify_with_constant(Op op, Value a, Value constant) {
    const uint64_t bits = constant.bits();
    if (bits == 0) return op == Op::Mul || op == Op::And ? constant : a;
    const Fact inner = facts_[a];
    if (inner.op == op && inner.operands[1].is_constant()) {
      return binary(op, inner.operands[0], binary(op, inner.operands[1], constant));
    }
    if (op == Op::Mul && std::has_single_bit(bits)) return binary(Op::Shl, a, std::countr_zero(bits));
    if (op == Op::Or && bits == all_ones(a.type())) return constant;
    if (op == Op::And && (bits & (bits + 1)) == 0 && facts_.bound(a) <= bits) return a;
    if (op == Op::And && a.type() == Type::I64 && bits <= all_ones(Type::I32)) {
      return resize(binary(Op::And, resize(a, Type::I32), bits), Type::I64);
    }
    if (op == Op::Xor && inner.op == Op::ICmp)
      return compare(negated(inner.condition), inner.operands[0], inner.operands[1]);
    return std::nullopt;
  }

  Outcome simplify_shift(Op op, Value a, Value amount) {
    if (!amount.is_constant()) return std::nullopt;
    const Type type = a.type();
    const uint64_t count = amount.bits();
    if (count == 0 || count >= bit_width(type)) return a;
    const Fact inner = facts_[a];
    const Value inner_count = inner.operands[1];
    if (inner.op == op && inner_count.is_constant() && count + inner_count.bits() < bit_width(type)) {
      return binary(op, inner.operands[0], count + inner_count.bits());
    }
    if (type != Type::I64 || op == Op::Shl) return std::nullopt;
    // LLVM spells the sign extension of a low half as two shifts, and folds a scale into the second.
    if (op == Op::AShr && inner.op == Op::Shl && inner_count.is_constant(32) && count <= 32) {
      return binary(Op::Shl, resize(resize(inner.operands[0], Type::I32), type, Op::SExt), 32 - count);
    }
    return std::nullopt;
  }

  // The 32-bit value that gives `wide` under `extension`, if there is one to be had for nothing.
  Outcome unextended(Value wide, Op extension) {
    const Fact fact = facts_[wide];
    const uint64_t limit = extension == Op::SExt ? INT32_MAX : UINT32_MAX;
    const bool fits = facts_.bound(wide) <= limit || (fact.op == extension) ||
                      (extension == Op::SExt && wide.is_constant() && wide.signed_bits() < 0 &&
                       wide.signed_bits() >= INT32_MIN);
    return fits ? Outcome(resize(wide, Type::I32)) : std::nullopt;
  }

  Outcome simplify_compare(Condition condition, Value a, Value b) {
    if (b.is_constant(0) && (condition == Condition::ULt || condition == Condition::UGe))
      return boolean(condition == Condition::UGe);
    if (b.is_constant() && facts_.bound(a) < b.bits() && condition == as_unsigned(condition)) {
      return boolean(condition == Condition::Ne || condition == Condition::ULt ||
                     condition == Condition::ULe);
    }
    if (a.type() != Type::I64) return std::nullopt;
    for (const Op extension : {Op::SExt, Op::ZExt}) {
      const Outcome narrow_a = unextended(a, extension);
      const Outcome narrow_b = unextended(b, extension);
      if (narrow_a && narrow_b)
        return compare(extension == Op::ZExt ? as_unsigned(condition) : condition, *narrow_a, *narrow_b);
    }
    return std::nullopt;
  }

  Outcome simplify_extension(Op op, Type type, Value a) {
    if (a.is_undefined()) return Value::constant(type, 0);
    const Fact inner = facts_[a];
    if (inner.op == op || inner.op == Op::ZExt) return make(inner.op, type, {inner.operands[0]});
    if (op == Op::SExt && facts_.bound(a) <= all_ones(a.type()) / 2) return make(Op::ZExt, type, {a});
    return std::nullopt;
  }

  // Piece `index` of `whole`, of the size of `type`.
  Outcome simplify_piece(Type type, Value whole, uint32_t index) {
    if (whole.is_undefined()) return Value::undefined(type);
    const unsigned first_bit = index * bit_width(type);
    if (facts_.bound(whole) >> first_bit == 0) return Value::constant(type, 0);
    const Fact inner = facts_[whole];
    const Value source = inner.operands[0];
    const auto piece_of = [&](Value value, unsigned bit) {
      return value.type() == type ? value
                                  : make(Op::Extract, type, {value}, {.index = bit / bit_width(type)});
    };
    const unsigned source_bits = bit_width(source.type());
    switch (inner.op) {
      case Op::ZExt:
      case Op::SExt:
        if (index == 0) return resize(source, type, inner.op);
        break;
      case Op::Trunc: return piece_of(source, first_bit);
      case Op::Pack:
        if (source_bits >= bit_width(type) && first_bit / source_bits < inner.operands.size()) {
          return piece_of(inner.operands[first_bit / source_bits], first_bit % source_bits);
        }
        break;
      case Op::LShr:
      case Op::AShr:
        if (const Value count = inner.operands[1]; count.is_constant() &&
                                                   count.bits() % bit_width(type) == 0 &&
                                                   count.bits() + first_bit < source_bits) {
          return piece_of(source, count.bits() + first_bit);
        }
        break;
      case Op::Input:
        if (inner.input == InputKind::ArgumentBytes) {
          return make(Op::Input, type, {},
                      {.input = inner.input, .index = inner.index, .offset = inner.offset + first_bit / 8});
        }
        break;
      default: break;
    }
    return std::nullopt;
  }

  Outcome simplify_pack(const Instruction& pack) {
    const Value whole = facts_[pack.operands[0]].operands[0];
    if (whole.type() != pack.result().type()) return std::nullopt;
    for (uint32_t i = 0; i < pack.operands.size(); ++i) {
      const Fact piece = facts_[pack.operands[i]];
      if (piece.op != (i == 0 ? Op::Trunc : Op::Extract) || piece.index != i || piece.operands[0] != whole)
        return std::nullopt;
    }
    return whole;
  }

  Outcome simplify_bitcast(Type type, Value a) {
    if (a.type() == type) return a;
    if (a.is_undefined()) return Value::undefined(type);
    const Fact inner = facts_[a];
    if (inner.op == Op::Bitcast) return make(Op::Bitcast, type, {inner.operands[0]});
    return std::nullopt;
  }

  Dominators dominators_;
  Facts facts_;
  std::unordered_multimap<size_t, std::pair<BlockId, Instruction>> known_;
  Rewriter* rewriter_ = nullptr;
};

}  // namespace

void simplify(Function& function) {
  Simplifier simplifier(function);
  Rewriter::run(function, [&](Rewriter& rewriter, Instruction& instruction) {
    return simplifier.visit(rewriter, instruction);
  });
  remove_dead_code(function);
}

}  // namespace cruller::passes
