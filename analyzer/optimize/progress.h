#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "runtime_probe/launcher/quiet_run.h"

namespace trainlint::optimize {

/// Thrown at the next safe point after Ctrl-C or a like signal.
struct Interrupted {
  int signal = 0;
};

/// The clock, the user's view of the work, and the user's way to end it. While it lives, the
/// signals that would end the process are only noted.
class Progress {
 public:
  using Printer = std::function<void(std::string_view)>;

  explicit Progress(Printer print);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  [[nodiscard]] double seconds() const;
  void say(std::string_view message);
  /// For a command, which `activity` names if it takes long.
  probe::Supervision supervise(std::string activity, double time_limit);
  /// Throws Interrupted.
  static void stop_if_asked();

 private:
  Printer print_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double last_said_ = 0;
  std::map<int, struct sigaction> earlier_actions_;
};

}  // namespace trainlint::optimize
