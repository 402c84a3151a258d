// The generic pointers whose memory LLVM could not infer. Their SpaceTag tells it at run time.
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "backend/frontend/accesses.hpp"
#include "backend/frontend/lower.hpp"

namespace cruller::frontend {
namespace {

using SpaceSet = unsigned;
constexpr SpaceSet only(unsigned space) { return 1U << (space == kConstant ? kGlobal : space); }

// The memories of the pointers that a value or a constant inside it casts to generic.
SpaceSet spaces_cast_in(const llvm::User& user) {
  SpaceSet spaces = 0;
  if (const auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastOperator>(&user))
    spaces = only(cast->getSrcAddressSpace());
  for (const llvm::Value* operand : user.operands()) {
    if (llvm::isa<llvm::ConstantExpr, llvm::ConstantAggregate>(operand)) {
      spaces |= spaces_cast_in(*llvm::cast<llvm::User>(operand));
    }
  }
  return spaces;
}

class GenericPointers {
 public:
  explicit GenericPointers(llvm::Function& kernel) {
    for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
      reachable_ |= spaces_cast_in(instruction);
      if (llvm::isa<llvm::PtrToIntInst>(instruction)) {
        reachable_ |= only(instruction.getOperand(0)->getType()->getPointerAddressSpace());
      }
    }
    reachable_ &= ~only(kGeneric);
  }

  llvm::Value* points_into(llvm::IRBuilder<>& builder, llvm::Value* pointer, unsigned space) const {
    const SpaceSet spaces = spaces_of(pointer);
    if ((spaces & only(space)) == 0 || spaces == only(space)) return builder.getInt1(spaces == only(space));
    llvm::IntegerType* integer = builder.getIntPtrTy(builder.GetInsertBlock()->getDataLayout(), kGeneric);
    const SpaceTag tag(space, integer->getBitWidth());
    llvm::Value* top = builder.CreateLShr(builder.CreatePtrToInt(pointer, integer), tag.shift);
    return builder.CreateICmpEQ(builder.CreateTrunc(top, builder.getInt32Ty()), builder.getInt32(tag.value));
  }

  void lower_access(llvm::Instruction& access, unsigned operand) const {
    llvm::Value* pointer = access.getOperand(operand);
    const auto aim = [&](llvm::Instruction& instruction, unsigned space) {
      llvm::IRBuilder<> builder(&instruction);
      instruction.setOperand(operand, builder.CreateAddrSpaceCast(pointer, builder.getPtrTy(space)));
    };
    SpaceSet left = spaces_of(pointer);
    for (const unsigned space : {kPrivate, kLocal}) {
      if (left == only(space)) return aim(access, space);
      if ((left & only(space)) == 0) continue;
      left &= ~only(space);
      llvm::IRBuilder<> builder(&access);
      aim(fork(access, points_into(builder, pointer, space)), space);
    }
    aim(access, kGlobal);
  }

 private:
  SpaceSet spaces_of(const llvm::Value* pointer) const {
    SpaceSet spaces = 0;
    for (const llvm::Value* object : objects_of(pointer)) {
      const unsigned space = object->getType()->getPointerAddressSpace();
      spaces |= llvm::isa<llvm::ConstantData>(object) ? only(kGlobal)
                : space == kGeneric                   ? reachable_
                                                      : only(space);
    }
    return spaces;
  }

  // Runs a copy of the access where the condition holds, and the access itself elsewhere.
  static llvm::Instruction& fork(llvm::Instruction& access, llvm::Value* condition) {
    llvm::Instruction* then_end = nullptr;
    llvm::Instruction* else_end = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(condition, access.getIterator(), &then_end, &else_end);
    llvm::BasicBlock* join = access.getParent();
    llvm::Instruction* copy = access.clone();
    copy->insertBefore(then_end->getIterator());
    access.moveBefore(*else_end->getParent(), else_end->getIterator());
    if (!access.use_empty()) {
      auto* result = llvm::PHINode::Create(access.getType(), 2, "", join->begin());
      access.replaceAllUsesWith(result);
      result->addIncoming(copy, copy->getParent());
      result->addIncoming(&access, access.getParent());
    }
    return *copy;
  }

  // Only global pointers can come from outside the kernel.
  SpaceSet reachable_ = only(kGlobal);
};

std::optional<unsigned> tested_space(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::StringRef name = call != nullptr ? gen_intrinsic(call->getCalledFunction()) : "";
  if (name == "is_local") return kLocal;
  if (name == "is_private") return kPrivate;
  return {};
}

}  // namespace

bool fold_space_tests(llvm::Function& kernel) {
  std::optional<GenericPointers> pointers;
  for (llvm::CallInst* call : collect<llvm::CallInst>(kernel)) {
    const std::optional<unsigned> space = tested_space(*call);
    if (!space) continue;
    if (!pointers) pointers.emplace(kernel);
    llvm::IRBuilder<> builder(call);
    replace(*call, pointers->points_into(builder, call->getArgOperand(0), *space));
  }
  return pointers.has_value();
}

void lower_generic_pointers(llvm::Function& kernel) {
  std::optional<GenericPointers> pointers;
  for (llvm::Instruction* instruction : collect<llvm::Instruction>(kernel)) {
    const std::optional<unsigned> operand = address_operand(*instruction, kGeneric);
    if (!operand) continue;
    if (!pointers) pointers.emplace(kernel);
    pointers->lower_access(*instruction, *operand);
  }
  // The hardware has no atomics on private memory, and needs none.
  for (llvm::Instruction* instruction : collect<llvm::Instruction>(kernel)) {
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(instruction)) {
      if (update->getPointerAddressSpace() == kPrivate) llvm::lowerAtomicRMWInst(update);
    } else if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(instruction)) {
      if (exchange->getPointerAddressSpace() == kPrivate) llvm::lowerAtomicCmpXchgInst(exchange);
    }
  }
}

}  // namespace cruller::frontend
