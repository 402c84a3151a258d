// What a kernel's `restrict` arguments promise, and what they do not.
#include "backend/frontend/accesses.hpp"
#include "backend/frontend/lower.hpp"

namespace cruller::frontend {

void weaken_restrict(llvm::Function& kernel) {
  const bool has_fence = llvm::any_of(collect<llvm::CallInst>(kernel), [](const llvm::CallInst* call) {
    return gen_intrinsic(call->getCalledFunction()) == "fence";
  });
  if (!has_fence) return;
  for (llvm::Argument& argument : kernel.args()) argument.removeAttr(llvm::Attribute::NoAlias);
}

void mark_invariant_loads(llvm::Function& kernel) {
  llvm::SmallPtrSet<const llvm::Value*, 8> unwritten;
  for (const llvm::Argument& argument : kernel.args()) {
    if (argument.hasNoAliasAttr() && argument.getType()->getPointerAddressSpace() == kGlobal)
      unwritten.insert(&argument);
  }
  if (unwritten.empty()) return;
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const std::optional<unsigned> operand = address_operand(instruction, kGlobal);
    if (!operand || llvm::isa<llvm::LoadInst>(instruction)) continue;
    for (const llvm::Value* object : objects_of(instruction.getOperand(*operand))) {
      if (!llvm::isa<llvm::Argument, llvm::GlobalVariable>(object)) return;
      unwritten.erase(object);
    }
  }
  for (llvm::LoadInst* load : collect<llvm::LoadInst>(kernel)) {
    const auto is_unwritten = [&](const llvm::Value* object) { return unwritten.contains(object); };
    if (load->isSimple() && llvm::all_of(objects_of(load->getPointerOperand()), is_unwritten)) {
      load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(kernel.getContext(), {}));
    }
  }
}

}  // namespace cruller::frontend
