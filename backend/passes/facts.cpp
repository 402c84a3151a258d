#include "backend/passes/facts.hpp"

#include <algorithm>
#include <bit>

#include "gen/device.hpp"

namespace cruller::passes {

using namespace ir;

namespace {

constexpr uint64_t kUnbounded = ~uint64_t{0};
constexpr uint64_t kMaxLanes = 32;
constexpr uint64_t kMaxGroupSize = gen::kMaxThreadsPerGroup * kMaxLanes;

uint64_t product(uint64_t a, uint64_t b) { return __builtin_mul_overflow(a, b, &a) ? kUnbounded : a; }
uint64_t sum(uint64_t a, uint64_t b) { return __builtin_add_overflow(a, b, &a) ? kUnbounded : a; }

}  // namespace

Facts::Facts(const Function& function) : facts_(function.value_count) {
  for (const Block& block : function.blocks) {
    for (const Instruction& instruction : block.instructions) record(instruction);
  }
}

void Facts::record(const Instruction& instruction) {
  if (instruction.results.size() != 1) return;
  Fact fact{instruction, instruction.op, {}, derive_bound(instruction)};
  std::copy_n(instruction.operands.begin(), std::min(instruction.operands.size(), fact.operands.size()),
              fact.operands.begin());
  const ValueId id = instruction.result().id();
  if (id >= facts_.size()) facts_.resize(2 * id + 1);
  facts_[id] = fact;
}

uint64_t Facts::bound(Value value) const {
  if (value.is_constant()) return value.bits();
  const bool is_known = value.is_result() && value.id() < facts_.size();
  return std::min(is_known ? facts_[value.id()].bound : kUnbounded, all_ones(value.type()));
}

uint64_t Facts::derive_bound(const Instruction& instruction) const {
  const auto of = [&](size_t operand) { return bound(instruction.operands[operand]); };
  const auto is_constant = [&](size_t operand) { return instruction.operands[operand].is_constant(); };
  switch (instruction.op) {
    case Op::Input: {
      const bool is_group_size = instruction.input == InputKind::LocalSize ||
                                 instruction.input == InputKind::EnqueuedLocalSize ||
                                 instruction.input == InputKind::SubGroupCount;
      return is_group_size ? kMaxGroupSize : kUnbounded;
    }
    case Op::LocalId: return kMaxGroupSize - 1;
    case Op::SubGroupId: return gen::kMaxThreadsPerGroup - 1;
    case Op::LaneId: return kMaxLanes - 1;
    case Op::SimdWidth: return kMaxLanes;
    case Op::Clz:
    case Op::Ctz:
    case Op::PopCount: return bit_width(instruction.result().type());
    case Op::Copy:
    case Op::Spread:
    case Op::ZExt:
    case Op::Trunc: return of(0);
    case Op::Add: return sum(of(0), of(1));
    case Op::Mul:
    case Op::UMulWide: return product(of(0), of(1));
    case Op::And:
    case Op::UMin: return std::min(of(0), of(1));
    case Op::UMax: return std::max(of(0), of(1));
    case Op::Select: return std::max(of(1), of(2));
    case Op::Or:
    case Op::Xor: return kUnbounded >> std::countl_zero(of(0) | of(1) | 1);
    case Op::Shl: return of(1) < 64 ? product(of(0), uint64_t{1} << of(1)) : kUnbounded;
    case Op::LShr: return is_constant(1) && of(1) < 64 ? of(0) >> of(1) : of(0);
    default: return kUnbounded;
  }
}

}  // namespace cruller::passes
