// Preloaded into clangd, this lowers the AST that clangd builds after each edit and hands the IR to
// trainlint-clangd, which is spared a parse of its own.

#include <clang/AST/DeclGroup.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/Errno.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "analyzer/frontend/lowering.h"
#include "analyzer/ir/serialize.h"
#include "analyzer/plugin/handover.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/subprocess.h"
#include "analyzer/support/text.h"

namespace trainlint::plugin {
namespace {

/// Keeps the plugin out of the programs that clangd starts. It is first in LD_PRELOAD.
std::string take_socket_name() {
  std::string name = environment_variable(kSocketVariable);
  if (name.empty()) return name;
  const std::string others =
      llvm::StringRef(environment_variable("LD_PRELOAD")).split(':').second.str();
  unsetenv(kSocketVariable);
  unsetenv("LD_PRELOAD");
  if (!others.empty()) setenv("LD_PRELOAD", others.c_str(), /*overwrite=*/1);
  return name;
}

// Read as the library loads, while clangd has one thread.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const std::string kSocketName = take_socket_name();

/// Runs `task` in a copy of this process, and does not wait. So it cannot crash or delay clangd,
/// and the templates that it instantiates do not change clangd's AST.
void run_in_copy(const std::function<void()>& task) {
  constexpr unsigned kSecondsAllowed = 30;
  const pid_t copy = fork();
  if (copy > 0) {
    std::thread([copy] { llvm::sys::RetryAfterSignal(-1, waitpid, copy, nullptr, 0); }).detach();
  }
  if (copy != 0) return;
  // clangd's handlers would report a crash as its own, and delete its temporary files.
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  alarm(kSecondsAllowed);
  try {
    run_on_large_stack(task);
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

class HandoverConsumer final : public clang::ASTConsumer {
 public:
  HandoverConsumer(clang::CompilerInstance& compiler, llvm::StringRef file) : compiler_(compiler) {
    llvm::SmallString<256> path(file);
    compiler.getFileManager().makeAbsolutePath(path);
    path_ = path.str();
  }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    roots_.insert(roots_.end(), group.begin(), group.end());
    return true;
  }
  void HandleInterestingDecl(clang::DeclGroupRef /*group*/) override {}

  void HandleTranslationUnit(clang::ASTContext& /*context*/) override {
    const clang::SourceManager& sources = compiler_.getSourceManager();
    const Connection connection(kSocketName);
    const Answer answer =
        connection.ask({.path = path_,
                        .text_hash = text::hash(sources.getBufferData(sources.getMainFileID())),
                        .has_errors = compiler_.getDiagnostics().hasUncompilableErrorOccurred()});
    if (answer.project_files.empty()) return;
    run_in_copy([&] {
      const auto is_project = [&](std::string_view path) {
        return llvm::is_contained(answer.project_files, path);
      };
      connection.send(ir::serialize(frontend::lower_parsed(compiler_, is_project, roots_)));
    });
  }

 private:
  clang::CompilerInstance& compiler_;
  std::string path_;
  std::vector<const clang::Decl*> roots_;
};

class HandoverAction final : public clang::PluginASTAction {
  ActionType getActionType() override { return AddAfterMainAction; }

  // Only an open file is parsed on top of a preamble. Indexing and the preamble are left alone.
  bool ParseArgs(const clang::CompilerInstance& compiler,
                 const std::vector<std::string>& /*arguments*/) override {
    return !kSocketName.empty() &&
           compiler.getPreprocessor().getPreprocessorOpts().PrecompiledPreambleBytes.first != 0;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    return std::make_unique<HandoverConsumer>(compiler, file);
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const clang::FrontendPluginRegistry::Add<HandoverAction> kRegistration(
    "trainlint-handover", "Passes clangd's parses to trainlint-clangd");

}  // namespace
}  // namespace trainlint::plugin
