#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>

#include "runtime_probe/collector/event_log.h"
#include "runtime_probe/collector/gpu_tracer.h"
#include "runtime_probe/collector/host_events.h"
#include "runtime_probe/collector/import_watch.h"
#include "runtime_probe/collector/line_watch.h"
#include "runtime_probe/collector/memory_meter.h"
#include "runtime_probe/collector/step_marks.h"
#include "runtime_probe/collector/stopwatch.h"
#include "runtime_probe/collector/window.h"

namespace trainlint::probe {

/// Takes one process through the phases of its window. It does nothing before the first
/// step, so shells and launchers that inherit the collector leave no log.
class Recorder {
 public:
  /// Null outside the probe, and once this process has nothing more to record.
  static Recorder* active();

  void on_backward();
  void on_forward(const void* layer);
  /// Does nothing inside a capture, whose work does not run.
  void start_step();
  /// A CUDA graph is being captured between the two; the probe must not touch CUDA then.
  void on_capture_begin();
  void on_capture_end();
  void on_cuda_initialized();

  [[nodiscard]] bool is_capturing() const;
  [[nodiscard]] Phase phase() const { return phase_; }
  /// Whether the host's events are wanted now.
  [[nodiscard]] bool is_tracing() const { return !is_stopwatch_ && phase_ != Phase::kWarmup; }
  HostEvents& events() { return events_; }
  StepMarks& marks() { return marks_; }
  /// Null while the stopwatch runs, since a step allocates hundreds of times.
  MemoryMeter* memory() { return is_stopwatch_ && phase_ == Phase::kPlain ? nullptr : &memory_; }
  LineWatch& line() { return line_; }

 private:
  Recorder(std::string spool, const WindowSettings& settings, std::string boundary);
  static Recorder* create();

  bool open_log();
  void advance_window();
  bool attach();
  bool start_tracing();
  bool attach_tracer();
  void set_detail(bool enabled);
  void close_window();
  void wait_for_window_to_close();
  void finish();
  void on_exit();

  const std::string spool_;
  const std::string boundary_;
  const bool is_stopwatch_;
  StepMarks marks_;
  MemoryMeter memory_;
  LineWatch line_;
  EventLog log_;
  HostEvents events_{log_};
  std::atomic<Phase> phase_ = Phase::kWarmup;
  std::atomic<bool> ran_model_ = false;
  std::atomic<bool> exiting_ = false;
  std::atomic<bool> finished_ = false;

  std::mutex capture_mutex_;  // Held while the probe calls CUDA, so that no capture begins.
  std::atomic<int> captures_ = 0;
  bool uses_graphs_ = false;

  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable closed_;
  Stopwatch stopwatch_;
  Window window_;
  ImportWatch clocks_;
  ImportWatch library_calls_;
  GpuTracer* tracer_ = nullptr;
  uint64_t flushed_at_ = 0;
  bool log_open_ = false;
  bool has_closer_ = false;
};

}  // namespace trainlint::probe
