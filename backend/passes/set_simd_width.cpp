// Private memory is interleaved in small granules: lanes mostly use the same index, and then share cache
// lines.
#include "backend/passes/passes.hpp"
#include "backend/passes/rewriter.hpp"

namespace cruller::passes {
namespace {

using namespace ir;

Value scratch_address(const Builder& builder, const Instruction& access, Value offset, unsigned width) {
  const unsigned granule = builder.function().private_granule;
  const Value base = builder.emit(Op::PrivateBase, Type::I32, {});
  Value lane_base = builder.binary(Op::Add, base,
                                   builder.binary(Op::Mul, builder.emit(Op::LaneId, Type::I32, {}), granule));
  if (access.alignment < granule) {
    lane_base = builder.binary(Op::Add, lane_base, builder.binary(Op::And, offset, granule - 1));
    offset = builder.binary(Op::And, offset, ~uint64_t{granule - 1});
  }
  return builder.binary(Op::Add, lane_base, builder.binary(Op::Mul, offset, width));
}

}  // namespace

void set_simd_width(Function& function, unsigned width) {
  Rewriter::run(function, [&](Rewriter& rewriter, Instruction& instruction) {
    if (instruction.op == Op::SimdWidth) {
      rewriter.replace(instruction.result(), i32(width));
      return true;
    }
    if (has_address(instruction.op) && instruction.space == Space::Private) {
      if (instruction.op == Op::Atomic) instruction.alignment = 4;
      instruction.operands[0] = scratch_address(rewriter, instruction, instruction.operands[0], width);
      instruction.space = Space::Scratch;
    }
    return false;
  });
}

}  // namespace cruller::passes
