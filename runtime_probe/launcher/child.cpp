#include "runtime_probe/launcher/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <system_error>
#include <thread>

#include "runtime_probe/files.h"

namespace trainlint::probe {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr std::array kForwarded = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

/// The parent of a live process; nothing for one that has ended.
std::optional<pid_t> parent_of(pid_t pid) {
  const std::string stat = try_read_file("/proc/" + std::to_string(pid) + "/stat").value_or("");
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  return fields >> state >> parent && state != 'Z' ? std::optional(parent) : std::nullopt;
}

std::vector<pid_t> family_of(pid_t root) {
  std::multimap<pid_t, pid_t> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (const auto parent = parent_of(pid)) {
      children.emplace(*parent, pid);
    }
  }
  std::vector<pid_t> family = {root};
  for (size_t next = 0; next < family.size(); ++next) {
    for (auto [child, last] = children.equal_range(family[next]); child != last; ++child) {
      family.push_back(child->second);
    }
  }
  return family;
}

}  // namespace

Child::Child(const std::vector<std::string>& command,
             const std::map<std::string, std::string>& variables, bool output_to_stderr) {
  sigemptyset(&handled_);
  for (const int signal : kForwarded) {
    sigaddset(&handled_, signal);
  }
  start(command, variables, [&] {
    if (output_to_stderr) {
      dup2(STDERR_FILENO, STDOUT_FILENO);
    }
  });
}

Child::Child(const std::vector<std::string>& command,
             const std::map<std::string, std::string>& variables,
             const std::filesystem::path& log) {
  sigemptyset(&handled_);
  start(command, variables, [&] {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0600);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  });
}

void Child::start(const std::vector<std::string>& command,
                  const std::map<std::string, std::string>& variables,
                  const std::function<void()>& prepare) {
  std::vector<std::string> words = command;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  // Closed by a successful exec; otherwise it carries the error.
  std::array<int, 2> report{};
  if (pipe2(report.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  sigaddset(&handled_, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &handled_, &previous_mask_);
  // If it were ignored, the exit status would be thrown away.
  const auto inherited = std::signal(SIGCHLD, SIG_DFL);
  pid_ = fork();
  int error = pid_ < 0 ? errno : 0;
  if (pid_ == 0) {
    std::ignore = std::signal(SIGCHLD, inherited);
    pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
    for (const auto& [name, value] : variables) {
      setenv(name.c_str(), value.c_str(), 1);
    }
    prepare();
    execvp(arguments.front(), arguments.data());
    error = errno;
    std::ignore = write(report[1], &error, sizeof error);
    _exit(EXIT_FAILURE);
  }
  close(report[1]);
  if (pid_ > 0 && read(report[0], &error, sizeof error) > 0) {
    waitpid(pid_, nullptr, 0);
  }
  close(report[0]);
  if (error != 0) {
    pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
    throw std::system_error(error, std::generic_category());
  }
}

Child::~Child() {
  // What is still pending was meant for the command, which has ended.
  const timespec no_wait{};
  while (sigtimedwait(&handled_, nullptr, &no_wait) > 0) {
  }
  pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
}

std::optional<int> Child::wait_for(milliseconds timeout) {
  if (status_) {
    return status_;
  }
  const timespec limit{.tv_sec = timeout.count() / 1000,
                       .tv_nsec = timeout.count() % 1000 * 1'000'000};
  siginfo_t info{};
  const int signal = sigtimedwait(&handled_, &info, &limit);
  // The terminal has already sent Ctrl-C and Ctrl-\ to the whole process group.
  const bool from_keyboard = info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
  if (signal > 0 && signal != SIGCHLD && !from_keyboard) {
    kill(pid_, signal);
  }
  if (int status = 0; waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = status;
  }
  return status_;
}

void Child::end_all(std::chrono::seconds grace) {
  if (status_) {
    return;
  }
  std::vector<pid_t> family = family_of(pid_);
  for (const pid_t pid : family) {
    kill(pid, SIGTERM);
  }
  const auto deadline = steady_clock::now() + grace;
  while (!family.empty() && steady_clock::now() < deadline) {
    std::this_thread::sleep_for(milliseconds(20));
    std::erase_if(family, [](pid_t pid) { return !parent_of(pid); });
  }
  for (const pid_t pid : family) {
    kill(pid, SIGKILL);
  }
}

void exit_like(int status) {
  std::ignore = std::fflush(nullptr);
  if (WIFSIGNALED(status)) {
    const rlimit no_core{};  // It would overwrite the program's.
    setrlimit(RLIMIT_CORE, &no_core);
    std::ignore = std::signal(WTERMSIG(status), SIG_DFL);
    std::ignore = std::raise(WTERMSIG(status));
  }
  _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

}  // namespace trainlint::probe
