#include "analyzer/support/spawn.h"

#include <fcntl.h>
#include <llvm/Support/Errno.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>

#include "analyzer/support/error.h"

namespace trainlint {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

std::vector<std::string> own_environment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable)
    variables.emplace_back(*variable);
  return variables;
}

int spawn(std::vector<std::string> command, std::vector<std::string> environment,
          const ChildStreams& streams, pid_t& child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO);
  if (streams.discards_errors) {
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  }
  const int error = posix_spawn(&child, command.front().c_str(), &actions, nullptr,
                                pointers_to(command).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

void execute(std::vector<std::string> command) {
  execv(command.front().c_str(), pointers_to(command).data());
  throw Error("cannot start {}: {}", command.front(), llvm::sys::StrError());
}

}  // namespace trainlint
