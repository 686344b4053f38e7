#include "runtime_probe/analysis/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "runtime_probe/analysis/kernels.h"
#include "runtime_probe/analysis/parts.h"
#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

// Some launches never have a record, such as those captured into a graph.
constexpr double kCompleteShare = 0.98;

}  // namespace

std::string label_of(const Process& process) {
  return process.rank ? fmt::format("rank {}", *process.rank) : process.program;
}

Nanoseconds Call::gpu_time() const {
  Nanoseconds total = 0;
  for (const GpuEvent* item : work) {
    total += item->end - item->begin;
  }
  return total;
}

Run::Run(const Trace& trace, const Process& process) : process_(&process) {
  for (const auto& [file, text] : trace.sources) {
    sources_[file] = split_lines(text);
  }
  join_calls();
  mark_backward_calls();
  timed_ = complete_steps(Phase::kTimed);
  detailed_ = complete_steps(Phase::kDetail);
  copy_stacks_to_timed_steps();
  assign_parts(*this, calls_);
}

std::span<const Call> Run::calls_between(Nanoseconds begin, Nanoseconds end) const {
  const auto at_time = [&](Nanoseconds time) {
    return std::ranges::partition_point(calls_,
                                        [&](const Call& call) { return call.event->begin < time; });
  };
  return {at_time(begin), at_time(std::max(begin, end))};
}

size_t Run::step_at(Nanoseconds time) const {
  const auto& steps = process_->steps;
  return std::ranges::partition_point(steps, [&](const Step& step) { return step.end <= time; }) -
         steps.begin();
}

std::string_view Run::kernel_name(const Call& call) const {
  return call.work.empty() ? std::string_view() : name(call.work.front()->name);
}

std::span<const std::string_view> Run::source(const std::string& file) const {
  const auto entry = sources_.find(file);
  return entry != sources_.end() ? entry->second : std::span<const std::string_view>();
}

std::string_view Run::source_line(const Frame& frame) const {
  const auto lines = source(frame.file);
  return frame.line >= 1 && frame.line <= lines.size() ? trimmed(lines[frame.line - 1]) : "";
}

void Run::join_calls() {
  std::unordered_map<uint32_t, size_t> by_correlation;
  for (const HostEvent& event : process_->host) {
    if (is_cuda_call(event.kind)) {
      if (event.kind <= HostKind::kCopy) {
        by_correlation[event.correlation] = calls_.size();
      }
      calls_.push_back({.event = &event,
                        .step = step_at(event.begin),
                        .stack = event.stack,
                        .origin = event.origin});
    }
  }
  for (const GpuEvent& item : process_->gpu) {
    if (const auto call = by_correlation.find(item.correlation); call != by_correlation.end()) {
      calls_[call->second].work.push_back(&item);
    }
  }
}

/// Autograd's threads are those that call CUDA only while backward() runs.
void Run::mark_backward_calls() {
  std::vector<const HostEvent*> passes;
  std::set<uint32_t> step_threads;
  for (const HostEvent& event : process_->host) {
    if (event.kind == HostKind::kBackward) {
      passes.push_back(&event);
      step_threads.insert(event.thread);
    }
  }
  if (process_->boundary != "backward" || passes.empty()) {
    for (const Step& step : process_->steps) {
      step_threads.insert(step.thread);
    }
  }
  const auto pass_at = [&](Nanoseconds time) -> const HostEvent* {
    const auto after = std::ranges::upper_bound(passes, time, {}, &HostEvent::begin);
    return after != passes.begin() && time <= after[-1]->end ? after[-1] : nullptr;
  };
  std::set<uint32_t> other_threads;
  for (const Call& call : calls_) {
    // The step in which a program died has no end, and may lack its backward().
    if (call.step < process_->steps.size() && pass_at(call.event->begin) == nullptr) {
      other_threads.insert(call.event->thread);
    }
  }
  for (Call& call : calls_) {
    const uint32_t thread = call.event->thread;
    const HostEvent* pass = pass_at(call.event->begin);
    call.in_step = step_threads.contains(thread) || !other_threads.contains(thread);
    call.in_backward = call.in_step && pass != nullptr;
    if (call.in_backward && stack(call.stack).frames.empty()) {
      call.stack = pass->stack;
    }
  }
}

/// A crash loses the last GPU records, so the steps end with the last that has its own.
Steps Run::complete_steps(Phase phase) const {
  const auto& all = process_->steps;
  Steps steps{.first =
                  static_cast<size_t>(std::ranges::find(all, phase, &Step::phase) - all.begin())};
  const auto begin = std::ranges::lower_bound(calls_, steps.first, {}, &Call::step);
  auto end = begin;
  auto step_begin = begin;
  for (size_t step = steps.first; step < all.size() && all[step].phase == phase; ++step) {
    const auto next = std::ranges::upper_bound(calls_, step, {}, &Call::step);
    double launches = 0;
    double recorded = 0;
    for (const Call& call : std::span(std::exchange(step_begin, next), next)) {
      launches += call.event->kind == HostKind::kLaunch ? 1 : 0;
      recorded += call.event->kind == HostKind::kLaunch && !call.work.empty() ? 1 : 0;
    }
    if (recorded >= kCompleteShare * launches) {
      end = next;
      steps.count = step - steps.first + 1;
    }
  }
  steps.calls = {begin, end};
  const bool idle =
      std::ranges::all_of(steps.calls, [](const Call& call) { return call.work.empty(); });
  return idle ? Steps{} : steps;
}

/// A kernel's nth launch in a timed step comes from where its nth did in a detailed step, provided
/// that both steps launch it equally often.
void Run::copy_stacks_to_timed_steps() {
  using Launches = std::map<std::tuple<uint32_t, bool, bool>, std::vector<size_t>>;
  std::map<size_t, Launches> by_step;
  for (size_t index = 0; index < calls_.size(); ++index) {
    const Call& call = calls_[index];
    if (!call.work.empty()) {
      const uint32_t name = call.work.front()->name;
      by_step[call.step][{name != 0 ? name : call.event->name, call.in_step, call.in_backward}]
          .push_back(index);
    }
  }
  for (size_t step = timed_.first; timed_.holds(step); ++step) {
    for (const auto& [key, launches] : by_step[step]) {
      for (size_t model = detailed_.first; detailed_.holds(model); ++model) {
        const std::vector<size_t>& known = by_step[model][key];
        for (size_t nth = 0; known.size() == launches.size() && nth < known.size(); ++nth) {
          Call& call = calls_[launches[nth]];
          call.stack = call.stack != 0 ? call.stack : calls_[known[nth]].stack;
          call.origin = call.origin != 0 ? call.origin : calls_[known[nth]].origin;
        }
      }
    }
  }
}

std::string work_name(const Run& run, const GpuEvent& work) {
  const std::string_view memory = work.pageable ? " (pageable)" : "";
  switch (work.kind) {
    case GpuKind::kUpload:
      return fmt::format("copy to the GPU{}", memory);
    case GpuKind::kDownload:
      return fmt::format("copy to the host{}", memory);
    case GpuKind::kDeviceCopy:
      return "copy on the GPU";
    case GpuKind::kFill:
      return "memset";
    case GpuKind::kKernel:
      break;
  }
  return kernels::short_name(run.name(work.name));
}

std::string_view operation_name(const Stack& stack) {
  std::string_view name = stack.callee;
  if (constexpr std::string_view kCall = "::call"; name.ends_with(kCall)) {
    name.remove_suffix(kCall.size());
  }
  return name.substr(name.rfind(':') + 1);
}

}  // namespace trainlint::probe
