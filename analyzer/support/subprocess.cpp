#include "analyzer/support/subprocess.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "analyzer/support/spawn.h"

namespace trainlint {
namespace {

std::vector<std::string> child_environment(std::vector<std::string> variables) {
  for (const std::string_view text : own_environment()) {
    const std::string_view name = text.substr(0, text.find('=') + 1);
    const bool is_git = name.starts_with("GIT_") && !name.starts_with("GIT_CONFIG");
    const bool is_set = std::ranges::any_of(
        variables, [&](const std::string& other) { return other.starts_with(name); });
    if (!is_git && !is_set && name != "LD_PRELOAD=") variables.emplace_back(text);
  }
  return variables;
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
                          std::chrono::seconds time_limit, std::vector<std::string> variables) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return {.start_error = std::generic_category().message(errno)};
  }
  pid_t child = 0;
  const ChildStreams streams{.input = ends[1],
                             .output = ends[1],
                             .discards_errors = environment_variable("TRAINLINT_DEBUG").empty()};
  const int error = spawn(command, child_environment(std::move(variables)), streams, child);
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
