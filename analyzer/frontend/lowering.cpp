#include "analyzer/frontend/lowering.h"

#include <clang/AST/Decl.h>
#include <clang/AST/DeclGroup.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/SemaConsumer.h>

#include <set>
#include <tuple>

#include "analyzer/frontend/declarations.h"
#include "analyzer/frontend/recovery/lost_code.h"

namespace trainlint::frontend {
namespace {

/// Lists the tensor calls that are among the tokens but not in the IR.
void note_lost_code(const TokenRecorder& recorder, UnitBuilder& builder) {
  const std::vector<size_t> calls = find_tensor_calls(recorder.tokens());
  if (calls.empty()) return;
  ir::Unit& unit = builder.unit();
  std::set<std::tuple<uint32_t, uint32_t, uint32_t>> lowered;
  const auto note = [&](const ir::Node& root) {
    ir::walk(root, [&](const ir::Node& node) {
      if (node.kind == ir::Kind::kMethodCall) {
        lowered.emplace(node.at.file, node.at.line, node.at.column);
      }
    });
  };
  for (const ir::Function& function : unit.functions) {
    llvm::for_each(function.initializers, note);
    note(function.body);
  }
  for (const ir::Class& record : unit.classes) llvm::for_each(record.fields, note);
  llvm::for_each(unit.globals, note);
  for (const size_t token : calls) {
    const ir::Location at = builder.location(recorder.location_of(token));
    if (lowered.emplace(at.file, at.line, at.column).second) unit.lost.push_back(at);
  }
}

class LoweringConsumer final : public clang::SemaConsumer {
 public:
  LoweringConsumer(clang::CompilerInstance& compiler, ProjectFilter is_project_file, ir::Unit& unit)
      : compiler_(compiler),
        builder_(compiler.getSourceManager(), compiler.getLangOpts(), std::move(is_project_file),
                 unit) {
    recorder_.watch(compiler.getPreprocessor(), builder_);
  }

  void InitializeSema(clang::Sema& sema) override { sema_ = &sema; }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (const clang::Decl* declaration : group) {
      if (builder_.is_project(declaration->getLocation())) roots_.push_back(declaration);
    }
    return true;
  }

  // The precompiled header's declarations are library code.
  void HandleInterestingDecl(clang::DeclGroupRef /*group*/) override {}

  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    if (!builder_.is_project(declaration->getLocation())) return true;
    // A definition with errors may be in no scope's list of declarations.
    roots_.push_back(declaration);
    return false;
  }

  void HandleTranslationUnit(clang::ASTContext& /*context*/) override {
    compiler_.getPreprocessor().setTokenWatcher(nullptr);
    if (sema_ == nullptr) return;
    const clang::SourceManager& sources = compiler_.getSourceManager();
    builder_.location(sources.getLocForStartOfFile(sources.getMainFileID()));  // takes index 0
    clang::DiagnosticsEngine& diagnostics = compiler_.getDiagnostics();
    if (diagnostics.hasErrorOccurred()) recorder_.finish(compiler_.getPreprocessor());
    diagnostics.setSuppressAllDiagnostics(true);
    lower_declarations({*sema_, builder_, recorder_}, std::exchange(roots_, {}));
    diagnostics.setSuppressAllDiagnostics(false);
    note_lost_code(recorder_, builder_);
  }

 private:
  clang::CompilerInstance& compiler_;
  clang::Sema* sema_ = nullptr;
  UnitBuilder builder_;
  TokenRecorder recorder_;
  std::vector<const clang::Decl*> roots_;
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> make_lowering_consumer(clang::CompilerInstance& compiler,
                                                           ProjectFilter is_project_file,
                                                           ir::Unit& unit) {
  return std::make_unique<LoweringConsumer>(compiler, std::move(is_project_file), unit);
}

ir::Unit lower_parsed(clang::CompilerInstance& compiler, ProjectFilter is_project_file,
                      const std::vector<const clang::Decl*>& roots) {
  ir::Unit unit;
  const clang::SourceManager& sources = compiler.getSourceManager();
  UnitBuilder builder(sources, compiler.getLangOpts(), std::move(is_project_file), unit);
  builder.location(sources.getLocForStartOfFile(sources.getMainFileID()));  // takes index 0
  compiler.getDiagnostics().setSuppressAllDiagnostics(true);
  lower_declarations({compiler.getSema(), builder, TokenRecorder()}, roots);
  return unit;
}

}  // namespace trainlint::frontend
