// What an access to memory may touch.
#pragma once

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

#include <optional>

namespace cruller::frontend {

// All that a pointer may derive from.
inline llvm::SmallVector<const llvm::Value*> objects_of(const llvm::Value* pointer) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  return objects;
}

// Which operand is the address, if the instruction is a load, a store or an atomic in `space`.
inline std::optional<unsigned> address_operand(const llvm::Instruction& instruction, unsigned space) {
  if (!llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction))
    return {};
  const unsigned operand = llvm::isa<llvm::StoreInst>(instruction) ? 1 : 0;
  if (instruction.getOperand(operand)->getType()->getPointerAddressSpace() != space) return {};
  return operand;
}

}  // namespace cruller::frontend
