#include "runtime_probe/collector/step_marks.h"

#include <algorithm>

#include "runtime_probe/collector/host.h"
#include "runtime_probe/collector/host_events.h"
#include "runtime_probe/collector/import_watch.h"
#include "runtime_probe/collector/modules.h"

namespace trainlint::probe {
namespace {

using Kind = StepMark::Kind;

bool is_backward_symbol(std::string_view symbol) {
  return symbol.starts_with("_ZNK2at6Tensor9_backward") ||
         symbol.starts_with("_ZN5torch8autograd8backward");
}

/// A trainer may run its model for a long time before the first backward(), as in self-play, so
/// this is read from what it links.
bool can_train() {
  const auto is_python = [](const Module& module) {
    return module.file_name().starts_with("libtorch_python");
  };
  return imports_any(user_modules(), is_backward_symbol) ||
         std::ranges::any_of(loaded_modules(), is_python);
}

uint64_t site_of(const void* object) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  return hash_of_current_stack() ^
         ((reinterpret_cast<uintptr_t>(object) + thread_id()) * kOddMultiplier);
}

}  // namespace

Kind StepMarks::choose(bool (*trains)()) {
  if (Kind open = Kind::kAutomatic; kind_ == open) {
    kind_.compare_exchange_strong(open, trains() ? Kind::kBackward : Kind::kForward);
  }
  return kind_;
}

bool StepMarks::on_backward() {
  if (choose([] { return true; }) != Kind::kBackward) {
    return false;
  }
  const uint64_t site = hash_of_current_stack();
  const std::scoped_lock lock(mutex_);
  return training_.on_backward(site);
}

bool StepMarks::on_forward(const void* layer) {
  if (choose(can_train) != Kind::kForward) {
    return false;
  }
  const uint64_t site = site_of(layer);
  const std::scoped_lock lock(mutex_);
  return inference_.on_call(site);
}

bool StepMarks::on_replay(const void* graph) {
  if (choose(can_train) != Kind::kBackward) {
    return on_forward(graph);
  }
  const std::scoped_lock lock(mutex_);
  if (!training_graphs_.contains(graph)) {
    return false;
  }
  const bool starts = training_.on_backward(site_of(graph));
  training_.on_replayed_update();
  return starts;
}

bool StepMarks::on_range(std::string_view name) const {
  return mark_.kind == Kind::kRange && name == mark_.name;
}

void StepMarks::on_update_begin() {
  const std::scoped_lock lock(mutex_);
  training_.on_update_begin();
}

void StepMarks::on_update_end() {
  const std::scoped_lock lock(mutex_);
  training_.on_update_end();
}

void StepMarks::on_zero_grad() {
  const std::scoped_lock lock(mutex_);
  training_.on_zero_grad();
}

void StepMarks::on_graph_captured(const void* graph) {
  const std::scoped_lock lock(mutex_);
  if (captured_backward_.exchange(false)) {
    training_graphs_.insert(graph);
  } else {
    training_graphs_.erase(graph);
  }
}

}  // namespace trainlint::probe
