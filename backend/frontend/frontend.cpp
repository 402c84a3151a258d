#include "backend/frontend/frontend.hpp"

#include <fmt/core.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>

#include "backend/frontend/inliner.hpp"
#include "backend/frontend/limits.hpp"
#include "backend/frontend/lower.hpp"
#include "backend/frontend/parse.hpp"
#include "backend/frontend/signature.hpp"
#include "backend/frontend/spirv.hpp"
#include "backend/frontend/translator.hpp"
#include "cruller/spirv.hpp"

namespace cruller::frontend {
namespace {

// Private and local addresses are computed in 32 bits. SPIR names no native integers, which LLVM's passes
// need.
const char* layout_additions(Dialect dialect) {
  return dialect.pointer_bits == 64
             ? "-p:64:64:64:32-p1:64:64-p2:64:64-p3:64:64:64:32-p4:64:64-a:8-n8:16:32:64"
             : "-a:8-n8:16:32";
}

// Keeps LLVM's errors and drops its remarks. By default it would print them and exit.
struct ErrorCollector : llvm::DiagnosticHandler {
  explicit ErrorCollector(std::string& log) : log(log) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo& diagnostic) override {
    if (diagnostic.getSeverity() == llvm::DS_Error) {
      llvm::raw_string_ostream stream(log);
      llvm::DiagnosticPrinterRawOStream printer(stream);
      diagnostic.print(printer << "error: ");
      printer << "\n";
    }
    return true;
  }

  std::string& log;
};

// LLVM's own containers use malloc, and would abort. Their failure is handled like that of `new`.
[[maybe_unused]] const bool kHandlesFailedMalloc = [] {
  llvm::install_bad_alloc_error_handler([](void* /*data*/, const char* /*reason*/, bool /*diagnoses*/) {
    if (const std::new_handler handler = std::get_new_handler()) handler();
    std::abort();
  });
  return true;
}();

class Build {
 public:
  Build(std::span<Unit> units, bool with_lines, Report& report, Dialect dialect) : dialect_(dialect) {
    if (units.empty()) throw CompileError("error: there is nothing to build");
    context_.setDiagnosticHandler(std::make_unique<ErrorCollector>(report.log));
    context_.setDiscardValueNames(true);
    for (Unit& unit : units) {
      const BuildOptions options = parse_build_options(unit.options);
      math_.relaxed &= options.math.relaxed;
      math_.exact_divide_sqrt |= options.math.exact_divide_sqrt;
      if (unit.source.size() > kMaxSourceBytes)
        throw CompileError(fmt::format("error: the source is larger than {} MiB", kMaxSourceBytes >> 20));
      const ParseMode mode{.dialect = dialect, .lines = with_lines, .is_whole_program = units.size() == 1};
      std::unique_ptr<llvm::Module> module = spirv::is_module(unit.source)
                                                 ? read_spirv(unit, options, dialect, context_)
                                                 : parse(unit, options, mode, context_, report);
      module->setDataLayout(module->getDataLayoutStr() + layout_additions(dialect));
      if (!module_) {
        module_ = std::move(module);
      } else if (llvm::Linker::linkModules(*module_, std::move(module))) {
        throw CompileError("");
      }
    }
  }

  Program translate(bool keep_llvm_text) {
    Program program;
    ProgramData data(program.executable);
    for (const llvm::GlobalVariable& variable : module_->globals()) {
      if (variable.getAddressSpace() != kGlobal || variable.isDeclaration()) continue;
      program.executable.variable_bytes += module_->getDataLayout().getTypeAllocSize(variable.getValueType());
    }

    Library library(*module_, math_, dialect_);
    Optimizer optimizer;
    Inliner inliner(library, optimizer);
    const std::vector<llvm::Function*> all_kernels = kernels();
    for (llvm::Function* kernel : all_kernels) copy_kernel_for_callers(*kernel);
    // A program that grows past a limit fails before any of it is optimised.
    for (llvm::Function* kernel : all_kernels) {
      adopt_kernel_body(*kernel);
      lower_structure_arguments(*kernel);
      optimizer.promote_variables(*kernel);
      inliner.survey(*kernel);
    }
    for (llvm::Function* kernel : all_kernels) {
      KernelSignature signature = read_signature(*kernel);
      inliner.inline_calls(*kernel);
      optimizer.promote_variables(*kernel);
      weaken_restrict(*kernel);
      fold_queries(*kernel, signature);
      optimizer.optimize(*kernel);
      if (lower_small_arrays(*kernel)) optimizer.optimize(*kernel);

      bool changed = fold_space_tests(*kernel);
      changed |= lower_printf(*kernel, program.executable.printf_strings);
      changed |= lower_block_moves(*kernel);
      while (lower_to_library_calls(*kernel, library)) {
        inliner.survey(*kernel);
        changed |= inliner.inline_calls(*kernel);
      }
      if (changed) optimizer.simplify(*kernel);
      expand_intrinsics(*kernel);
      lower_generic_pointers(*kernel);
      mark_invariant_loads(*kernel);
      optimizer.lower_control_flow(*kernel);

      if (keep_llvm_text) llvm::raw_string_ostream(program.llvm_text) << *kernel << "\n";
      program.kernels.push_back(Translator(*kernel, std::move(signature), data, dialect_).run());
      kernel->deleteBody();
    }
    return program;
  }

 private:
  std::vector<llvm::Function*> kernels() const {
    std::vector<llvm::Function*> found;
    for (llvm::Function& function : *module_) {
      if (function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration()) {
        found.push_back(&function);
      }
    }
    return found;
  }

  Dialect dialect_;
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
  MathOptions math_{.relaxed = true};  // The strictest of the units'.
};

}  // namespace

void check(std::span<Unit> units, Report& report, Dialect dialect) {
  for (Unit& unit : units) Build({&unit, 1}, false, report, dialect);
}

Program translate(std::span<Unit> units, bool keep_llvm_text, Report& report, Dialect dialect) {
  Build build(units, /*with_lines=*/false, report, dialect);
  try {
    return build.translate(keep_llvm_text);
  } catch (const CompileError&) {
    // Line tables slow every pass, so only a build that has failed runs with them, to say where.
    Report repeated;
    Build(units, /*with_lines=*/true, repeated, dialect).translate(false);
    throw;
  }
}

}  // namespace cruller::frontend
