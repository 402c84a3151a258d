// LLVM intrinsics that a few simpler operations can say.
#include <llvm/IR/PatternMatch.h>

#include "backend/frontend/lower.hpp"

namespace cruller::frontend {
namespace {

using llvm::Instruction;
using llvm::Value;
using Builder = llvm::IRBuilder<>;
namespace intrinsic = llvm::Intrinsic;

class IntrinsicExpander {
 public:
  explicit IntrinsicExpander(llvm::IntrinsicInst& call) : call_(call), builder_(&call) {}

  // What replaces the call, or null if the translator takes it as it is.
  Value* expand() {
    switch (call_.getIntrinsicID()) {
      case intrinsic::fshl: return funnel_shift(true);
      case intrinsic::fshr: return funnel_shift(false);
      case intrinsic::bswap: return swap_bytes();
      case intrinsic::copysign: return copy_sign();
      case intrinsic::is_fpclass: return test_class();
      case intrinsic::minimum: return propagate_nan(builder_.CreateMinNum(argument(0), argument(1)));
      case intrinsic::maximum: return propagate_nan(builder_.CreateMaxNum(argument(0), argument(1)));
      case intrinsic::scmp:
      case intrinsic::ucmp: return compare_three_ways(llvm::cast<llvm::CmpIntrinsic>(call_));
      case intrinsic::is_constant: return builder_.getFalse();
      case intrinsic::ptrmask: return mask_pointer();
      default: break;
    }
    if (auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(&call_)) return with_overflow(*checked);
    const unsigned bits = call_.getType()->getScalarSizeInBits();
    return bits != 0 && bits < 64 && (bits < 8 || !llvm::isPowerOf2_32(bits)) ? widen_odd_integer(bits)
                                                                              : nullptr;
  }

 private:
  Value* argument(unsigned index) const { return call_.getArgOperand(index); }
  static Value* like(const Value* value, uint64_t bits) {
    return llvm::ConstantInt::get(value->getType(), bits);
  }

  Value* as_integer(Value* value) {
    llvm::Type* type = value->getType();
    return builder_.CreateBitCast(value,
                                  type->getWithNewType(builder_.getIntNTy(type->getScalarSizeInBits())));
  }

  Value* funnel_shift(bool left) {
    Value* high = argument(0);
    Value* low = argument(1);
    const unsigned bits = high->getType()->getScalarSizeInBits();
    const auto wrap = [&](Value* count) {
      return llvm::isPowerOf2_32(bits) ? builder_.CreateAnd(count, bits - 1)
                                       : builder_.CreateURem(count, like(count, bits));
    };
    Value* count = wrap(argument(2));
    Value* rest = nullptr;
    const llvm::APInt* known = nullptr;
    if (llvm::PatternMatch::match(count, llvm::PatternMatch::m_APInt(known)) && !known->isZero()) {
      rest = builder_.CreateSub(like(count, bits), count);
    } else if (high == low && llvm::isPowerOf2_32(bits)) {
      rest = wrap(builder_.CreateNeg(argument(2)));
    } else {
      // The other half shifts in two steps, since a count of 0 would shift it by its whole width.
      rest = builder_.CreateSub(like(count, bits - 1), count);
      (left ? low : high) = left ? builder_.CreateLShr(low, 1) : builder_.CreateShl(high, 1);
    }
    return builder_.CreateOr(builder_.CreateShl(high, left ? count : rest),
                             builder_.CreateLShr(low, left ? rest : count));
  }

  Value* swap_bytes() {
    const unsigned size = call_.getType()->getScalarSizeInBits() / 8;
    const unsigned total = call_.getType()->getPrimitiveSizeInBits() / 8;
    llvm::SmallVector<int> order;
    for (unsigned i = 0; i < total; ++i) order.push_back(i / size * size + size - 1 - i % size);
    Value* bytes =
        builder_.CreateBitCast(argument(0), llvm::FixedVectorType::get(builder_.getInt8Ty(), total));
    return builder_.CreateBitCast(builder_.CreateShuffleVector(bytes, order), call_.getType());
  }

