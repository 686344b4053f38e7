#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>

namespace trainlint::probe {

/// A pseudo-terminal whose output goes to a file. Some trainers refuse to draw their progress bar
/// without one, and exit.
class Terminal {
 public:
  explicit Terminal(const std::filesystem::path& log);
  /// The file is complete afterwards.
  ~Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

  /// What a command should write to: the file itself on a host that has no terminal to give.
  [[nodiscard]] const std::filesystem::path& device() const { return device_; }

 private:
  void copy_to(const std::filesystem::path& log, const std::stop_token& stop) const;

  std::filesystem::path device_;
  int master_ = -1;
  int slave_ = -1;  ///< Held open, since the master hangs up while no process has it.
  std::jthread copier_;
};

/// A program's output without colour codes, and with only the last redraw of each line.
std::string as_shown(std::string_view output);

}  // namespace trainlint::probe
