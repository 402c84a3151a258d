#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace cruller::frontend {

// Replaces branches around a little arithmetic with selects. False if there were none.
bool convert_ifs(llvm::Function& function);

}  // namespace cruller::frontend
