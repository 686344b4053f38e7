#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace trainlint::probe {

/// The recorded command. While this object lives, signals sent to the launcher go to the command.
class Child {
 public:
  /// Adds `variables` to the command's environment. Throws std::system_error if it cannot start.
  Child(const std::vector<std::string>& command,
        const std::map<std::string, std::string>& variables, bool output_to_stderr);
  /// A command that reads nothing and writes to `log`. It is sent no signals but a SIGTERM when
  /// this process dies.
  Child(const std::vector<std::string>& command,
        const std::map<std::string, std::string>& variables, const std::filesystem::path& log);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Returns the wait status, or nothing if the command is still running after `timeout`.
  std::optional<int> wait_for(std::chrono::milliseconds timeout);
  /// Ends the command and its descendants: by SIGTERM, then by SIGKILL for those that stay.
  void end_all(std::chrono::seconds grace = kTimeForCheckpoint);

 private:
  static constexpr std::chrono::seconds kTimeForCheckpoint{30};

  /// `prepare` runs in the new process.
  void start(const std::vector<std::string>& command,
             const std::map<std::string, std::string>& variables,
             const std::function<void()>& prepare);

  pid_t pid_ = 0;
  std::optional<int> status_;
  sigset_t handled_{};
  sigset_t previous_mask_{};
};

/// Ends this process as the wait status says the command ended, by the same signal if need be.
[[noreturn]] void exit_like(int status);

}  // namespace trainlint::probe
