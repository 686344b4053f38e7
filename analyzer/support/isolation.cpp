#include "analyzer/support/isolation.h"

#include <fcntl.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <mutex>
#include <new>

#include "analyzer/support/error.h"
#include "analyzer/support/files.h"

namespace trainlint {
namespace {

constexpr int kThrew = 2;
constexpr int kNoMemory = 3;

uint64_t data_bytes() {
  constexpr int kDataField = 6;
  std::ifstream sizes("/proc/self/statm");
  uint64_t pages = 0;
  for (int field = 0; field < kDataField; ++field) sizes >> pages;
  return pages * getpagesize();
}

void confine(unsigned seconds, unsigned mebibytes) {
  // The clock only catches a task that is blocked, so that a busy machine fails none.
  constexpr unsigned kSlowdown = 10;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A host such as clangd has handlers that would report the crash as its own.
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGXCPU, SIGALRM,
                           SIGINT, SIGTERM, SIGHUP}) {
    std::signal(number, SIG_DFL);
  }
  lower_limit(RLIMIT_DATA, data_bytes() + (mebibytes * kMebibyte));
  lower_limit(RLIMIT_CPU, seconds);
  lower_limit(RLIMIT_CORE, 0);
  alarm(seconds * kSlowdown);
  std::set_new_handler([] { _exit(kNoMemory); });
  llvm::remove_bad_alloc_error_handler();
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { _exit(kNoMemory); });
}

[[noreturn]] void run_in_child(const std::function<std::string()>& task, int pipe) {
  llvm::raw_fd_ostream output(pipe, /*shouldClose=*/false, /*unbuffered=*/true);
  int code = EXIT_SUCCESS;
  try {
    output << task();
  } catch (const std::exception& error) {
    output << error.what();
    code = kThrew;
  }
  // Destructors and exit handlers are the parent's to run.
  _exit(output.has_error() ? EXIT_FAILURE : code);
}

}  // namespace

void lower_limit(int resource, uint64_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, value);
  setrlimit(resource, &limit);
}

Isolated run_isolated(const std::function<std::string()>& task, unsigned seconds,
                      unsigned mebibytes) {
  // No sibling may inherit the pipe's write end, or reading would go on until that one ends too.
  static std::mutex forking;
  std::unique_lock lock(forking);
  std::array<int, 2> pipe{-1, -1};
  const pid_t child = pipe2(pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child == 0) {
    confine(seconds, mebibytes);
    run_in_child(task, pipe[1]);
  }
  const int error = errno;
  close(pipe[1]);
  lock.unlock();
  llvm::SmallString<0> output;
  llvm::consumeError(llvm::sys::fs::readNativeFileToEOF(pipe[0], output));
  close(pipe[0]);
  if (child < 0) throw Error("cannot start a process: {}", std::strerror(error));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) {
    const int number = WTERMSIG(status);
    if (number == SIGXCPU || number == SIGALRM) return {Ending::kOutOfTime};
    return {Ending::kCrashed, strsignal(number)};
  }
  const int code = WEXITSTATUS(status);
  if (code == kNoMemory) return {Ending::kOutOfMemory};
  if (code != EXIT_SUCCESS && code != kThrew) {
    return {Ending::kCrashed, fmt::format("exit code {}", code)};
  }
  return {code == kThrew ? Ending::kCrashed : Ending::kFinished, std::string(output)};
}

}  // namespace trainlint
