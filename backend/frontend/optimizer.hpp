#pragma once

#include <memory>

namespace llvm {
class Function;
}  // namespace llvm

namespace cruller::frontend {

// Short pipelines of LLVM's passes. None of them merges or moves a convergent call.
class Optimizer {
 public:
  Optimizer();
  ~Optimizer();

  // Turns variables into SSA values, and little else.
  void promote_variables(llvm::Function& function);
  // Cheap cleaning, for functions that are about to be inlined and for freshly lowered code.
  void simplify(llvm::Function& function);
  // The main pipeline, for a kernel without calls.
  void optimize(llvm::Function& kernel);
  // Leaves only two-way branches.
  void lower_control_flow(llvm::Function& kernel);

 private:
  struct Pipelines;
  std::unique_ptr<Pipelines> pipelines_;
};

}  // namespace cruller::frontend
