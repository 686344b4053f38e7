#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "analyzer/driver/parser.h"

namespace trainlint::cli {

/// Whether standard output gets colour, given "auto", "always" or "never".
bool wants_colour(std::string_view choice);

/// Throws Error if standard output cannot take the text.
void print(std::string_view text);
void print_to_stderr(std::string_view text);

/// Shows on standard error that a long run is alive: one line that is rewritten on a terminal, and
/// a line now and then elsewhere.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void update(const driver::Progress& progress);

 private:
  void run();

  std::mutex mutex_;
  std::condition_variable stop_requested_;
  bool should_stop_ = false;
  driver::Progress progress_;
  std::thread thread_;
};

}  // namespace trainlint::cli
