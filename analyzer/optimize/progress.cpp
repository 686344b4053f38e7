#include "analyzer/optimize/progress.h"

#include <fmt/format.h>

#include <atomic>

#include "analyzer/support/text.h"

namespace trainlint::optimize {
namespace {

constexpr double kLongestSilence = 30;

std::atomic<int> received_signal = 0;

}  // namespace

Progress::Progress(Printer print) : print_(std::move(print)) {
  struct sigaction noting{};
  noting.sa_handler = [](int signal) { received_signal = signal; };
  noting.sa_flags = SA_RESTART;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE}) {
    struct sigaction& earlier = earlier_actions_[signal];
    sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN) sigaction(signal, &noting, nullptr);  // As under nohup.
  }
}

Progress::~Progress() {
  for (const auto& [signal, action] : earlier_actions_) sigaction(signal, &action, nullptr);
}

double Progress::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Progress::say(std::string_view message) {
  last_said_ = seconds();
  const auto whole = static_cast<long>(last_said_);
  print_(fmt::format("[{}:{:02}] {}\n", whole / 60, whole % 60, text::printable(message)));
}

probe::Supervision Progress::supervise(std::string activity, double time_limit) {
  return {std::chrono::duration<double>(time_limit), [this, activity = std::move(activity)] {
            if (seconds() - last_said_ > kLongestSilence) say("still " + activity);
            return received_signal == 0;
          }};
}

void Progress::stop_if_asked() {
  if (received_signal != 0) throw Interrupted{received_signal};
}

}  // namespace trainlint::optimize
