#pragma once

#include <memory>

#include "backend/frontend/frontend.hpp"
#include "backend/frontend/options.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace cruller::frontend {

// Runs Clang on a unit, and seals it. The module is not optimised.
std::unique_ptr<llvm::Module> parse(Unit& unit, const BuildOptions& options, bool with_lines,
                                    llvm::LLVMContext& context, Report& report);

}  // namespace cruller::frontend
