#include "analyzer/lsp/background.h"

#include <fcntl.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

namespace trainlint::lsp {
namespace {

[[noreturn]] void run_and_exit(const std::function<std::string()>& task, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Nothing but messages may reach the editor.
  dup2(output, STDOUT_FILENO);
  try {
    llvm::outs() << task();
    llvm::outs().flush();
  } catch (...) {
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

}  // namespace

Background::Background(const std::function<std::string()>& task) {
  // If either call fails, the output ends at once, as after a crash.
  std::array<int, 2> ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) == 0) process_ = fork();
  if (process_ == 0) run_and_exit(task, ends[1]);
  close(ends[1]);
  output_.emplace(ends[0], -1);
}

Background::~Background() {
  if (process_ <= 0) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

std::optional<std::string> Background::result() {
  output_->transfer();
  if (!output_->has_ended()) return std::nullopt;
  return std::move(output_->received());
}

}  // namespace trainlint::lsp
