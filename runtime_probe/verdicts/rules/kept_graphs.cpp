// The verdicts on autograd graphs that take memory and serve nothing.

#include <fmt/format.h>

#include <algorithm>

#include "runtime_probe/analysis/memory.h"
#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

bool builds_graph(const Case& at) {
  return std::ranges::any_of(at.run().process().stacks, [&](const Stack& stack) {
    return stack.makes_node && at.statement().is_on(stack);
  });
}

Judgement in_older_trace() {
  return {Verdict::kInconclusive, "the trace does not show the GPU's memory; record it again"};
}

}  // namespace

Judgement judge_eval_without_no_grad(const Case& at) {
  const std::optional<Memory> memory = gpu_memory(at.run().process());
  if (!at.ran()) {
    return at.unseen();
  }
  if (!memory) {
    return in_older_trace();
  }
  if (!builds_graph(at)) {
    return {Verdict::kRefuted, "the call ran and built no autograd graph"};
  }
  return {
      Verdict::kConfirmed,
      fmt::format("the call builds an autograd graph, which keeps its activations; tensors take "
                  "at most {} of the GPU's memory",
                  format_bytes(memory->peak))};
}

// Storing a tensor calls nothing in LibTorch, so a line that was not seen may still have run.
Judgement judge_graph_retained_across_steps(const Case& at) {
  const std::optional<Memory> memory = gpu_memory(at.run().process());
  if (!at.is_of_this_run()) {
    return at.unseen();
  }
  if (!memory) {
    return in_older_trace();
  }
  const std::string growth =
      memory->growth > 0
          ? fmt::format("the GPU's memory grows by {} per step", format_bytes(memory->growth))
          : "the GPU's memory does not grow, though the host's may";
  if (builds_graph(at)) {
    return {Verdict::kConfirmed, "the statement adds to the autograd graph; " + growth};
  }
  return {Verdict::kInconclusive,
          "the statement was not seen to add to the autograd graph, but may store one; " + growth};
}

}  // namespace trainlint::probe
