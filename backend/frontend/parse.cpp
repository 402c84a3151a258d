#include "backend/frontend/parse.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/ExternalSemaSource.h>
#include <clang/Sema/Sema.h>
#include <fmt/core.h>

#include "backend/frontend/declarations.hpp"
#include "backend/frontend/limits.hpp"
#include "backend/frontend/support.hpp"
#include "backend/frontend/unit_files.hpp"

namespace cruller::frontend {
namespace {

#if LLVM_VERSION_MAJOR >= 21
using KernelAttribute = clang::DeviceKernelAttr;
clang::DiagnosticOptions& shared(clang::DiagnosticOptions& options) { return options; }
#else
using KernelAttribute = clang::OpenCLKernelAttr;
clang::DiagnosticOptions* shared(clang::DiagnosticOptions& options) {
  return new clang::DiagnosticOptions(options);
}
#endif

constexpr const char* kBaseHeader = "opencl-c-base.h";
constexpr size_t kMaxLogBytes = size_t{1} << 20;

constexpr const char* kFixedArguments[] = {
    "-x", "cl", "-include", kBaseHeader, "-nostdsysteminc", "-nobuiltininc", "-disable-pragma-debug-crash",
    "-fno-builtin", "-cl-kernel-arg-info", "-discard-value-names", "-ffp-contract=on", "-ferror-limit", "20",
    // Nothing is optimised here, but without these Clang would forbid it later.
    "-O1", "-funroll-loops", "-disable-lifetime-markers",
    // Real kernels cast pointers freely.
    "-relaxed-aliasing",
    // They were also written for compilers that only warned of these.
    "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int",
    "-Wno-error=parentheses", "-Wno-error=return-mismatch", "-Wno-unknown-warning-option",
    "-D__OPENCL_VERSION__=300", "-D__IMAGE_SUPPORT__=1", "-DFP_FAST_FMAF=1", "-DFP_FAST_FMA_HALF=1",
    // Programs take these to mean a portable binary, and avoid extensions or look for a translator.
    "-U__SPIR__", "-U__SPIR", "-U__SPIR64__", "-U__SPIR64", "-U__SPIR32__", "-U__SPIR32"};

std::vector<std::string> clang_arguments(const Unit& unit, const BuildOptions& options, ParseMode mode) {
  std::vector<std::string> arguments(std::begin(kFixedArguments), std::end(kFixedArguments));
  arguments.insert(arguments.end(), {"-triple", mode.dialect.pointer_bits == 64 ? "spir64" : "spir"});
  arguments.insert(arguments.end(), {"-fbracket-depth", std::to_string(kMaxBracketDepth)});
  if (mode.dialect.has_double) arguments.emplace_back("-DFP_FAST_FMA=1");
  // Clang would convert each such literal anyway, but with a warning.
  if (!mode.dialect.has_double) arguments.emplace_back("-cl-single-precision-constant");
  arguments.push_back(fmt::format("-cl-std=CL{}.{}", options.version.major, options.version.minor));
  if (options.version.major < 2) arguments.emplace_back("-cl-uniform-work-group-size");
  if (mode.lines) arguments.emplace_back("-debug-info-kind=line-tables-only");

  std::string supported = "-cl-ext=-all,+cl_clang_storage_class_specifiers";
  for (const std::string_view name : mode.dialect.extensions()) {
    supported += fmt::format(",+{}", name);
    arguments.push_back(fmt::format("-D{}=1", name));  // Clang would not in all versions of the language.
  }
  for (const std::string_view name : mode.dialect.features()) {
    supported += fmt::format(",+{}", name);
    if (options.version.major >= 3) arguments.push_back(fmt::format("-D{}=1", name));  // Clang 19 lacks some.
  }
  arguments.push_back(supported);

  const auto search = [&](const std::string& directory) {
    arguments.push_back("-I" +
                        (directory.starts_with('/') ? directory : unit.working_directory + "/" + directory));
  };
  arguments.emplace_back("-I.");  // The embedded headers.
  for (const std::string& directory : options.include_directories) search(directory);
  if (!unit.working_directory.empty()) search(unit.working_directory);

  arguments.insert(arguments.end(), options.clang_arguments.begin(), options.clang_arguments.end());
  arguments.emplace_back(kSourceName);
  return arguments;
}

// Writes diagnostics to the build log, but for those that only Clang's idea of our extensions causes.
class LogPrinter : public clang::TextDiagnosticPrinter {
 public:
  LogPrinter(llvm::raw_ostream& log, clang::DiagnosticOptions& options, Dialect dialect)
      : TextDiagnosticPrinter(log, shared(options)), log_(log), dialect_(dialect) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (diagnostic.getID() == clang::diag::warn_pragma_unknown_extension ||
        diagnostic.getID() == clang::diag::warn_pragma_unsupported_extension) {
      const std::string_view name = diagnostic.getArgIdentifier(0)->getName();
      if (llvm::is_contained(dialect_.extensions(), name)) return;
      if (diagnostic.getDiags()->getWarningsAsErrors()) level = clang::DiagnosticsEngine::Error;
    }
    if (level >= clang::DiagnosticsEngine::Error || log_.tell() < kMaxLogBytes) {
      TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
    }
  }

