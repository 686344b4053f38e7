#include <clang/Basic/SourceManager.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>

#include <set>

#include "analyzer/driver/worker/watch.h"
#include "analyzer/project/file_summary.h"
#include "analyzer/project/lexer.h"
#include "analyzer/support/paths.h"

namespace trainlint::driver {
namespace {

using clang::MacroDefinition;
using clang::SourceLocation;
using clang::SourceRange;
using clang::Token;

class MacroWatcher : public clang::PPCallbacks {
 public:
  MacroWatcher(clang::Preprocessor& preprocessor, Watch& watch)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), watch_(watch) {
    for (const auto& [name, value] : watch.job.unit.flags.macros) {
      given_macros_.insert(project::macro_name(name));
    }
  }

  void InclusionDirective(SourceLocation /*hash*/, const Token& /*keyword*/, llvm::StringRef name,
                          bool /*is_angled*/, clang::CharSourceRange /*range*/,
                          clang::OptionalFileEntryRef /*file*/, llvm::StringRef /*search_path*/,
                          llvm::StringRef /*relative_path*/, const clang::Module* /*module*/,
                          bool /*is_imported*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    if (!project::is_torch_header(name)) return;
    if (!saw_torch_include_ && !early_macro_.empty()) watch_.reply.misfit = early_macro_;
    saw_torch_include_ = true;
    watch_.saw_torch_h = watch_.saw_torch_h || name == "torch/torch.h";
  }

  void MacroDefined(const Token& name, const clang::MacroDirective* directive) override {
    if (!is_before_prefix(name)) return;
    const clang::MacroDirective* previous = directive->getPrevious();
    if (std::ranges::binary_search(watch_.job.tested_macros, spelling(name)) ||
        (previous != nullptr && is_from_libtorch(previous->getMacroInfo()))) {
      note_early(name);
    }
  }
  void MacroExpands(const Token& name, const MacroDefinition& macro, SourceRange /*range*/,
                    const clang::MacroArgs* /*arguments*/) override {
    if (watch_.is_precompiling() && given_macros_.contains(name.getIdentifierInfo()->getName())) {
      note_test(name, macro);
    }
  }
  void Ifdef(SourceLocation /*at*/, const Token& name, const MacroDefinition& macro) override {
    note_test(name, macro);
  }
  void Ifndef(SourceLocation /*at*/, const Token& name, const MacroDefinition& macro) override {
    note_test(name, macro);
  }
  void Defined(const Token& name, const MacroDefinition& macro, SourceRange /*range*/) override {
    note_test(name, macro);
  }
  void If(SourceLocation /*at*/, SourceRange condition, ConditionValueKind /*value*/) override {
    note_condition(condition);
  }
  void Elif(SourceLocation /*at*/, SourceRange condition, ConditionValueKind /*value*/,
            SourceLocation /*if*/) override {
    note_condition(condition);
  }

  void EndOfMainFile() override { watch_.reply.tested_macros = {tested_.begin(), tested_.end()}; }

 private:
  static std::string spelling(const Token& name) {
    return name.getIdentifierInfo()->getName().str();
  }

  [[nodiscard]] llvm::StringRef text_of(SourceRange range) const {
    return clang::Lexer::getSourceText(sources_.getExpansionRange(range), sources_,
                                       preprocessor_.getLangOpts());
  }

  /// Whether the project's code stands where, without the precompiled header, LibTorch is unread.
  [[nodiscard]] bool is_before_prefix(const Token& token) const {
    return !watch_.job.precompiled_header.empty() && !saw_torch_include_ &&
           watch_.is_own(token.getLocation(), sources_);
  }
  [[nodiscard]] bool is_from_libtorch(const clang::MacroInfo* macro) const {
    if (macro == nullptr) return false;
    const llvm::StringRef file = sources_.getFilename(macro->getDefinitionLoc());
    return paths::is_within(file, watch_.job.unit.libtorch) &&
           project::is_torch_header(file.substr(watch_.job.unit.libtorch.size() + 1));
  }
  void note_early(const Token& name) {
    early_macro_ = fmt::format("it defines or tests {} before the library does", spelling(name));
    if (!watch_.job.unit.uses_torch) watch_.reply.misfit = early_macro_;
  }

  void note_test(const Token& name, const MacroDefinition& macro) {
    if (watch_.is_precompiling()) tested_.insert(spelling(name));
    if (is_before_prefix(name) && is_from_libtorch(macro.getMacroInfo())) note_early(name);
  }
  void note_condition(SourceRange condition) {
    if (!watch_.is_precompiling()) return;
    project::Lexer lexer(text_of(condition));
    for (auto token = lexer.next(); token.kind != project::TokenKind::kEnd; token = lexer.next()) {
      if (token.kind == project::TokenKind::kWord) tested_.emplace(token.text);
    }
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  Watch& watch_;
  llvm::StringSet<> given_macros_;
  std::set<std::string> tested_;
  std::string early_macro_;
  bool saw_torch_include_ = false;
};

}  // namespace

void watch_macros(clang::Preprocessor& preprocessor, Watch& watch) {
  preprocessor.addPPCallbacks(std::make_unique<MacroWatcher>(preprocessor, watch));
}

}  // namespace trainlint::driver
