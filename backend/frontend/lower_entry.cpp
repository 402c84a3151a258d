// A kernel's entry: where its code is, and how its structure arguments arrive.
#include "backend/frontend/lower.hpp"

namespace cruller::frontend {
namespace {

constexpr llvm::StringLiteral kArgumentPosition = "argument-position";

}  // namespace

void adopt_kernel_body(llvm::Function& kernel) {
  llvm::Function* body = kernel.getParent()->getFunction((kKernelBodyPrefix + kernel.getName()).str());
  if (body == nullptr || body->isDeclaration() || !body->hasOneUse() ||
      body->getFunctionType() != kernel.getFunctionType())
    return;
  for (llvm::BasicBlock& block : kernel) block.dropAllReferences();
  kernel.erase(kernel.begin(), kernel.end());
  kernel.splice(kernel.end(), body);
  for (llvm::Argument& argument : body->args())
    argument.replaceAllUsesWith(kernel.getArg(argument.getArgNo()));
  kernel.setSubprogram(body->getSubprogram());
  body->deleteBody();
}

// Where the kernel only reads the copy, LLVM removes it again.
void lower_structure_arguments(llvm::Function& kernel) {
  llvm::IRBuilder<> builder(&kernel.front(), kernel.front().begin());
  for (llvm::Argument& argument : kernel.args()) {
    if (!argument.hasByValAttr()) continue;
    llvm::Type* type = argument.getParamByValType();
    const llvm::Align alignment = argument.getParamAlign().valueOrOne();
    auto* bytes =
        new llvm::GlobalVariable(*kernel.getParent(), type, true, llvm::GlobalValue::ExternalLinkage, nullptr,
                                 "argument.", nullptr, llvm::GlobalValue::NotThreadLocal, kConstant);
    bytes->setAlignment(alignment);
    bytes->addAttribute(kArgumentPosition, std::to_string(argument.getArgNo()));
    llvm::AllocaInst* copy = builder.CreateAlloca(type);
    copy->setAlignment(alignment);
    argument.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, alignment, bytes, alignment, kernel.getDataLayout().getTypeAllocSize(type));
  }
}

std::optional<unsigned> structure_argument(const llvm::Value& value) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value);
  if (variable == nullptr || !variable->hasAttribute(kArgumentPosition)) return std::nullopt;
  return std::stoul(variable->getAttribute(kArgumentPosition).getValueAsString().str());
}

}  // namespace cruller::frontend
