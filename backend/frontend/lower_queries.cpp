// The intrinsics whose answers are known before the launch.
#include <llvm/IR/ConstantRange.h>

#include "backend/frontend/lower.hpp"

namespace cruller::frontend {
namespace {

constexpr unsigned kCollectiveAreaBytes = 512;
constexpr unsigned kMaxLocalSize = 1 << 16;  // Local ids reach a thread as 16 bits.

// Null for a sampler that is an argument.
llvm::Value* constant_sampler_bits(llvm::Value* sampler) {
  auto* call = llvm::dyn_cast<llvm::CallInst>(sampler);
  if (call == nullptr) return nullptr;
  llvm::Value* operand = call->getArgOperand(0);
  return call->getCalledFunction()->getName() == kSamplerInitializer ? operand
                                                                     : constant_sampler_bits(operand);
}

class QueryFolder {
 public:
  QueryFolder(llvm::Function& kernel, const KernelSignature& signature)
      : kernel_(kernel), signature_(signature) {}

  // The call's value, or null if only the launch can tell.
  llvm::Value* answer(llvm::CallInst& call, llvm::StringRef name) {
    if (name == "collective_area") return collective_area();
    if (name == "collective_state") return collective_state();
    if (name == "input_sampler_bits") return constant_sampler_bits(call.getArgOperand(0));
    const auto constant = [&](uint32_t value) { return llvm::ConstantInt::get(call.getType(), value); };
    if (name == "simd_width" && signature_.required_sub_group_size != 0) {
      return constant(signature_.required_sub_group_size);
    }
    if (name == "input_group_id_offset" && signature_.uniform_groups) return constant(0);

    const uint32_t required = required_size(call);
    if (name == "local_id") {
      if (required == 1) return constant(0);
      limit(call, 0, required != 0 ? required : kMaxLocalSize);
    } else if (name == "input_local_size" || name == "input_enqueued_local_size") {
      if (required != 0 && (signature_.uniform_groups || name != "input_local_size"))
        return constant(required);
      limit(call, 1, kMaxLocalSize);
    }
    return nullptr;
  }

 private:
  uint32_t required_size(const llvm::CallInst& call) const {
    const auto* dimension =
        call.arg_empty() ? nullptr : llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(0));
    return dimension != nullptr && dimension->getZExtValue() < 3
               ? signature_.required_group_size[dimension->getZExtValue()]
               : 0;
  }

  static void limit(llvm::CallInst& call, uint32_t first, uint32_t end) {
    call.addRangeRetAttr(llvm::ConstantRange(llvm::APInt(32, first), llvm::APInt(32, end)));
  }

  llvm::Value* collective_area() {
    if (area_ == nullptr) {
      auto* type = llvm::ArrayType::get(llvm::Type::getInt8Ty(kernel_.getContext()), kCollectiveAreaBytes);
      area_ = new llvm::GlobalVariable(*kernel_.getParent(), type, false, llvm::GlobalValue::InternalLinkage,
                                       llvm::UndefValue::get(type), "collective_area", nullptr,
                                       llvm::GlobalValue::NotThreadLocal, kLocal);
      area_->setAlignment(llvm::Align(16));
    }
    return area_;
  }

  llvm::Value* collective_state() {
    if (state_ == nullptr) {
      llvm::IRBuilder<> builder(&kernel_.front(), kernel_.front().begin());
      state_ = builder.CreateAlloca(builder.getInt32Ty());
      builder.CreateStore(builder.getInt32(0), state_);
    }
    return state_;
  }

  llvm::Function& kernel_;
  const KernelSignature& signature_;
  llvm::GlobalVariable* area_ = nullptr;
  llvm::Value* state_ = nullptr;
};

}  // namespace

void fold_queries(llvm::Function& kernel, const KernelSignature& signature) {
  QueryFolder folder(kernel, signature);
  for (llvm::CallInst* call : collect<llvm::CallInst>(kernel)) {
    const llvm::StringRef name = gen_intrinsic(call->getCalledFunction());
    if (name.empty()) continue;
    if (llvm::Value* value = folder.answer(*call, name)) replace(*call, value);
  }
}

}  // namespace cruller::frontend
