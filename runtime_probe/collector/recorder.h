#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>

#include "runtime_probe/collector/event_log.h"
#include "runtime_probe/collector/gpu_tracer.h"
#include "runtime_probe/collector/host_events.h"
#include "runtime_probe/collector/import_watch.h"
#include "runtime_probe/collector/step_finder.h"
#include "runtime_probe/collector/window.h"

namespace trainlint::probe {

/// Takes one process through the phases of its window. It does nothing before the first
/// backward(), so shells and launchers that inherit the collector leave no log.
class Recorder {
 public:
  /// Null outside the probe, and once this process has nothing more to record.
  static Recorder* active();

  void on_backward();
  void on_optimizer_step();
  void on_zero_grad();
  /// A CUDA graph is being captured between the two; the probe must not touch CUDA then.
  void on_capture_begin();
  void on_capture_end();
  void on_cuda_initialized();

  [[nodiscard]] Phase phase() const { return phase_; }
  HostEvents& events() { return events_; }

 private:
  Recorder(std::string spool, const WindowSettings& settings);
  static Recorder* create();

  bool open_log();
  void start_step();
  bool attach();
  bool attach_tracer();
  void set_detail(bool enabled);
  void close_window();
  void wait_for_window_to_close();
  void finish();
  void on_exit();

  const std::string spool_;
  EventLog log_;
  HostEvents events_{log_};
  std::atomic<Phase> phase_ = Phase::kWarmup;
  std::atomic<bool> exiting_ = false;
  std::atomic<bool> finished_ = false;

  std::mutex capture_mutex_;  // Held while the probe calls CUDA, so that no capture begins.
  std::atomic<int> captures_ = 0;
  bool uses_graphs_ = false;

  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable closed_;
  StepFinder finder_;
  Window window_;
  ImportWatch clocks_;
  ImportWatch library_calls_;
  GpuTracer* tracer_ = nullptr;
  uint64_t flushed_at_ = 0;
  bool log_open_ = false;
  bool has_closer_ = false;
};

}  // namespace trainlint::probe
