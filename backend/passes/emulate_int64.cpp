// 64-bit integers for parts that have none. Each value becomes a pack of two halves, and its users work on
// those. Simplification then drops the packs, and the high halves that are zero or that nothing reads.
// These parts are offered no double (Dialect::of), so the only float that meets a pair is f32.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>

#include "backend/error.hpp"
#include "backend/passes/emulate_int64_pairs.hpp"
#include "backend/passes/facts.hpp"
#include "backend/passes/passes.hpp"
#include "backend/passes/rewriter.hpp"

namespace cruller::passes {
namespace {

using namespace ir;

// What one message moves. The addresses of any further ones would need 64-bit additions.
constexpr size_t kDwordsPerMessage = 4;

bool is_wide(Value value) { return value.type() == Type::I64; }

void split_phis(Function& function) {
  for (Block& block : function.blocks) {
    std::vector<Instruction> added;
    const size_t count = phis(block).size();
    std::vector<Instruction> packs;
    for (size_t i = 0; i < count; ++i) {
      const Instruction phi = block.instructions[i];
      if (!is_wide(phi.result())) continue;
      std::array<Instruction, 2> halves = {phi, phi};
      for (uint32_t half = 0; half < halves.size(); ++half) {
        halves[half].results = {function.new_value(Type::I32)};
        for (size_t edge = 0; edge < block.predecessors.size(); ++edge) {
          halves[half].operands[edge] = build_at_end(
              function, block.predecessors[edge],
              [&](const Builder& builder) { return builder.extract(phi.operands[edge], Type::I32, half); });
        }
      }
      packs.push_back({{}, Op::Pack, phi.results, {halves[0].result(), halves[1].result()}});
      block.instructions[i] = halves[0];
      added.push_back(halves[1]);
    }
    added.insert(added.end(), packs.begin(), packs.end());
    block.instructions.insert(block.instructions.begin() + count, added.begin(), added.end());
  }
}

class Int64Emulator {
 public:
  explicit Int64Emulator(const Function& function) : facts_(function) {}

  bool visit(Rewriter& rewriter, const Instruction& instruction) {
    if (std::ranges::none_of(instruction.results, is_wide) &&
        std::ranges::none_of(instruction.operands, is_wide))
      return false;
    const PairBuilder pairs(rewriter);
    switch (instruction.op) {
      case Op::Load:
      case Op::Store: return cut_access(rewriter, instruction);
      case Op::Input:
      case Op::Atomic:
      case Op::ImageBlockLoad:
      case Op::ImageBlockStore: return false;
      default: break;
    }
    const Value result = instruction.result();
    if (!is_wide(result)) {
      rewriter.replace(result, narrow_result(pairs, instruction));
      return true;
    }
    Pair pair = wide_result(pairs, instruction);
    if (facts_.bound(result) <= UINT32_MAX) pair.high = i32(0);
    const Value whole = pairs.whole(pair);
    halves_[whole.id()] = pair;
    rewriter.replace(result, whole);
    return true;
  }

 private:
  Pair split(const Builder& builder, Value value) const {
    if (value.is_constant()) return Pair::constant(value.bits());
    if (value.is_undefined()) return {Value::undefined(Type::I32), Value::undefined(Type::I32)};
    if (const auto known = halves_.find(value.id()); known != halves_.end()) return known->second;
    const Value low = builder.extract(value, Type::I32, 0);
    return {low, facts_.bound(value) <= UINT32_MAX ? i32(0) : builder.extract(value, Type::I32, 1)};
  }

  Value narrow_result(const PairBuilder& pairs, const Instruction& instruction) const {
    const Type type = instruction.result().type();
    const Pair a = split(pairs, instruction.operands[0]);
    switch (instruction.op) {
      case Op::ICmp: return pairs.holds(instruction.condition, a, split(pairs, instruction.operands[1]));
      case Op::Trunc: return pairs.resize(a.low, type);
      case Op::Extract: {
        const unsigned pieces = 32 / bit_width(type);
        const Value half = instruction.index < pieces ? a.low : a.high;
        return pieces == 1 ? half : pairs.extract(half, type, instruction.index % pieces);
      }
      case Op::UToF:
      case Op::SToF: {
        const bool is_signed = instruction.op == Op::SToF;
        if (a.high.is_constant(0)) return pairs.emit(Op::UToF, type, {a.low});
        if (is_signed && is_sign_of(a.high, a.low)) return pairs.emit(Op::SToF, type, {a.low});
        return pairs.to_float(a, is_signed);
      }
      default: refuse(instruction);
    }
  }

