#include "backend/frontend/support.hpp"

#include <llvm/IR/DebugInfoMetadata.h>

#include <filesystem>

#include "backend/error.hpp"

namespace cruller::frontend {
namespace {

[[noreturn]] void fail_at_line(llvm::StringRef file, unsigned line, const llvm::Twine& message) {
  throw CompileError((file + ":" + llvm::Twine(line) + ": error: " + message).str());
}

}  // namespace

void fail(const llvm::Instruction& at, const llvm::Twine& message) {
  const llvm::DILocation* location = at.getDebugLoc().get();
  if (location == nullptr || location->getLine() == 0) fail(*at.getFunction(), message);
  fail_at_line(location->getFilename(), location->getLine(), message);
}

void fail(const llvm::Function& at, const llvm::Twine& message) {
  if (const llvm::DISubprogram* source = at.getSubprogram()) {
    fail_at_line(source->getFilename(), source->getLine(), message);
  }
  throw CompileError(("error: " + message).str());
}

llvm::StringRef identifier(const llvm::Function& function) {
  llvm::StringRef name = function.getName();
  size_t length = 0;
  if (name.consume_front("_Z")) {
    name.consume_front("L");
    if (!name.consumeInteger(10, length)) return name.take_front(length);
  }
  name.consume_front(kKernelBodyPrefix);
  return name.split('(').first;
}

llvm::StringRef gen_intrinsic(const llvm::Function* function) {
  if (function == nullptr || function->isIntrinsic() || !function->isDeclaration()) return {};
  llvm::StringRef name = identifier(*function);
  return name.consume_front("__gen_") ? name : llvm::StringRef();
}

std::string data_file(llvm::StringRef name) {
  // Read once: the link changes if an upgrade replaces the program while it runs.
  static const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / CRULLER_DATA_FROM_BIN;
  return (folder / name.str()).lexically_normal();
}

}  // namespace cruller::frontend