  Value* copy_sign() {
    const llvm::APInt sign = llvm::APInt::getSignMask(call_.getType()->getScalarSizeInBits());
    return builder_.CreateBitCast(builder_.CreateOr(builder_.CreateAnd(as_integer(argument(0)), ~sign),
                                                    builder_.CreateAnd(as_integer(argument(1)), sign)),
                                  call_.getType());
  }

  // Each class is a range of magnitudes, with either sign or both.
  Value* test_class() {
    const auto wanted =
        static_cast<llvm::FPClassTest>(llvm::cast<llvm::ConstantInt>(argument(1))->getZExtValue());
    const llvm::fltSemantics& format = argument(0)->getType()->getScalarType()->getFltSemantics();
    const auto bits_of = [](const llvm::APFloat& number) { return number.bitcastToAPInt().getZExtValue(); };
    const uint64_t normal = bits_of(llvm::APFloat::getSmallestNormalized(format));
    const uint64_t infinity = bits_of(llvm::APFloat::getInf(format));
    const uint64_t quiet = bits_of(llvm::APFloat::getQNaN(format));
    const uint64_t sign = bits_of(llvm::APFloat::getZero(format, true));
    const struct {
      llvm::FPClassTest positive, negative;
      uint64_t first, end;
    } classes[] = {{llvm::fcPosZero, llvm::fcNegZero, 0, 1},
                   {llvm::fcPosSubnormal, llvm::fcNegSubnormal, 1, normal},
                   {llvm::fcPosNormal, llvm::fcNegNormal, normal, infinity},
                   {llvm::fcPosInf, llvm::fcNegInf, infinity, infinity + 1},
                   {llvm::fcSNan, llvm::fcSNan, infinity + 1, quiet},
                   {llvm::fcQNan, llvm::fcQNan, quiet, sign}};
    const auto signs = [&](size_t i) {
      return std::pair((wanted & classes[i].positive) != 0, (wanted & classes[i].negative) != 0);
    };

    Value* bits = as_integer(argument(0));
    Value* result = llvm::Constant::getNullValue(call_.getType());
    for (size_t i = 0, next = 0; i < std::size(classes); i = next) {
      while (next < std::size(classes) && signs(next) == signs(i)) ++next;
      const auto [positive, negative] = signs(i);
      if (!positive && !negative) continue;
      Value* tested = positive && negative ? builder_.CreateAnd(bits, sign - 1) : bits;
      Value* offset = builder_.CreateSub(tested, like(bits, classes[i].first | (positive ? 0 : sign)));
      result = builder_.CreateOr(
          builder_.CreateICmpULT(offset, like(bits, classes[next - 1].end - classes[i].first)), result);
    }
    return result;
  }

  Value* propagate_nan(Value* number) {
    return builder_.CreateSelect(builder_.CreateFCmpUNO(argument(0), argument(1)),
                                 llvm::ConstantFP::getNaN(call_.getType()), number);
  }

  Value* compare_three_ways(const llvm::CmpIntrinsic& compare) {
    const auto holds = [&](llvm::CmpInst::Predicate predicate) {
      return builder_.CreateZExt(builder_.CreateICmp(predicate, argument(0), argument(1)), call_.getType());
    };
    return builder_.CreateSub(holds(compare.getGTPredicate()), holds(compare.getLTPredicate()));
  }

  Value* mask_pointer() {
    Value* address = builder_.CreatePtrToInt(argument(0), argument(1)->getType());
    return builder_.CreatePtrAdd(argument(0),
                                 builder_.CreateSub(builder_.CreateAnd(address, argument(1)), address));
  }

  // The upper 64 bits of a product.
  Value* multiply_high(Value* a, Value* b, bool is_signed) {
    const auto low = [&](Value* x) { return builder_.CreateAnd(x, UINT32_MAX); };
    const auto high = [&](Value* x) { return builder_.CreateLShr(x, 32); };
    const auto multiply_add = [&](Value* x, Value* y, Value* z) {
      return builder_.CreateAdd(builder_.CreateMul(x, y), z);
    };
    Value* first = multiply_add(high(a), low(b), high(builder_.CreateMul(low(a), low(b))));
    Value* second = multiply_add(low(a), high(b), low(first));
    Value* result = multiply_add(high(a), high(b), builder_.CreateAdd(high(first), high(second)));
    if (!is_signed) return result;
    return builder_.CreateSub(result, builder_.CreateAdd(builder_.CreateAnd(builder_.CreateAShr(a, 63), b),
                                                         builder_.CreateAnd(builder_.CreateAShr(b, 63), a)));
  }

