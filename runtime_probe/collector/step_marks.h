#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "runtime_probe/collector/step_finder.h"
#include "runtime_probe/trace/step_mark.h"

namespace trainlint::probe {

/// Decides where steps start, from the events that the user chose. Each function that returns bool
/// says whether one starts now. Thread-safe.
class StepMarks {
 public:
  explicit StepMarks(StepMark mark) : mark_(std::move(mark)), kind_(mark_.kind) {}

  [[nodiscard]] const StepMark& mark() const { return mark_; }
  /// Automatic only until the program first runs a model.
  [[nodiscard]] StepMark::Kind kind() const { return kind_; }

  bool on_backward();
  /// `layer` tells apart the layers that one loop calls, as nn::Sequential does.
  bool on_forward(const void* layer);
  bool on_replay(const void* graph);
  [[nodiscard]] bool on_range(std::string_view name) const;

  void on_update_begin();
  void on_update_end();
  void on_zero_grad();
  /// A graph whose capture held backward() makes a training step on each replay.
  void on_captured_backward() { captured_backward_ = true; }
  void on_graph_captured(const void* graph);

 private:
  /// Makes the automatic choice, if it is still open.
  StepMark::Kind choose(bool (*trains)());

  const StepMark mark_;
  std::atomic<StepMark::Kind> kind_;
  std::atomic<bool> captured_backward_ = false;

  std::mutex mutex_;  // Guards all that follows.
  StepFinder training_;
  RepeatFinder inference_;
  std::set<const void*> training_graphs_;
};

}  // namespace trainlint::probe
