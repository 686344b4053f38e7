#include "analyzer/support/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace trainlint {
namespace {

std::vector<char*> child_environment() {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    const bool is_git = text.starts_with("GIT_") && !text.starts_with("GIT_CONFIG");
    if (!is_git && !text.starts_with("LD_PRELOAD=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

int spawn(std::vector<std::string> command, int channel, pid_t& child) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
  if (environment_variable("TRAINLINT_DEBUG").empty()) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  }
  const int error = posix_spawn(&child, arguments.front(), &actions, nullptr, arguments.data(),
                                child_environment().data());
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/// Sends `input` and receives `output` until the other side closes. Returns false at the deadline.
bool exchange(int channel, std::string_view input, std::string& output,
              std::chrono::steady_clock::time_point deadline) {
  std::vector<char> chunk(1U << 16U);
  bool sending = true;
  while (true) {
    if (sending && input.empty()) {
      shutdown(channel, SHUT_WR);
      sending = false;
    }
    if (std::chrono::steady_clock::now() >= deadline) return false;
    pollfd ready{.fd = channel, .events = static_cast<int16_t>(POLLIN | (sending ? POLLOUT : 0))};
    if (poll(&ready, 1, /*timeout=*/1000) <= 0) continue;
    if (sending && (ready.revents & POLLOUT) != 0) {
      const ssize_t sent = send(channel, input.data(), input.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (sent >= 0) input.remove_prefix(sent);
      if (sent < 0 && errno != EAGAIN && errno != EINTR) input = {};
    }
    const ssize_t received = recv(channel, chunk.data(), chunk.size(), MSG_DONTWAIT);
    if (received > 0) output.append(chunk.data(), received);
    if (received == 0 || (received < 0 && errno != EAGAIN && errno != EINTR)) return true;
  }
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command, std::string_view input,
                          std::chrono::seconds time_limit) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return {.start_error = std::generic_category().message(errno)};
  }
  pid_t child = 0;
  const int error = spawn(command, ends[1], child);
  close(ends[1]);
  ProcessResult result;
  if (error == 0) {
    const auto deadline = std::chrono::steady_clock::now() + time_limit;
    result.timed_out = !exchange(ends[0], input, result.output, deadline);
    if (result.timed_out) kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (WIFEXITED(status)) result.exit_code = WEXITSTATUS(status);
    if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
  } else {
    result.start_error = std::generic_category().message(error);
  }
  close(ends[0]);
  return result;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace trainlint
