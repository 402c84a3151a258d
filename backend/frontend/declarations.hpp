#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>

namespace clang {
class ExternalSemaSource;
}  // namespace clang

namespace cruller::frontend {

// Declares each built-in function when a program first uses its name.
llvm::IntrusiveRefCntPtr<clang::ExternalSemaSource> make_builtin_declarations();

}  // namespace cruller::frontend
