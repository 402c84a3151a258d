// Arithmetic that the hardware lacks and the library has.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/DivisionByConstantInfo.h>
#include <llvm/Support/KnownBits.h>

#include "backend/frontend/lower.hpp"

namespace cruller::frontend {
namespace {

using llvm::Instruction;
using llvm::Value;
using Builder = llvm::IRBuilder<>;
namespace intrinsic = llvm::Intrinsic;

llvm::StringRef type_name(const llvm::Type* type, bool is_signed) {
  if (type->isIntegerTy(32)) return "int";
  if (type->isIntegerTy()) return is_signed ? "long" : "unsigned long";
  return type->isHalfTy() ? "half" : type->isFloatTy() ? "float" : "double";
}

class LibraryCalls {
 public:
  LibraryCalls(Instruction& instruction, Library& library)
      : instruction_(instruction), builder_(&instruction), library_(library) {}

  // What replaces the instruction, or null if it has an opcode.
  Value* lower() {
    switch (instruction_.getOpcode()) {
      case Instruction::UDiv:
      case Instruction::URem: return divide_integers(false);
      case Instruction::SDiv:
      case Instruction::SRem: return divide_integers(true);
      case Instruction::FDiv: return divide_floats();
      case Instruction::FRem: return call("fmod", {operand(0), operand(1)});
      default: break;
    }
    auto* math = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction_);
    if (math == nullptr) return nullptr;
    const llvm::StringRef name = library_name(*math);
    return name.empty() ? nullptr : call(name, llvm::SmallVector<Value*>(math->args()));
  }

 private:
  Value* operand(unsigned index) const { return instruction_.getOperand(index); }

  static llvm::StringRef library_name(const llvm::IntrinsicInst& math) {
    const bool has_opcode = math.getType()->getScalarType()->isFloatTy();
    switch (math.getIntrinsicID()) {
      case intrinsic::rint:
      case intrinsic::nearbyint:
      case intrinsic::roundeven: return has_opcode ? "" : "rint";
      case intrinsic::floor: return has_opcode ? "" : "floor";
      case intrinsic::ceil: return has_opcode ? "" : "ceil";
      case intrinsic::trunc: return has_opcode ? "" : "trunc";
      case intrinsic::powi: return "pown";
      default: break;
    }
    constexpr llvm::StringLiteral kSameName[] = {"sqrt", "round", "ldexp", "pow",  "exp",  "exp2", "exp10",
                                                 "log",  "log2",  "log10", "sin",  "cos",  "tan",  "asin",
                                                 "acos", "atan",  "atan2", "sinh", "cosh", "tanh"};
    const llvm::StringRef name = intrinsic::getBaseName(math.getIntrinsicID()).split('.').second;
    return llvm::is_contained(kSameName, name) ? name : "";
  }

  Value* call(llvm::StringRef name, llvm::ArrayRef<Value*> arguments, bool is_signed = false) {
    llvm::SmallVector<llvm::StringRef> types;
    for (const Value* argument : arguments)
      types.push_back(type_name(argument->getType()->getScalarType(), is_signed));
    const std::string signature = (name + "(" + llvm::join(types, ", ") + ")").str();
    llvm::Function* callee = library_.find(signature);
    if (callee == nullptr) fail(instruction_, "call to undefined function '" + signature + "'");
    return call_for_each_element(builder_, *callee, arguments.front()->getType(), arguments);
  }

  bool fits_32_bits(const Value* value, bool is_signed) const {
    const llvm::DataLayout& layout = instruction_.getDataLayout();
    // The most negative dividend is left out: its quotient by -1 needs 33 bits.
    return is_signed ? llvm::ComputeMaxSignificantBits(value, layout) < 32
                     : llvm::computeKnownBits(value, layout).countMaxActiveBits() <= 32;
  }

