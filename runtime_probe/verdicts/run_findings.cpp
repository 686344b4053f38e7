#include "runtime_probe/verdicts/run_findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "runtime_probe/analysis/kernels.h"
#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/model_call.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

using Where = std::optional<Frame>;

Where innermost(const Stack& stack) {
  return stack.frames.empty() ? std::nullopt : std::optional(stack.frames.front());
}

/// L-BFGS and higher derivatives need fp32's digits: lower precision can ruin them late in a run.
Where at_model_unless_delicate(const Analysis& analysis) {
  const Run& run = analysis.run;
  const bool is_delicate = std::ranges::any_of(run.process().host, [&](const HostEvent& event) {
    const bool is_span = event.kind == HostKind::kBackward || event.kind == HostKind::kUpdate;
    return is_span &&
           (run.name(event.name) == "LBFGS" || run.name(event.name) == kHigherDerivative);
  });
  return is_delicate ? std::nullopt : find_model_call(run, kernels::is_matmul_or_conv);
}

Where at_convolutions(const Analysis& analysis) {
  const bool is_slowed = std::ranges::any_of(analysis.run.process().names, kernels::is_group_norm);
  return is_slowed ? std::nullopt : find_model_call(analysis.run, kernels::is_conv);
}

Where at_update(const Analysis& analysis) {
  const std::vector<const HostEvent*> updates = unfused_updates(analysis.run);
  return updates.empty() ? std::nullopt : innermost(analysis.run.stack(updates.back()->stack));
}

Where at_call_to_capture(const Analysis& analysis) { return find_call_to_capture(analysis.run); }

Where at_model(const Analysis& analysis) {
  return find_model_call(analysis.run, kernels::is_matmul_or_conv);
}

/// The upload that the host takes longest to come to.
Where at_slowest_input(const Analysis& analysis) {
  const auto& before = analysis.breakdown.work_before_stacks;
  Nanoseconds longest = 0;
  Where where;
  for (const Call& call : analysis.run.timed().calls) {
    const auto work = before.find(call.stack);
    if (call.part == Part::kInput && work != before.end() && work->second.host > longest) {
      longest = work->second.host;
      where = innermost(analysis.run.stack(call.stack));
    }
  }
  return where;
}

Judgement judge_tiny_model(const Case& at) {
  // Elementwise kernels have a thread for every few elements, so they show the tensors' sizes.
  constexpr uint64_t kMostThreads = 2048;
  constexpr double kMostKernelMs = 0.004;
  const Steps& steps = at.run().timed();
  uint64_t threads = 0;
  for (const Call& call : steps.calls) {
    for (const GpuEvent* work : call.work) {
      threads =
          std::max(threads, kernels::is_elementwise(at.run().name(work->name)) ? work->size : 0);
    }
  }
  const double kernel_ms = at.summary().gpu_busy_ms / at.summary().launches;
  if (threads == 0 || threads > kMostThreads || kernel_ms > kMostKernelMs) {
    return {Verdict::kRefuted, "the GPU has real work"};
  }
  return confirmed(fmt::format("no elementwise kernel has more than {} threads, and a launch gives "
                               "the GPU {:.1f} us of work on average",
                               threads, 1e3 * kernel_ms),
                   saving_by_cpu(at.analysis()));
}

struct Entry {
  std::string_view name;
  Where (*locate)(const Analysis&);
  Judge judge;
  std::string_view message;
  /// Other rules whose findings may account for it.
  std::array<std::string_view, 2> covered_by;
};

// A name that is also a rule's stands for the same fault.
constexpr std::array kTable = {
    Entry{"conv-not-channels-last", at_convolutions, judge_conv_not_channels_last,
          "convolutions run on NCHW tensors"},
    Entry{"tf32-disabled", at_model_unless_delicate, judge_tf32_disabled,
          "matmuls run in fp32 with TF32 off"},
    Entry{"missing-autocast", at_model_unless_delicate, judge_missing_autocast,
          "the model runs in fp32"},
    Entry{"unfused-optimizer", at_update, judge_unfused_optimizer,
          "the optimizer launches several kernels for each parameter"},
    Entry{"missing-cuda-graph", at_call_to_capture, judge_missing_cuda_graph,
          "the host launches each of the model's kernels on every step"},
    Entry{"starved-loader",
          at_slowest_input,
          judge_loader_no_workers,
          "the GPU idles while the host prepares this batch",
          {"loader-no-workers", "cpu-tensor-then-move"}},
    Entry{"cpu-may-be-faster", at_model, judge_tiny_model,
          "the model is so small that the CPU may beat the GPU"},
};

/// The linter may have found the same fault at a call that takes far less of the step.
bool is_accounted_for(const Entry& entry, const Judgement& judgement, const KnownSavings& known) {
  constexpr double kMostOfIt = 2.0 / 3;
  double known_ms = 0;
  for (const auto& [rule, ms] : known) {
    known_ms += rule == entry.name || std::ranges::count(entry.covered_by, rule) > 0 ? ms : 0;
  }
  return known_ms > 0 && known_ms >= kMostOfIt * judgement.worth().value_or(Range{}).middle();
}

}  // namespace

std::vector<RunFinding> find_in_run(const Analysis& analysis, const SourceMap& sources,
                                    const KnownSavings& known) {
  std::vector<RunFinding> found;
  for (const Entry& entry : kTable) {
    const Where where = entry.locate(analysis);
    if (!where) {
      continue;
    }
    Finding finding{.rule = std::string(entry.name),
                    .level = "advice",
                    .file = sources.linted_path(where->file),
                    .line = where->line,
                    .column = 1,
                    .message = std::string(entry.message),
                    .source = std::string(analysis.run.source_line(*where))};
    Judgement judgement =
        entry.judge(Case(finding, {where->file, where->line, where->line}, sources, analysis));
    if (judgement.verdict == Verdict::kConfirmed && !is_accounted_for(entry, judgement, known)) {
      found.push_back({std::move(finding), std::move(judgement)});
    }
  }
  return found;
}

}  // namespace trainlint::probe
