// Rewrites of a kernel's LLVM IR. Together they leave only what Cruller IR can say.
#pragma once

#include "backend/frontend/library.hpp"
#include "cruller/kernel.hpp"

namespace cruller::frontend {

// Before optimising.

// Clang puts a kernel's code in a function that other kernels can call. If none does, this moves it back.
void adopt_kernel_body(llvm::Function& kernel);

// Turns each structure argument into a private copy of a constant variable that stands for its bytes.
void lower_structure_arguments(llvm::Function& kernel);
// The argument's position, if the value is such a variable.
std::optional<unsigned> structure_argument(const llvm::Value& value);

// `restrict` speaks of one work-item's pointers. Across a fence, others' writes must be seen all the same.
void weaken_restrict(llvm::Function& kernel);

// Answers the intrinsics that the signature or a constant sampler decides, and makes the collectives'
// storage.
void fold_queries(llvm::Function& kernel, const KernelSignature& signature);

// Answers, or turns into a test of its tag, each question about where a generic pointer points.
bool fold_space_tests(llvm::Function& kernel);

// After optimising. A result tells whether there is new code worth simplifying.

// Lets small private arrays live in registers although they are indexed at run time.
bool lower_small_arrays(llvm::Function& kernel);
bool lower_printf(llvm::Function& kernel, std::vector<std::string>& strings);
// Turns memcpy, memmove and memset into loads and stores.
bool lower_block_moves(llvm::Function& kernel);
// Turns the operations that the hardware lacks into calls of the library, which may bring more of them.
bool lower_to_library_calls(llvm::Function& kernel, Library& library);
// Spells out the LLVM intrinsics that have no opcode.
void expand_intrinsics(llvm::Function& kernel);
// Gives each access through a generic pointer a branch for every memory that it may reach.
void lower_generic_pointers(llvm::Function& kernel);
// Marks the loads through `restrict` arguments that the kernel never writes through.
void mark_invariant_loads(llvm::Function& kernel);

}  // namespace cruller::frontend