  Pair wide_result(const PairBuilder& pairs, const Instruction& instruction) {
    const Op op = instruction.op;
    const Value first = instruction.operands.front();
    const Value last = instruction.operands.back();
    switch (op) {
      case Op::ZExt: return {pairs.resize(first, Type::I32), i32(0)};
      case Op::SExt: {
        const Value low = pairs.resize(first, Type::I32, true);
        const Value high = pairs.binary(Op::AShr, low, 31);
        signs_[high.id()] = low;
        return {low, high};
      }
      case Op::Pack: return pack(pairs, instruction);
      case Op::UMulWide:
      case Op::SMulWide: return pairs.full_product(first, last, op == Op::SMulWide);
      case Op::FToU: return pairs.truncate_unsigned(first);
      case Op::FToS: return pairs.truncate_signed(first);
      case Op::Select: {
        const Pair if_true = split(pairs, instruction.operands[1]);
        return pairs.choose(first, if_true, split(pairs, last));
      }
      default: break;
    }
    const Pair a = split(pairs, first);
    switch (op) {
      case Op::Copy: return a;
      case Op::Abs: return pairs.with_sign(a, pairs.binary(Op::AShr, a.high, 31));
      case Op::Reduce:
      case Op::Scan:
      case Op::ScanBefore: return pairs.across_lanes(op, instruction.operation, a);
      default: break;
    }
    const Pair b = split(pairs, last);
    switch (op) {
      case Op::Add:
      case Op::PtrAdd: return pairs.combine(Operation::Add, a, b);
      case Op::Sub: return pairs.combine(Operation::Sub, a, b);
      case Op::Mul: return pairs.combine(Operation::Mul, a, b);
      case Op::And: return pairs.combine(Operation::And, a, b);
      case Op::Or: return pairs.combine(Operation::Or, a, b);
      case Op::Xor: return pairs.combine(Operation::Xor, a, b);
      case Op::SMin: return pairs.combine(Operation::Min, a, b);
      case Op::SMax: return pairs.combine(Operation::Max, a, b);
      case Op::UMin: return pairs.combine(Operation::UMin, a, b);
      case Op::UMax: return pairs.combine(Operation::UMax, a, b);
      case Op::Shl:
      case Op::LShr:
      case Op::AShr: return pairs.shift(op, a, b.low);
      default: refuse(instruction);
    }
  }

  static Pair pack(const Builder& builder, const Instruction& instruction) {
    const std::span pieces(instruction.operands.data(), instruction.operands.size());
    if (pieces.size() == 2) return {pieces[0], pieces[1]};
    const Value low = builder.append(Op::Pack, Type::I32, 1, pieces.first(pieces.size() / 2)).result();
    return {low, builder.append(Op::Pack, Type::I32, 1, pieces.last(pieces.size() / 2)).result()};
  }

  bool is_sign_of(Value high, Value low) const {
    const auto known = high.is_result() ? signs_.find(high.id()) : signs_.end();
    return known != signs_.end() && known->second == low;
  }

  bool cut_access(const Rewriter& rewriter, const Instruction& access) const {
    const std::span<const Value> elements = elements_of(access);
    if (elements.size() <= kDwordsPerMessage) return false;
    const PairBuilder pairs(rewriter);
    const Pair base = split(rewriter, access.operands[0]);
    for (size_t first = 0; first < elements.size(); first += kDwordsPerMessage) {
      const auto part = elements.subspan(first, std::min(elements.size() - first, kDwordsPerMessage));
      Instruction message = access;
      message.alignment = std::gcd(access.alignment, 4 * first);
      message.operands = {pairs.whole(pairs.combine(Operation::Add, base, Pair::constant(4 * first)))};
      if (access.op == Op::Load) {
        message.results.assign(part.begin(), part.end());
      } else {
        message.operands.insert(message.operands.end(), part.begin(), part.end());
      }
      rewriter.append(std::move(message));
    }
    return true;
  }

  [[noreturn]] static void refuse(const Instruction& instruction) {
    throw CompileError(fmt::format("internal error: no 32-bit form of {}", info(instruction.op).name));
  }

  Facts facts_;
  std::unordered_map<ValueId, Pair> halves_;  // Of the packs that this pass has made.
  std::unordered_map<ValueId, Value> signs_;  // The value whose sign a high half repeats.
};

}  // namespace

void emulate_int64(Function& function) {
  split_phis(function);
  Int64Emulator emulator(function);
  Rewriter::run(function, [&](Rewriter& rewriter, const Instruction& instruction) {
    return emulator.visit(rewriter, instruction);
  });
}

}  // namespace cruller::passes
