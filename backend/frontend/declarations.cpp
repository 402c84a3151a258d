// Clang asks here about each name that a program has not declared. So a program's own function hides a
// built-in of the same name, and no header has to be parsed.
#include "backend/frontend/declarations.hpp"

#include <clang/AST/Attr.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>

namespace cruller::frontend {
namespace {

using clang::QualType;
using Overloads = llvm::SmallVector<clang::NamedDecl*, 0>;

// What OpenCL C 2.0 added and we offer in every version.
bool is_backported(llvm::StringRef name) {
  return name.starts_with("work_group_") || name.contains("sub_group") || name.ends_with("_linear_id") ||
         name == "get_enqueued_local_size" || name == "ctz";
}

// The functions of cl_intel_subgroups and its companions, which Clang's table lacks.
class IntelSubGroups {
 public:
  IntelSubGroups(clang::ASTContext& ast, clang::IdentifierInfo& name) : ast_(ast), name_(name) {}

  Overloads declare(llvm::StringRef name) && {
    if (name.consume_front("block_read")) {
      declare_block(name, /*reads=*/true);
    } else if (name.consume_front("block_write")) {
      declare_block(name, /*reads=*/false);
    } else if (name == "shuffle" || name == "shuffle_xor") {
      for (const QualType type : shuffled_types()) add(type, {type, ast_.UnsignedIntTy});
    } else if (name == "shuffle_up" || name == "shuffle_down") {
      for (const QualType type : shuffled_types()) add(type, {type, type, ast_.UnsignedIntTy});
    } else if (name == "broadcast") {
      for (const QualType type : vectors(narrow_types(), {1, 2, 3, 4, 8}))
        add(type, {type, ast_.UnsignedIntTy});
    } else if ((name.consume_front("reduce_") || name.consume_front("scan_exclusive_") ||
                name.consume_front("scan_inclusive_")) &&
               (name == "add" || name == "min" || name == "max")) {
      for (const QualType type : narrow_types()) add(type, {type});
    }
    return std::move(overloads_);
  }

 private:
  QualType vector(QualType element, unsigned count) const {
    return count == 1 ? element : ast_.getExtVectorType(element, count);
  }

  std::vector<QualType> vectors(llvm::ArrayRef<QualType> elements, llvm::ArrayRef<unsigned> counts) const {
    std::vector<QualType> types;
    for (const QualType element : elements) {
      for (const unsigned count : counts) types.push_back(vector(element, count));
    }
    return types;
  }

  std::vector<QualType> narrow_types() const {
    return {ast_.CharTy, ast_.UnsignedCharTy, ast_.ShortTy, ast_.UnsignedShortTy};
  }

  std::vector<QualType> shuffled_types() const {
    std::vector<QualType> elements = narrow_types();
    elements.insert(elements.end(), {ast_.IntTy, ast_.UnsignedIntTy, ast_.FloatTy});
    std::vector<QualType> types = vectors(elements, {1, 2, 3, 4, 8, 16});
    types.insert(types.end(), {ast_.LongTy, ast_.UnsignedLongTy, ast_.HalfTy, ast_.DoubleTy});
    return types;
  }

  // `suffix` is like "_us4".
  void declare_block(llvm::StringRef suffix, bool reads) {
    QualType element = ast_.UnsignedIntTy;
    if (suffix.consume_front("_uc")) {
      element = ast_.UnsignedCharTy;
    } else if (suffix.consume_front("_us")) {
      element = ast_.UnsignedShortTy;
    } else if (suffix.consume_front("_ul")) {
      element = ast_.UnsignedLongTy;
    } else {
      suffix.consume_front("_ui");
    }
    unsigned count = 1;
    if (suffix == "2" || suffix == "4" || suffix == "8" ||
        (suffix == "16" && ast_.getTypeSize(element) <= 16)) {
      suffix.consumeInteger(10, count);
    }
    if (!suffix.empty()) return;

    const QualType data = vector(element, count);
    const QualType position = vector(ast_.IntTy, 2);
    const QualType pointer = ast_.getPointerType(
        ast_.getAddrSpaceQualType(reads ? element.withConst() : element, clang::LangAS::opencl_global));
    if (reads) {
      add(data, {pointer});
      add(data, {ast_.OCLImage2dROTy, position});
      add(data, {ast_.OCLImage2dRWTy, position});
    } else {
      add(ast_.VoidTy, {pointer, data});
      add(ast_.VoidTy, {ast_.OCLImage2dWOTy, position, data});
      add(ast_.VoidTy, {ast_.OCLImage2dRWTy, position, data});
    }
  }

