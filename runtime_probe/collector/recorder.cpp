#include "runtime_probe/collector/recorder.h"

#include <dlfcn.h>
#include <pthread.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include "runtime_probe/collector/cuda_driver.h"
#include "runtime_probe/collector/cupti_loader.h"
#include "runtime_probe/collector/host.h"
#include "runtime_probe/collector/versions.h"
#include "runtime_probe/trace/rank.h"

namespace trainlint::probe {
namespace {

using protocol::RecordType;

constexpr std::chrono::milliseconds kDeadlinePoll(250);
constexpr std::chrono::milliseconds kShortPoll(2);
constexpr std::chrono::seconds kExitPatience(5);
constexpr uint64_t kFlushIntervalNs = 100'000'000;

// A forked child shares its parent's log, and may have been forked while a lock was held.
std::atomic<bool> forked_while_recording = false;

uint64_t number_from_environment(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : 0;
}

void on_clock(const char* symbol) {
  if (Recorder* recorder = Recorder::active()) {
    recorder->events().clock_reading(symbol);
  }
}

void on_library_call(const char* symbol) {
  if (Recorder* recorder = Recorder::active()) {
    recorder->events().library_call(symbol);
  }
}

/// Threads started in its scope take none of the program's signals.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t previous_{};
};

}  // namespace

Recorder::Recorder(std::string spool, const WindowSettings& settings, std::string boundary)
    : spool_(std::move(spool)),
      boundary_(std::move(boundary)),
      is_stopwatch_(settings.stopwatch),
      marks_(parse_step_mark(boundary_).value_or(StepMark{})),
      window_(settings) {}

// Never destroyed: other threads may call the hooks while the process exits.
Recorder* Recorder::create() {
  const char* spool = std::getenv(protocol::kSpoolVariable);
  if (spool == nullptr) {
    return nullptr;
  }
  constexpr uint64_t kMs = 1'000'000;
  const WindowSettings settings{
      .warmup_steps = number_from_environment(protocol::kWarmupVariable),
      .timed_steps = number_from_environment(protocol::kStepsVariable),
      .duration_ns = number_from_environment(protocol::kDurationVariable) * kMs,
      .least_duration_ns = number_from_environment(protocol::kLeastDurationVariable) * kMs,
      .stopwatch = number_from_environment(protocol::kStopwatchVariable) != 0};
  const char* boundary = std::getenv(protocol::kBoundaryVariable);
  return new Recorder(spool, settings, boundary != nullptr ? boundary : "");
}

Recorder* Recorder::active() {
  static Recorder* const recorder = create();
  const bool idle = recorder == nullptr || recorder->finished_;
  return idle || forked_while_recording ? nullptr : recorder;
}

void Recorder::on_backward() {
  if (is_capturing()) {
    marks_.on_captured_backward();
  } else if (marks_.on_backward()) {
    start_step();
  }
}

void Recorder::on_forward(const void* layer) {
  if (marks_.on_forward(layer)) {
    start_step();
  } else if (!ran_model_ && !ran_model_.exchange(true)) {
    leave_marker(spool_ + "/" + protocol::kForwardMarker);
  }
}

bool Recorder::is_capturing() const { return captures_ > 0 || cuda_driver::is_capturing(); }

void Recorder::start_step() {
  if (is_capturing()) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (phase_ == Phase::kClosed) {
    return;
  }
  if (log_open_ || open_log()) {
    advance_window();
  } else {
    phase_ = Phase::kClosed;
    finished_ = true;
  }
}

void Recorder::on_capture_begin() {
  const std::scoped_lock lock(capture_mutex_);
  ++captures_;
  uses_graphs_ = true;
}

void Recorder::on_capture_end() {
  if (captures_ > 0) {
    --captures_;
  }
}

void Recorder::on_cuda_initialized() { leave_marker(spool_ + "/" + protocol::kCudaMarker); }

bool Recorder::open_log() {
  log_open_ = log_.open(spool_);
  if (log_open_) {
    pthread_atfork(nullptr, nullptr, [] { forked_while_recording = true; });
    events_.find_user_modules();
    const char* const chosen = marks_.kind() == StepMark::Kind::kForward ? "forward" : "backward";
    events_.fact(protocol::kBoundaryFact,
                 marks_.mark().kind == StepMark::Kind::kAutomatic ? chosen : boundary_);
    if (const auto rank = rank_from_environment()) {
      events_.fact(protocol::kRankFact, std::to_string(rank->index));
    }
  }
  return log_open_;
}

