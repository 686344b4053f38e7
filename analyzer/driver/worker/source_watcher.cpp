#include <clang/Basic/SourceManager.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>

#include "analyzer/driver/worker/watch.h"
#include "analyzer/project/hidden_training.h"

namespace trainlint::driver {
namespace {

using clang::SourceLocation;

class SourceWatcher : public clang::PPCallbacks {
 public:
  SourceWatcher(clang::Preprocessor& preprocessor, Watch& watch)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), watch_(watch) {}

  bool FileNotFound(llvm::StringRef name) override {
    const clang::PreprocessorLexer* lexer = preprocessor_.getCurrentFileLexer();
    const auto file = lexer != nullptr ? lexer->getFileEntry() : std::nullopt;
    Problem missing{watch_.job.unit.path};
    if (file) {
      // A library that lacks a header harms nothing until the project's own code fails.
      if (!watch_.is_precompiling() && !watch_.project_files.contains(file->getName())) return true;
      missing.file = watch_.project_files.real_path(file->getName());
    }
    missing.text = name.str();
    watch_.reply.problems.missing_headers.push_back(std::move(missing));
    return true;
  }

  void LexedFileChanged(clang::FileID id, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                        SourceLocation /*location*/) override {
    const auto file = sources_.getFileEntryRefForID(id);
    if (reason == LexedFileChangeReason::EnterFile && file &&
        watch_.project_files.contains(file->getName())) {
      watch_.reply.files_read.push_back(watch_.project_files.real_path(file->getName()));
    }
  }

  void Endif(SourceLocation endif, SourceLocation its_if) override {
    last_closed_ = {its_if, endif};
  }

  void SourceRangeSkipped(clang::SourceRange range, SourceLocation last_directive) override {
    if (watch_.is_precompiling() || !watch_.is_own(range.getBegin(), sources_)) return;
    const auto [file, skipped_from] = sources_.getDecomposedLoc(range.getBegin());
    const llvm::StringRef text =
        sources_.getBufferData(file).take_front(sources_.getFileOffset(range.getEnd()));
    // Skipping that starts at an #else or #elif always runs to the #endif, which knows its #if.
    size_t start = skipped_from;
    if (last_directive == last_closed_.getEnd()) {
      start = std::min(start, text.rfind('#', sources_.getFileOffset(last_closed_.getBegin())));
    }
    const auto hidden = project::find_hidden_training(text.substr(start), skipped_from - start);
    if (!hidden) return;
    Problem problem =
        watch_.place_of(sources_.getComposedLoc(file, start + hidden->offset), sources_);
    problem.text = hidden->condition;
    watch_.reply.problems.inactive.push_back(std::move(problem));
  }

 private:
  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  Watch& watch_;
  clang::SourceRange last_closed_;  ///< From an #if to its #endif.
};

}  // namespace

void watch_sources(clang::Preprocessor& preprocessor, Watch& watch) {
  preprocessor.addPPCallbacks(std::make_unique<SourceWatcher>(preprocessor, watch));
}

}  // namespace trainlint::driver
