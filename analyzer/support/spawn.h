#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace trainlint {

/// This process's variables, as NAME=VALUE pairs.
std::vector<std::string> own_environment();

/// The descriptors that become a child's standard input and output.
struct ChildStreams {
  int input = -1;
  int output = -1;
  bool discards_errors = false;  ///< If not, it shares this process's standard error.
};

/// Starts `command` with exactly these variables. Returns 0, or the errno of the failure.
int spawn(std::vector<std::string> command, std::vector<std::string> environment,
          const ChildStreams& streams, pid_t& child);

/// Becomes `command`. Throws Error if that fails.
[[noreturn]] void execute(std::vector<std::string> command);

}  // namespace trainlint
