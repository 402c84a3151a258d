// Where variables lie in memory.
#pragma once

#include "backend/frontend/support.hpp"
#include "cruller/compile.hpp"

namespace cruller::frontend {

// The global and constant variables of a program. Each gets its place when it is first asked for.
class ProgramData {
 public:
  explicit ProgramData(Executable& executable) : executable_(executable) {}

  uint64_t offset_of(const llvm::GlobalVariable& variable);

 private:
  void write(const llvm::Constant& value, uint64_t offset, const llvm::GlobalVariable& owner);

  Executable& executable_;
  llvm::DenseMap<const llvm::GlobalVariable*, uint64_t> offsets_;
};

// The private variables of a kernel. Those that are never live together share their memory.
struct PrivateLayout {
  llvm::DenseMap<const llvm::AllocaInst*, uint32_t> offsets;
  uint32_t bytes = 0;
};

PrivateLayout lay_out_private_memory(llvm::Function& kernel);

}  // namespace cruller::frontend