  Value* product_overflows(Value* a, Value* b, Value* product, bool is_signed) {
    llvm::Type* wide = a->getType()->getWithNewBitWidth(64);
    const auto widen = [&](Value* x) { return builder_.CreateIntCast(x, wide, is_signed); };
    Value* low = builder_.CreateMul(widen(a), widen(b));
    Value* overflows = builder_.CreateICmpNE(low, widen(product));
    if (a->getType()->getScalarSizeInBits() <= 32) return overflows;
    Value* extension = is_signed ? builder_.CreateAShr(low, 63) : like(low, 0);
    return builder_.CreateOr(overflows,
                             builder_.CreateICmpNE(multiply_high(widen(a), widen(b), is_signed), extension));
  }

  Value* with_overflow(const llvm::WithOverflowInst& checked) {
    Value* a = argument(0);
    Value* b = argument(1);
    Value* result = builder_.CreateBinOp(checked.getBinaryOp(), a, b);
    const bool adds = checked.getBinaryOp() == Instruction::Add;
    Value* overflows = nullptr;
    if (checked.getBinaryOp() == Instruction::Mul) {
      overflows = product_overflows(a, b, result, checked.isSigned());
    } else if (checked.isSigned()) {
      Value* should_fall =
          adds ? builder_.CreateICmpSLT(b, like(b, 0)) : builder_.CreateICmpSGT(b, like(b, 0));
      overflows = builder_.CreateXor(should_fall, builder_.CreateICmpSLT(result, a));
    } else {
      overflows = adds ? builder_.CreateICmpULT(result, a) : builder_.CreateICmpULT(a, b);
    }
    Value* pair = builder_.CreateInsertValue(llvm::PoisonValue::get(call_.getType()), result, 0);
    return builder_.CreateInsertValue(pair, overflows, 1);
  }

  // These operations depend on where an integer ends. Moved to the top of 64 bits, it ends where those do.
  Value* widen_odd_integer(unsigned bits) {
    llvm::Type* type = call_.getType();
    if (!type->isIntOrIntVectorTy()) return nullptr;
    const intrinsic::ID id = call_.getIntrinsicID();
    llvm::Type* wide = type->getWithNewBitWidth(64);
    const auto raised = [&](unsigned index) {
      return builder_.CreateShl(builder_.CreateZExt(argument(index), wide), 64 - bits);
    };
    Value* result = nullptr;
    if (llvm::isa<llvm::SaturatingInst>(call_)) {
      result = builder_.CreateLShr(builder_.CreateBinaryIntrinsic(id, raised(0), raised(1)), 64 - bits);
    } else if (id == intrinsic::bitreverse) {
      result = builder_.CreateUnaryIntrinsic(id, raised(0));
    } else if (id == intrinsic::ctlz || id == intrinsic::cttz) {
      Value* operand = id == intrinsic::ctlz ? raised(0) : builder_.CreateZExt(argument(0), wide);
      Value* count = builder_.CreateBinaryIntrinsic(id, operand, builder_.getFalse());
      result = builder_.CreateBinaryIntrinsic(intrinsic::umin, count, like(count, bits));
    }
    return result != nullptr ? builder_.CreateTrunc(result, type) : nullptr;
  }

  llvm::IntrinsicInst& call_;
  Builder builder_;
};

}  // namespace

void expand_intrinsics(llvm::Function& kernel) {
  for (llvm::IntrinsicInst* call : collect<llvm::IntrinsicInst>(kernel)) {
    if (Value* value = IntrinsicExpander(*call).expand()) replace(*call, value);
  }
}

}  // namespace cruller::frontend
