#include "analyzer/cli/terminal.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "analyzer/support/error.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/subprocess.h"
#include "analyzer/support/text.h"

namespace trainlint::cli {
namespace {

bool is_terminal(int descriptor) {
  return isatty(descriptor) != 0 && environment_variable("TERM") != "dumb";
}

std::string describe(const driver::Progress& progress) {
  constexpr size_t kLongestName = 30;
  if (progress.done == progress.total) return "analyzing";
  return fmt::format("parsing [{}/{}] {}", progress.done + 1, progress.total,
                     text::printable(paths::name(progress.file).substr(0, kLongestName)));
}

}  // namespace

bool wants_colour(std::string_view choice) {
  if (choice != "auto") return choice == "always";
  return is_terminal(STDOUT_FILENO) && environment_variable("NO_COLOR").empty();
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write the output: {}", std::generic_category().message(errno));
  }
}

void print_to_stderr(std::string_view text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stderr);
}

ProgressLine::ProgressLine() : thread_([this] { run(); }) {}

ProgressLine::~ProgressLine() {
  {
    const std::scoped_lock lock(mutex_);
    should_stop_ = true;
  }
  stop_requested_.notify_one();
  thread_.join();
}

void ProgressLine::update(const driver::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  progress_ = progress;
}

void ProgressLine::run() {
  using namespace std::chrono_literals;
  constexpr std::string_view kClearLine = "\r\033[K";
  const bool rewrites = is_terminal(STDERR_FILENO);
  const auto start = std::chrono::steady_clock::now();
  bool has_shown = false;
  std::unique_lock lock(mutex_);
  while (!stop_requested_.wait_for(lock, rewrites ? 500ms : 15s, [&] { return should_stop_; })) {
    print_to_stderr(
        fmt::format("{}trainlint: {}, {} s{}", rewrites ? kClearLine : "", describe(progress_),
                    (std::chrono::steady_clock::now() - start) / 1s, rewrites ? "" : "\n"));
    has_shown = true;
  }
  if (has_shown && rewrites) print_to_stderr(kClearLine);
}

}  // namespace trainlint::cli
