// What LLVM's passes must know about the GPU.
#pragma once

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/TargetTransformInfo.h>

namespace cruller::frontend {

llvm::TargetTransformInfo target_costs(const llvm::Function& function);

// Pointers into different memories never alias, and constant memory never changes.
class AddressSpaceAliasing : public llvm::AnalysisInfoMixin<AddressSpaceAliasing> {
 public:
  struct Result : llvm::AAResultBase {
    static llvm::AliasResult alias(const llvm::MemoryLocation& a, const llvm::MemoryLocation& b,
                                   llvm::AAQueryInfo& query, const llvm::Instruction* at);
    static llvm::ModRefInfo getModRefInfoMask(const llvm::MemoryLocation& location, llvm::AAQueryInfo& query,
                                              bool ignore_locals);
  };

  static Result run(llvm::Function& /*function*/, llvm::FunctionAnalysisManager& /*analyses*/) {
    return Result();
  }

  static inline llvm::AnalysisKey Key;
};

}  // namespace cruller::frontend