void Recorder::advance_window() {
  const uint64_t now = now_ns();
  const Phase previous = phase_;
  Phase next = window_.start_step(now);
  if (next != Phase::kClosed && log_.nearly_full()) {
    events_.problem("the window closed early, at the limit on a trace's size; it is still valid");
    next = Phase::kClosed;
  }
  if (is_stopwatch_ && (next == Phase::kPlain || previous == Phase::kPlain)) {
    stopwatch_.on_step(now, /*is_end=*/next != Phase::kPlain);
  }
  if (MemoryMeter* meter = memory()) {
    log_.append(meter->end_step());
  }
  log_.append({.type = RecordType::kStep,
               .kind = static_cast<uint8_t>(next),
               .lane = thread_id(),
               .begin = now});
  const bool attaches = previous <= Phase::kPlain && next == Phase::kSettle;
  if (next == Phase::kClosed || (attaches && !attach())) {
    close_window();
    return;
  }
  if ((next == Phase::kDetail) != (previous == Phase::kDetail)) {
    set_detail(next == Phase::kDetail);
  }
  if (tracer_ != nullptr) {
    tracer_->start_step(/*stacks_at_launches=*/next == Phase::kDetail);
  }
  phase_ = next;
  // Short steps are spared the write: the tracer's own thread makes it when GPU records arrive.
  const bool is_spared = tracer_ != nullptr || is_stopwatch_;
  if (!is_spared || next != previous || now - flushed_at_ > kFlushIntervalNs) {
    log_.flush();
    flushed_at_ = now;
  }
}

bool Recorder::attach() {
  const SignalsBlocked blocked;
  const std::scoped_lock no_capture(capture_mutex_);
  record_versions(events_);
  if (!is_stopwatch_ && !start_tracing()) {
    return false;
  }
  // Registered after CUDA's own exit handlers, so it runs before them.
  std::ignore = std::atexit([] {
    if (Recorder* recorder = active()) {
      recorder->on_exit();
    }
  });
  // Closing waits for the GPU. A training thread must not: work that is already queued, such as a
  // collective, may need what that thread has yet to launch.
  has_closer_ = true;
  std::thread([this] {
    wait_for_window_to_close();
    finish();
  }).detach();
  return true;
}

bool Recorder::start_tracing() {
  // Without a GPU the host's side is still recorded; the launcher explains what is missing.
  if (!cuda_driver::active_devices().empty() && !attach_tracer()) {
    return false;
  }
  if (!clocks_.start(events_.modules(), is_clock_symbol, on_clock)) {
    events_.problem(
        "clock readings and LibTorch calls cannot be watched on this system (it takes x86-64), "
        "so timers, casts and copies are not judged and no finding is refuted");
  }
  // A step starts at backward(), so the first detailed one runs the nodes that are made from now.
  events_.nodes().set_enabled(true);
  return true;
}

bool Recorder::attach_tracer() {
  CudaSetup setup{.driver_major = loaded_driver_major()};
  for (const Module& module : loaded_modules()) {
    setup.libraries.emplace_back(module.path);
  }
  const std::optional<std::string> cupti = load_cupti(setup);
  if (!cupti) {
    events_.problem("no CUPTI was found; " + how_to_get_cupti(setup));
    return false;
  }
  const std::string path = collector_folder() + "/" + protocol::kTracerFile;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, kAttachTracerSymbol) : nullptr;
  if (entry == nullptr) {
    events_.problem("the probe cannot use " + *cupti + " (" + dlerror() +
                    "); it takes the CUPTI of CUDA 12 or 13");
    return false;
  }
  tracer_ = reinterpret_cast<AttachTracer>(entry)(&events_);
  return tracer_ != nullptr;
}

void Recorder::set_detail(bool enabled) {
  if (enabled) {
    library_calls_.start(events_.modules(), is_libtorch_symbol, on_library_call);
  } else {
    library_calls_.stop();
    events_.nodes().set_enabled(false);
  }
}

void Recorder::close_window() {
  library_calls_.stop();
  clocks_.stop();
  line_.stop();
  events_.nodes().set_enabled(false);
  if (tracer_ != nullptr) {
    tracer_->stop_recording_calls();
  }
  phase_ = Phase::kClosed;
  closed_.notify_all();
  if (!has_closer_) {
    finish();
  }
}

void Recorder::wait_for_window_to_close() {
  std::unique_lock lock(mutex_);
  while (phase_ != Phase::kClosed) {
    if (exiting_ || now_ns() > window_.deadline()) {
      close_window();
    } else {
      closed_.wait_for(lock, kDeadlinePoll);
    }
  }
}

void Recorder::finish() {
  stopwatch_.write_laps(log_);
  std::unique_lock no_capture(capture_mutex_);
  if (tracer_ != nullptr) {
    while (captures_ > 0) {
      no_capture.unlock();
      std::this_thread::sleep_for(kShortPoll);
      no_capture.lock();
    }
    tracer_->drain();
    if (!exiting_) {
      tracer_->detach(uses_graphs_);
    }
  }
  log_.finish(/*program_goes_on=*/!exiting_);
  finished_ = true;
}

/// Takes no lock and gives up in time: exit() may come from a signal handler, or with a hung GPU.
void Recorder::on_exit() {
  exiting_ = true;
  closed_.notify_all();
  const auto deadline = std::chrono::steady_clock::now() + kExitPatience;
  while (!finished_ && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(kShortPoll);
  }
}

}  // namespace trainlint::probe
