// For 'clang++ -fplugin=': reports trainlint's findings among the compiler's diagnostics.

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include "analyzer/plugin/host_compiler.h"
#include "analyzer/report/nolint.h"

namespace trainlint::plugin {
namespace {

using clang::DiagnosticIDs;

struct Selection {
  std::vector<std::string> select;
  std::vector<std::string> ignore;
};

clang::DiagnosticBuilder report(clang::DiagnosticsEngine& diagnostics, clang::SourceLocation at,
                                DiagnosticIDs::Level level) {
  return diagnostics.Report(
      at, diagnostics.getCustomDiagID(static_cast<clang::DiagnosticsEngine::Level>(level), "%0"));
}

class LintConsumer final : public clang::ASTConsumer {
 public:
  LintConsumer(clang::CompilerInstance& compiler, Selection selection)
      : compiler_(compiler), selection_(std::move(selection)) {}

  void HandleTranslationUnit(clang::ASTContext& /*context*/) override {
    clang::DiagnosticsEngine& diagnostics = compiler_.getDiagnostics();
    if (diagnostics.hasUncompilableErrorOccurred()) return;
    Verdict verdict =
        lint_host_file(compiler_.getPreprocessor(), selection_.select, selection_.ignore);
    for (Finding& finding : verdict.findings) {
      finding.message += " [" + report::prefixed(finding.rule) + "]";
      emit_finding(finding, compiler_.getSourceManager(),
                   std::bind_front(report, std::ref(diagnostics)));
    }
    for (const std::string& problem : verdict.problems) {
      report(diagnostics, {}, DiagnosticIDs::Warning) << "trainlint: " + problem;
    }
  }

 private:
  clang::CompilerInstance& compiler_;
  Selection selection_;
};

class LintAction final : public clang::PluginASTAction {
  // Before code generation, so that an error leaves no object file.
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const clang::CompilerInstance& compiler,
                 const std::vector<std::string>& arguments) override {
    for (const std::string& argument : arguments) {
      const auto [name, rules] = llvm::StringRef(argument).split('=');
      if (name != "select" && name != "ignore") {
        report(compiler.getDiagnostics(), {}, DiagnosticIDs::Error)
            << "trainlint: unknown argument '" + argument + "'; use select=RULES or ignore=RULES";
        return false;
      }
      for (const llvm::StringRef rule : llvm::split(rules, ',')) {
        (name == "select" ? selection_.select : selection_.ignore).push_back(rule.str());
      }
    }
    return true;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<LintConsumer>(compiler, selection_);
  }

  Selection selection_;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const clang::FrontendPluginRegistry::Add<LintAction> kRegistration("trainlint",
                                                                   "Lints LibTorch training code");

}  // namespace
}  // namespace trainlint::plugin
