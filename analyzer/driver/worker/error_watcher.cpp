#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

#include "analyzer/driver/worker/watch.h"

namespace trainlint::driver {
namespace {

class ErrorWatcher : public clang::DiagnosticConsumer {
 public:
  explicit ErrorWatcher(Watch& watch) : watch_(watch) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    constexpr unsigned kErrorsPerFile = 3;
    const bool is_located = diagnostic.hasSourceManager() && diagnostic.getLocation().isValid();
    if (level == clang::DiagnosticsEngine::Note && is_located) note_conflict(diagnostic);
    if (level < clang::DiagnosticsEngine::Error) return;
    if (is_located && is_at_kernel_launch(diagnostic)) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    Problem error{watch_.job.unit.path, 1};
    if (is_located) {
      error = watch_.place_of(diagnostic.getLocation(), diagnostic.getSourceManager());
    }
    error.text = message.str();

    // After a fatal error Clang says no more, and instantiates no more templates.
    const bool is_fatal = level == clang::DiagnosticsEngine::Fatal;
    const bool is_own = watch_.project_files.contains(error.file);
    conflict_ = is_own && is_name_conflict(diagnostic.getID()) ? error.text : "";
    if (is_fatal && diagnostic.getID() == clang::diag::err_bracket_depth_exceeded) {
      watch_.reply.failure = fmt::format("line {}: {}", error.line, error.text);
    }
    if (is_fatal && !is_own) error = {watch_.job.unit.path, 1, error.text};
    const bool counts = is_own || is_fatal || watch_.is_precompiling();
    if (counts) ++watch_.reply.problems.error_count;
    if (counts && ++errors_[error.file] <= kErrorsPerFile) {
      watch_.reply.problems.errors.push_back(std::move(error));
    }
  }

 private:
  /// C++ has no <<<...>>>, so Clang objects to it. The frontend reads it from the tokens.
  static bool is_at_kernel_launch(const clang::Diagnostic& diagnostic) {
    const clang::SourceManager& sources = diagnostic.getSourceManager();
    const auto [file, offset] = sources.getDecomposedSpellingLoc(diagnostic.getLocation());
    const llvm::StringRef before = sources.getBufferData(file).take_front(offset + 1);
    return before.ends_with("<<<") ||
           (before.ends_with(">>>") && before.rsplit(';').second.contains("<<<"));
  }

  static bool is_name_conflict(unsigned id) {
    namespace diag = clang::diag;
    return llvm::is_contained<unsigned>(
        {diag::err_redefinition, diag::err_redefinition_different_kind,
         diag::err_redefinition_different_type, diag::err_redefinition_different_typedef,
         diag::err_ambiguous_reference, diag::err_ovl_diff_return_type, diag::err_conflicting_types,
         diag::err_static_non_static, diag::err_using_decl_conflict},
        id);
  }

  /// A clash with a precompiled declaration that the file may never have asked for.
  void note_conflict(const clang::Diagnostic& note) {
    if (!conflict_.empty() && !watch_.saw_torch_h &&
        note.getSourceManager().isLoadedSourceLocation(note.getLocation())) {
      watch_.reply.misfit = conflict_;
    }
  }

  Watch& watch_;
  llvm::StringMap<unsigned> errors_;
  std::string conflict_;
};

}  // namespace

std::unique_ptr<clang::DiagnosticConsumer> make_error_watcher(Watch& watch) {
  return std::make_unique<ErrorWatcher>(watch);
}

}  // namespace trainlint::driver
