#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime_probe/trace/trace.h"

namespace trainlint::probe {

inline double to_ms(Nanoseconds time) { return static_cast<double>(time) / 1e6; }

/// "rank 1", or the program's name.
std::string label_of(const Process& process);

/// No op takes this long to dispatch: the host was doing something else.
inline constexpr Nanoseconds kLongStretch = 250'000;

/// The phases of a step, in the order of the report.
enum class Part : uint8_t { kInput, kForward, kBackward, kUpdate, kWaits, kOther };

/// A CUDA call, joined with the GPU work that it queued.
struct Call {
  const HostEvent* event = nullptr;
  std::vector<const GpuEvent*> work;
  size_t step = 0;
  /// Its own stack, that of backward(), or that of the same launch in a detailed step.
  uint32_t stack = 0;
  uint32_t origin = 0;  ///< In a backward pass, the stack of the forward call, if known.
  Part part = Part::kForward;
  bool in_backward = false;
  /// Made by the thread that runs the steps, or by autograd on its behalf.
  bool in_step = false;

  [[nodiscard]] Nanoseconds gpu_time() const;
  /// The stack whose line is to blame for it.
  [[nodiscard]] uint32_t line() const { return origin != 0 ? origin : stack; }
};

/// Calls of consecutive steps, in order.
struct Steps {
  std::span<const Call> calls;
  size_t first = 0;
  size_t count = 0;

  [[nodiscard]] bool holds(size_t step) const { return first <= step && step < first + count; }
  /// Whether something that happens this often happens in at least every other step.
  [[nodiscard]] bool is_frequent(size_t times) const { return 2 * times >= count; }
  [[nodiscard]] double per_step(double total) const {
    return count > 0 ? total / static_cast<double>(count) : 0;
  }
  [[nodiscard]] double ms_per_step(Nanoseconds total) const { return per_step(to_ms(total)); }
};

/// One process of a trace, indexed for analysis. The trace must outlive it.
class Run {
 public:
  Run(const Trace& trace, const Process& process);
  Run(const Run&) = delete;
  Run(Run&&) = default;
  Run& operator=(const Run&) = delete;
  Run& operator=(Run&&) = default;
  ~Run() = default;

  [[nodiscard]] const Process& process() const { return *process_; }
  [[nodiscard]] std::string label() const { return label_of(*process_); }

  [[nodiscard]] std::span<const Call> calls() const { return calls_; }
  /// Those that begin in the interval.
  [[nodiscard]] std::span<const Call> calls_between(Nanoseconds begin, Nanoseconds end) const;
  /// The timed steps whose GPU records all arrived; none if the run did no GPU work.
  [[nodiscard]] const Steps& timed() const { return timed_; }
  /// The steps in which every launch has its own stack.
  [[nodiscard]] const Steps& detailed() const { return detailed_; }
  /// The index of the step that holds `time`; the number of steps if none does.
  [[nodiscard]] size_t step_at(Nanoseconds time) const;

  [[nodiscard]] const Stack& stack(uint32_t index) const { return process_->stacks[index]; }
  [[nodiscard]] const std::string& name(uint32_t index) const { return process_->names[index]; }
  /// The name of the first kernel that `call` queued; empty if none.
  [[nodiscard]] std::string_view kernel_name(const Call& call) const;
  /// The lines of a source as recorded; none if the trace lacks the file.
  [[nodiscard]] std::span<const std::string_view> source(const std::string& file) const;
  /// Without indentation; empty if unknown.
  [[nodiscard]] std::string_view source_line(const Frame& frame) const;

 private:
  void join_calls();
  void mark_backward_calls();
  [[nodiscard]] Steps complete_steps(Phase phase) const;
  void copy_stacks_to_timed_steps();

  const Process* process_;
  std::map<std::string, std::vector<std::string_view>> sources_;
  std::vector<Call> calls_;
  Steps timed_;
  Steps detailed_;
};

/// A kernel's short name, or the kind of copy.
std::string work_name(const Run& run, const GpuEvent& work);

/// "at::_ops::to_dtype::call" becomes "to_dtype", and "at::Tensor::item" becomes "item".
std::string_view operation_name(const Stack& stack);

}  // namespace trainlint::probe
