#include "analyzer/support/isolation.h"

#include <llvm/Support/ErrorHandling.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iterator>
#include <new>

#include "analyzer/support/error.h"
#include "analyzer/support/files.h"
#include "analyzer/support/memory_file.h"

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

[[noreturn]] void run_in_child(const std::function<std::string()>& task, const std::string& path) {
  std::ofstream output(path, std::ios::binary);
  int code = EXIT_SUCCESS;
  try {
    output << task();
  } catch (const std::exception& error) {
    output << error.what();
    code = kThrew;
  }
  // Destructors and exit handlers are the parent's to run.
  _exit(output.flush() ? code : EXIT_FAILURE);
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
  const MemoryFile result;
  const std::string path = result.own_path();
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: {}", std::strerror(errno));
  if (child == 0) {
    confine(seconds, mebibytes);
    run_in_child(task, path);
  }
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
  std::ifstream output(path, std::ios::binary);
  return {code == kThrew ? Ending::kCrashed : Ending::kFinished,
          {std::istreambuf_iterator<char>(output), {}}};
}

}  // namespace trainlint
