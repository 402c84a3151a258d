// The intrinsics of LLVM and of backend/builtins/intrinsics.h.
#include "backend/frontend/translator.hpp"
#include "backend/ir/names.hpp"

namespace cruller::frontend {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;
namespace intrinsic = llvm::Intrinsic;

struct DirectIntrinsic {
  intrinsic::ID id;
  Op op;
  unsigned operands;
  bool is_signed = false;
};

constexpr DirectIntrinsic kDirectIntrinsics[] = {
    {intrinsic::fma, Op::Fma, 3},
    {intrinsic::fmuladd, Op::Fma, 3},
    {intrinsic::fabs, Op::FAbs, 1},
    {intrinsic::minnum, Op::FMin, 2},
    {intrinsic::maxnum, Op::FMax, 2},
#if LLVM_VERSION_MAJOR >= 20
    {intrinsic::minimumnum, Op::FMin, 2},
    {intrinsic::maximumnum, Op::FMax, 2},
#endif
    {intrinsic::floor, Op::Floor, 1},
    {intrinsic::ceil, Op::Ceil, 1},
    {intrinsic::trunc, Op::RoundZero, 1},
    {intrinsic::rint, Op::RoundEven, 1},
    {intrinsic::nearbyint, Op::RoundEven, 1},
    {intrinsic::roundeven, Op::RoundEven, 1},
    {intrinsic::umin, Op::UMin, 2},
    {intrinsic::umax, Op::UMax, 2},
    {intrinsic::smin, Op::SMin, 2, true},
    {intrinsic::smax, Op::SMax, 2, true},
    {intrinsic::abs, Op::Abs, 1, true},
    {intrinsic::uadd_sat, Op::UAddSat, 2},
    {intrinsic::sadd_sat, Op::SAddSat, 2},
    {intrinsic::usub_sat, Op::USubSat, 2},
    {intrinsic::ssub_sat, Op::SSubSat, 2},
    {intrinsic::ctlz, Op::Clz, 1},
    {intrinsic::cttz, Op::Ctz, 1},
    {intrinsic::ctpop, Op::PopCount, 1},
    {intrinsic::bitreverse, Op::BitReverse, 1},
};

std::optional<Op> find_op(llvm::StringRef name) {
  const auto* row = std::ranges::find(ir::kOpInfo, std::string_view(name), &ir::OpInfo::name);
  return row == std::end(ir::kOpInfo) ? std::nullopt : std::optional(static_cast<Op>(row - ir::kOpInfo));
}

template <typename Enum>
std::optional<Enum> find_name(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

}  // namespace

uint64_t Translator::known(const llvm::Value* value) {
  const Value constant = scalar(value);
  if (constant.is_constant()) return constant.bits();
  unsupported(value->getType()->isTargetExtTy() ? "choosing an image or a sampler at run time"
                                                : "a variable where this built-in needs a constant");
}

Translator::Parts Translator::llvm_intrinsic(const llvm::IntrinsicInst& instruction) {
  const intrinsic::ID id = instruction.getIntrinsicID();
  const auto* direct = std::ranges::find(kDirectIntrinsics, id, &DirectIntrinsic::id);
  if (direct != std::end(kDirectIntrinsics)) {
    return elementwise(direct->op, instruction.getType(), {instruction.op_begin(), direct->operands},
                       direct->is_signed);
  }
  switch (id) {
    case intrinsic::fptoui_sat:
    case intrinsic::fptosi_sat: {
      const Type type = scalar_type(instruction.getType());
      if (type == Type::Bool || bit_width(type) != instruction.getType()->getScalarSizeInBits()) break;
      Parts values = parts(instruction.getArgOperand(0));
      for (Value& value : values)
        value = builder_.emit(id == intrinsic::fptoui_sat ? Op::FToU : Op::FToS, type, {value});
      return values;
    }
    case intrinsic::expect:
    case intrinsic::expect_with_probability:
    case intrinsic::canonicalize:
    case intrinsic::arithmetic_fence: return parts(instruction.getArgOperand(0));
    case intrinsic::trap:
    case intrinsic::debugtrap:
    case intrinsic::prefetch:
    case intrinsic::donothing: return {};
    default:
      if (instruction.isAssumeLikeIntrinsic() && instruction.getType()->isVoidTy()) return {};
  }
  unsupported("the operation '" + instruction.getCalledFunction()->getName() + "'");
}

Value Translator::query(llvm::StringRef name, const llvm::CallInst& instruction) {
  const std::optional<InputKind> kind = find_name<InputKind>(ir::kInputNames, name);
  if (!kind) unsupported("the query '" + name + "'");
  const uint64_t index = instruction.arg_empty() ? 0 : known(instruction.getArgOperand(0));
  if (kind == InputKind::SamplerBits && (index & kSamplerArgument) == 0) return ir::i32(index);
  return input(*kind, scalar_type(instruction.getType()), static_cast<uint32_t>(index & ~kSamplerArgument));
}

Translator::Parts Translator::image_access(Op op, const llvm::CallInst& instruction) {
  Parts operands;
  if (op == Op::Sample) {
    const uint64_t handle = known(instruction.getArgOperand(1));
    const Sampler sampler{(handle & kSamplerArgument) != 0,
                          static_cast<uint32_t>(handle & ~kSamplerArgument)};
    std::vector<Sampler>& table = function_.samplers;
    if (!llvm::is_contained(table, sampler)) table.push_back(sampler);
    operands.push_back(ir::i32(std::ranges::find(table, sampler) - table.begin()));
  }
  for (const llvm::Use& operand : llvm::drop_begin(instruction.args(), op == Op::Sample ? 2 : 1)) {
    operands.append(parts(operand));
  }
  const auto image = static_cast<uint32_t>(known(instruction.getArgOperand(0)));
  const unsigned count = instruction.getType()->isVoidTy() ? 0 : undefined(instruction.getType()).size();
  const Type type = count == 0 ? Type::F32 : scalar_type(instruction.getType());
  const auto& results = builder_.append(op, type, count, operands, {.index = image}).results;
  return {results.begin(), results.end()};
}

Translator::Parts Translator::call(const llvm::CallInst& instruction) {
  if (const auto* known = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) return llvm_intrinsic(*known);
  const llvm::Function* callee = instruction.getCalledFunction();
  if (callee->getName() == kSamplerInitializer)
    return {Value::constant(address_type_, known(instruction.getArgOperand(0)) & ~kSamplerArgument)};

  llvm::StringRef name = gen_intrinsic(callee);
  if (name.consume_front("input_")) return {query(name, instruction)};
  ir::Attributes attributes;
  std::optional<Op> op = find_op(name);
  if (const auto operation = find_name<ir::Operation>(ir::kOperationNames, name.rsplit('_').second);
      !op && operation) {
    op = find_op(name.rsplit('_').first);
    attributes.operation = *operation;
  }
  if (!op) fail(instruction, "call to undefined function '" + identifier(*callee) + "'");

  Parts operands;
  switch (*op) {
    case Op::Copy:  // Between opaque types and what stands for them, which may be narrower.
      return {extend(builder_, scalar(instruction.getArgOperand(0)),
                     bit_width(scalar_type(instruction.getArgOperand(0)->getType())),
                     scalar_type(instruction.getType()), true)};
    case Op::Sample:
    case Op::ImageFetch:
    case Op::ImageLoad:
    case Op::ImageBlockLoad:
    case Op::ImageBlockStore:
    case Op::ImageStore: return image_access(*op, instruction);
    case Op::GroupId:
    case Op::LocalId:
    case Op::Fence: attributes.index = known(instruction.getArgOperand(0)); break;
    default:
      for (const llvm::Use& operand : instruction.args()) operands.append(parts(operand));
  }
  const Parts shape = undefined(instruction.getType());
  const Type type = shape.empty() ? Type::I32 : shape.front().type();
  const auto& results = builder_.append(*op, type, shape.size(), operands, attributes).results;
  return {results.begin(), results.end()};
}

}  // namespace cruller::frontend