 private:
  llvm::raw_ostream& log_;
  Dialect dialect_;
};

// Clang gives the reserved type `long long` 128 bits, but programs that write 1ULL mean 64.
struct NarrowLongLong : clang::TargetInfo {
  static void apply(clang::TargetInfo& target) {
    target.*& NarrowLongLong::LongLongWidth = 64;
    target.*& NarrowLongLong::LongLongAlign = 64;
  }
};

// A few lines of macros or includes can expand without end. Past a limit, each macro that is met stops being
// one and each token is the end of the file.
class ParserLimits : public clang::PPCallbacks {
 public:
  explicit ParserLimits(clang::CompilerInstance& compiler) : compiler_(compiler) {
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    preprocessor.setPreprocessToken(true);  // The tokens of directives and of macros' arguments too.
    preprocessor.setTokenWatcher([this](const clang::Token& token) {
      if (!is_exceeded_) check(token);
      if (!is_exceeded_ || token.is(clang::tok::eod)) return;
      auto& replaced = const_cast<clang::Token&>(token);
      replaced.startToken();
      replaced.setKind(clang::tok::eof);
    });
  }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& macro, clang::SourceRange range,
                    const clang::MacroArgs* /*arguments*/) override {
    count_tokens(macro.getMacroInfo()->getNumTokens(), range.getBegin());
    if (is_exceeded_) name.getIdentifierInfo()->setHasMacroDefinition(false);
  }

  void LexedFileChanged(clang::FileID /*file*/, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                        clang::SourceLocation at) override {
    if (reason == LexedFileChangeReason::EnterFile && ++inclusions_ > kMaxInclusions)
      exceed(at, fmt::format("files are included more than {} times", kMaxInclusions));
  }

 private:
  void check(const clang::Token& token) {
    const clang::SourceLocation at = token.getLocation();
    count_tokens(1, at);
    if (!token.isAnnotation() && token.getLength() > kMaxSourceBytes)
      exceed({}, fmt::format("macros make a token of more than {} MiB", kMaxSourceBytes >> 20));
    // Looking up a name takes a step for each scope, and a statement with a condition opens two.
    const clang::Scope* scope = compiler_.hasSema() ? compiler_.getSema().getCurScope() : nullptr;
    if (scope != nullptr && scope->getDepth() > 2 * kMaxStatementDepth)
      exceed(at, fmt::format("statements are nested more than {} deep", kMaxStatementDepth));
  }

  void count_tokens(size_t count, clang::SourceLocation at) {
    tokens_ += count;
    if (tokens_ > kMaxTokens && !is_exceeded_)
      exceed(at, fmt::format("the source and its macros make more than {} tokens", kMaxTokens));
  }

  void exceed(clang::SourceLocation at, const std::string& message) {
    is_exceeded_ = true;
    clang::DiagnosticsEngine& diagnostics = compiler_.getDiagnostics();
    diagnostics.Report(at, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Fatal, "%0")) << message;
  }

  clang::CompilerInstance& compiler_;
  size_t tokens_ = 0;
  unsigned inclusions_ = 0;
  bool is_exceeded_ = false;
};

// Generates code once the whole unit has been parsed, and only for the functions that may run.
class ReachableCode : public clang::ASTConsumer {
 public:
  ReachableCode(std::unique_ptr<clang::CodeGenerator> generator, bool is_whole_program,
                std::unique_ptr<llvm::Module>& module)
      : generator_(std::move(generator)), is_whole_program_(is_whole_program), module_(module) {}