  void add(QualType result, llvm::ArrayRef<QualType> parameter_types) {
    const clang::FunctionProtoType::ExtProtoInfo convention(ast_.getDefaultCallingConvention(false, false));
    auto* function = clang::FunctionDecl::Create(ast_, ast_.getTranslationUnitDecl(), {}, {}, &name_,
                                                 ast_.getFunctionType(result, parameter_types, convention),
                                                 nullptr, clang::SC_Extern);
    llvm::SmallVector<clang::ParmVarDecl*> parameters;
    for (const QualType type : parameter_types) {
      auto* parameter =
          clang::ParmVarDecl::Create(ast_, function, {}, {}, nullptr, type, nullptr, clang::SC_None, nullptr);
      parameter->setScopeInfo(0, parameters.size());
      parameters.push_back(parameter);
    }
    function->setParams(parameters);
    function->setImplicit();
    function->addAttr(clang::OverloadableAttr::CreateImplicit(ast_));
    overloads_.push_back(function);
  }

  clang::ASTContext& ast_;
  clang::IdentifierInfo& name_;
  Overloads overloads_;
};

class BuiltinDeclarations : public clang::ExternalSemaSource {
 public:
  void InitializeSema(clang::Sema& sema) override { sema_ = &sema; }

  bool LookupUnqualified(clang::LookupResult& result, clang::Scope* /*scope*/) override {
    clang::IdentifierInfo* name = result.getLookupName().getAsIdentifierInfo();
    const auto kind = result.getLookupKind();
    if (name == nullptr ||
        (kind != clang::Sema::LookupOrdinaryName && kind != clang::Sema::LookupRedeclarationWithLinkage)) {
      return false;
    }
    // Only a program that overloads can mean to add to a built-in rather than to replace it.
    const bool adds = result.isForRedeclaration();
    if (adds && (!may_overload() || is_backported(name->getName()))) return false;

    const auto [entry, is_new] = overloads_.try_emplace(name);
    if (is_new) entry->second = declare(*name, result.getNameLoc());
    if (entry->second.empty()) return false;
    for (clang::NamedDecl* function : entry->second) {
      if (adds) {
        sema_->TUScope->AddDecl(function);
        sema_->IdResolver.tryAddTopLevelDecl(function, name);
      }
      result.addDecl(function);
    }
    result.resolveKind();
    return true;
  }

 private:
  bool may_overload() const {
    const clang::IdentifierTable& words = sema_->PP.getIdentifierTable();
    return words.find("overloadable") != words.end() || words.find("__overloadable__") != words.end();
  }

  Overloads declare(clang::IdentifierInfo& name, clang::SourceLocation location) {
    if (llvm::StringRef rest = name.getName(); rest.consume_front("intel_sub_group_")) {
      return IntelSubGroups(sema_->Context, name).declare(rest);
    }
    // Clang's table goes by the language options and by macros, so both are changed while it is read.
    auto& language = const_cast<clang::LangOptions&>(sema_->getLangOpts());
    const bool backported = is_backported(name.getName()) && language.OpenCLVersion < 200;
    const unsigned version = language.OpenCLVersion;
    if (backported) language.OpenCLVersion = 200;
    clang::Preprocessor& preprocessor = sema_->PP;
    clang::IdentifierInfo* feature =
        preprocessor.getIdentifierInfo("__opencl_c_work_group_collective_functions");
    const bool borrows_feature = backported && !feature->hasMacroDefinition();
    if (borrows_feature) feature->setHasMacroDefinition(true);
    language.DeclareOpenCLBuiltins = true;

    clang::LookupResult found(*sema_, &name, location, clang::Sema::LookupOrdinaryName);
    found.suppressDiagnostics();
    if (name.getBuiltinID() == 0) sema_->LookupBuiltin(found);

    language.DeclareOpenCLBuiltins = false;
    language.OpenCLVersion = version;
    if (borrows_feature) feature->setHasMacroDefinition(false);
    return {found.begin(), found.end()};
  }

  clang::Sema* sema_ = nullptr;
  llvm::DenseMap<clang::IdentifierInfo*, Overloads> overloads_;
};

}  // namespace

llvm::IntrusiveRefCntPtr<clang::ExternalSemaSource> make_builtin_declarations() {
  return llvm::makeIntrusiveRefCnt<BuiltinDeclarations>();
}

}  // namespace cruller::frontend
