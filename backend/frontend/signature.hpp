#pragma once

#include "cruller/kernel.hpp"

namespace llvm {
class Function;
}  // namespace llvm

namespace cruller::frontend {

// From the metadata that Clang or the SPIR-V translator has given the kernel.
KernelSignature read_signature(const llvm::Function& kernel);

}  // namespace cruller::frontend