  void Initialize(clang::ASTContext& ast) override { generator_->Initialize(ast); }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    declarations_.insert(declarations_.end(), group.begin(), group.end());
    return true;
  }

  void CompleteTentativeDefinition(clang::VarDecl* variable) override { tentative_.push_back(variable); }

  void HandleTranslationUnit(clang::ASTContext& ast) override {
    if (ast.getDiagnostics().hasErrorOccurred()) return;
    find_reachable();
    for (clang::Decl* declaration : declarations_) {
      if (!llvm::isa<clang::FunctionDecl>(declaration) ||
          reachable_.contains(declaration->getCanonicalDecl())) {
        generator_->HandleTopLevelDecl(clang::DeclGroupRef(declaration));
      }
    }
    for (clang::VarDecl* variable : tentative_) generator_->CompleteTentativeDefinition(variable);
    generator_->HandleTranslationUnit(ast);
    module_ = std::unique_ptr<llvm::Module>(generator_->ReleaseModule());
  }

 private:
  void find_reachable() {
    std::vector<const clang::Stmt*> work;
    const auto reach = [&](const clang::Decl* declaration) {
      const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
      if (function != nullptr && reachable_.insert(function->getCanonicalDecl()).second)
        work.push_back(function->getBody());
    };
    for (const clang::Decl* declaration : declarations_) {
      if (!is_whole_program_ || declaration->hasAttr<KernelAttribute>()) reach(declaration);
      if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration))
        work.push_back(variable->getInit());
    }
    while (!work.empty()) {
      const clang::Stmt* statement = work.back();
      work.pop_back();
      if (statement == nullptr) continue;
      if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(statement)) reach(name->getDecl());
      if (const auto* block = llvm::dyn_cast<clang::BlockExpr>(statement)) work.push_back(block->getBody());
      for (const clang::Stmt* child : statement->children()) work.push_back(child);
    }
  }

  std::unique_ptr<clang::CodeGenerator> generator_;
  bool is_whole_program_;
  std::unique_ptr<llvm::Module>& module_;
  std::vector<clang::Decl*> declarations_;
  std::vector<clang::VarDecl*> tentative_;
  llvm::DenseSet<const clang::Decl*> reachable_;
};

class GenerateModule : public clang::ASTFrontendAction {
 public:
  GenerateModule(llvm::LLVMContext& context, bool is_whole_program)
      : context_(context), is_whole_program_(is_whole_program) {}

  std::unique_ptr<llvm::Module> take_module() { return std::move(module_); }

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    NarrowLongLong::apply(compiler.getTarget());
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<ParserLimits>(compiler));
    std::unique_ptr<clang::CodeGenerator> generator(clang::CreateLLVMCodeGen(
        compiler.getDiagnostics(), file, &compiler.getVirtualFileSystem(), compiler.getHeaderSearchOpts(),
        compiler.getPreprocessorOpts(), compiler.getCodeGenOpts(), context_));
    return std::make_unique<ReachableCode>(std::move(generator), is_whole_program_, module_);
  }

  llvm::LLVMContext& context_;
  bool is_whole_program_;
  std::unique_ptr<llvm::Module> module_;
};

void connect(clang::CompilerInstance& compiler, UnitFiles& files, LogPrinter& printer) {
#if LLVM_VERSION_MAJOR >= 22
  compiler.setVirtualFileSystem(&files);
  compiler.createDiagnostics(&printer, false);
#elif LLVM_VERSION_MAJOR >= 20
  compiler.createDiagnostics(files, &printer, false);
  compiler.createFileManager(&files);
#else
  compiler.createDiagnostics(&printer, false);
  compiler.createFileManager(&files);
#endif
}

llvm::StringRef base_header() {
  static const auto buffer = llvm::MemoryBuffer::getFile(data_file(kBaseHeader));
  if (!buffer) {
    throw CompileError(
        fmt::format("error: cannot read {}: {}", data_file(kBaseHeader), buffer.getError().message()));
  }
  // Older Clangs take OpenCL C 2.0 to imply this feature.
  static const std::string text = ((*buffer)->getBuffer() + "\n#undef __opencl_c_device_enqueue\n").str();
  return text;
}

}  // namespace

std::unique_ptr<llvm::Module> parse(Unit& unit, const BuildOptions& options, ParseMode mode,
                                    llvm::LLVMContext& context, Report& report) {
  const auto files = llvm::makeIntrusiveRefCnt<UnitFiles>(unit, report.missing_files);
  files->add(kBaseHeader, base_header());

  const std::vector<std::string> arguments = clang_arguments(unit, options, mode);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  llvm::raw_string_ostream log(report.log);
  clang::DiagnosticOptions log_options;
  log_options.ShowPresumedLoc = true;
  LogPrinter printer(log, log_options, mode.dialect);
  clang::DiagnosticsEngine early(llvm::makeIntrusiveRefCnt<clang::DiagnosticIDs>(), shared(log_options),
                                 &printer, false);

  clang::CompilerInstance compiler;
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers, early)) {
    throw InvalidOptions("");
  }
  compiler.getDiagnosticOpts().ShowCarets = false;  // Or Clang prints a count of errors to stderr.
  connect(compiler, *files, printer);
  // LogPrinter applies -Werror to these, or what it drops would still fail the build.
  compiler.getDiagnostics().setDiagnosticGroupWarningAsError("ignored-pragmas", false);
  compiler.setExternalSemaSource(make_builtin_declarations());

  GenerateModule action(context, mode.is_whole_program);
  const bool succeeded = compiler.ExecuteAction(action);
  unit.sealed = true;
  std::unique_ptr<llvm::Module> module = action.take_module();
  if (!succeeded || !module) throw CompileError("");
  return module;
}

}  // namespace cruller::frontend