  Value* divide_integers(bool is_signed) {
    llvm::Type* type = instruction_.getType();
    const unsigned bits = type->getScalarSizeInBits();
    if (bits <= 32 || bits > 64) return nullptr;
    const bool narrows = fits_32_bits(operand(0), is_signed) && fits_32_bits(operand(1), is_signed);
    llvm::Type* working = type->getWithNewBitWidth(narrows ? 32 : 64);
    Value* a = builder_.CreateIntCast(operand(0), working, is_signed);
    Value* b = builder_.CreateIntCast(operand(1), working, is_signed);
    const auto opcode = static_cast<Instruction::BinaryOps>(instruction_.getOpcode());
    const bool is_quotient = opcode == Instruction::UDiv || opcode == Instruction::SDiv;

    Value* result = nullptr;
    if (narrows) {
      result = builder_.CreateBinOp(opcode, a, b);
    } else if (Value* quotient = cheap_quotient(a, b, is_signed)) {
      result = is_quotient ? quotient : builder_.CreateSub(a, builder_.CreateMul(quotient, b));
    } else {
      result = call(is_quotient ? "__divide" : "__remainder", {a, b}, is_signed);
    }
    return builder_.CreateIntCast(result, type, is_signed);
  }

  // Of 64-bit integers, where there is a way without a loop.
  Value* cheap_quotient(Value* a, Value* b, bool is_signed) {
    llvm::Type* type = a->getType();
    if (!is_signed && fits_32_bits(a, false)) {  // A group or local id by an `int`, most often.
      llvm::Type* word = type->getWithNewBitWidth(32);
      Value* is_large = builder_.CreateIsNotNull(builder_.CreateTrunc(builder_.CreateLShr(b, 32), word));
      Value* divisor =
          builder_.CreateSelect(is_large, llvm::ConstantInt::get(word, 1), builder_.CreateTrunc(b, word));
      Value* quotient = builder_.CreateUDiv(builder_.CreateTrunc(a, word), divisor);
      return builder_.CreateZExt(builder_.CreateSelect(is_large, llvm::ConstantInt::get(word, 0), quotient),
                                 type);
    }
    const llvm::APInt* divisor = nullptr;
    if (!llvm::PatternMatch::match(b, llvm::PatternMatch::m_APInt(divisor)) || divisor->isZero())
      return nullptr;
    if (!is_signed) return divide_by_constant(a, *divisor);
    Value* size = divide_by_constant(builder_.CreateBinaryIntrinsic(intrinsic::abs, a, builder_.getFalse()),
                                     divisor->abs());
    return builder_.CreateSelect(builder_.CreateIsNeg(builder_.CreateXor(a, b)), builder_.CreateNeg(size),
                                 size);
  }

  Value* divide_by_constant(Value* a, const llvm::APInt& divisor) {
    if (divisor.isPowerOf2()) return builder_.CreateLShr(a, divisor.logBase2());
    const auto magic = llvm::UnsignedDivisionByConstantInfo::get(divisor);
    Value* high = call("mul_hi", {builder_.CreateLShr(a, magic.PreShift),
                                  llvm::ConstantInt::get(a->getType(), magic.Magic)});
    if (magic.IsAdd) high = builder_.CreateAdd(builder_.CreateLShr(builder_.CreateSub(a, high), 1), high);
    return builder_.CreateLShr(high, magic.PostShift);
  }

  Value* divide_floats() {
    llvm::Type* type = instruction_.getType();
    if (!type->getScalarType()->isFloatTy()) return call("__divide", {operand(0), operand(1)});
    // The two roundings of a product with the inverse fit in the 2.5 ulp that division is allowed.
    auto* divisor = llvm::dyn_cast<llvm::Constant>(operand(1));
    if (divisor != nullptr && divisor->isNormalFP() && !library_.options().exact_divide_sqrt) {
      auto* inverse =
          llvm::cast<llvm::Constant>(builder_.CreateFDiv(llvm::ConstantFP::get(type, 1), divisor));
      if (inverse->isNormalFP()) return builder_.CreateFMul(operand(0), inverse);
    }
    return instruction_.hasAllowReciprocal() ? nullptr : call("__divide", {operand(0), operand(1)});
  }

  Instruction& instruction_;
  Builder builder_;
  Library& library_;
};

}  // namespace

bool lower_to_library_calls(llvm::Function& kernel, Library& library) {
  bool changed = false;
  for (Instruction* instruction : collect<Instruction>(kernel)) {
    if (!instruction->isIntDivRem() && !instruction->getType()->isFPOrFPVectorTy()) continue;
    if (Value* value = LibraryCalls(*instruction, library).lower()) {
      replace(*instruction, value);
      changed = true;
    }
  }
  return changed;
}

}  // namespace cruller::frontend
