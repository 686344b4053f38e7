// For 'clang-tidy --load': one trainlint-RULE check for each rule.

#include <clang-tidy/ClangTidyCheck.h>
#include <clang-tidy/ClangTidyModule.h>

#include "analyzer/plugin/host_compiler.h"
#include "analyzer/report/nolint.h"
#include "rules/catalogue.h"

namespace trainlint::plugin {
namespace {

namespace tidy = clang::tidy;

using report::prefixed;

/// One analysis serves all rules, so the first enabled check runs it and speaks for the others.
class RuleCheck final : public tidy::ClangTidyCheck {
 public:
  RuleCheck(llvm::StringRef name, tidy::ClangTidyContext* context)
      : ClangTidyCheck(name, context), context_(*context) {
    for (const rules::Rule& rule : rules::catalogue()) {
      (context->isCheckEnabled(prefixed(rule.name)) ? enabled_ : disabled_).emplace_back(rule.name);
    }
    is_first_ = !enabled_.empty() && name == prefixed(enabled_.front());
  }

  [[nodiscard]] bool isLanguageVersionSupported(const clang::LangOptions& language) const override {
    return language.CPlusPlus;
  }

  void registerPPCallbacks(const clang::SourceManager& /*sources*/,
                           clang::Preprocessor* preprocessor,
                           clang::Preprocessor* /*module_expander*/) override {
    preprocessor_ = preprocessor;
  }

  void registerMatchers(clang::ast_matchers::MatchFinder* finder) override {
    if (is_first_) finder->addMatcher(clang::ast_matchers::translationUnitDecl(), this);
  }

  void check(const clang::ast_matchers::MatchFinder::MatchResult& result) override {
    // 'trainlint-*' leaves the choice to .trainlint.yaml. Rules that are named override it.
    const bool is_wildcard = context_.isCheckEnabled(prefixed("*"));
    const Verdict verdict = is_wildcard ? lint_host_file(*preprocessor_, {}, disabled_)
                                        : lint_host_file(*preprocessor_, enabled_, {});
    clang::SourceManager& sources = *result.SourceManager;
    for (const Finding& finding : verdict.findings) {
      emit_finding(finding, sources,
                   [&](clang::SourceLocation at, clang::DiagnosticIDs::Level level) {
                     // Which checks are errors is for clang-tidy's WarningsAsErrors to say.
                     if (level == clang::DiagnosticIDs::Error)
                       level = clang::DiagnosticIDs::Warning;
                     return context_.diag(prefixed(finding.rule), at, "%0", level);
                   });
    }
    for (const std::string& problem : verdict.problems) {
      diag(sources.getLocForStartOfFile(sources.getMainFileID()), "trainlint: %0") << problem;
    }
  }

 private:
  tidy::ClangTidyContext& context_;
  bool is_first_ = false;
  const clang::Preprocessor* preprocessor_ = nullptr;
  std::vector<std::string> enabled_;
  std::vector<std::string> disabled_;
};

class TrainlintModule final : public tidy::ClangTidyModule {
 public:
  void addCheckFactories(tidy::ClangTidyCheckFactories& factories) override {
    for (const rules::Rule& rule : rules::catalogue()) {
      factories.registerCheck<RuleCheck>(prefixed(rule.name));
    }
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const tidy::ClangTidyModuleRegistry::Add<TrainlintModule> kRegistration(
    "trainlint-module", "Lints LibTorch training code");

}  // namespace
}  // namespace trainlint::plugin
