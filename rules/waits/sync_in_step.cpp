#include "analyzer/analysis/facts/precision.h"
#include "rules/fixes/waits.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

struct Explanation {
  std::string subject;
  std::string_view reason;
  std::string_view help;
};

bool is_summed(const Operation& wait) {
  return wait.site.statement != nullptr && wait.site.statement->name == "+=";
}

std::optional<Explanation> explain(const Operation& wait) {
  constexpr std::string_view kReadRarely =
      "keep the value on the GPU ('total += loss.detach();') and read it once per epoch or every n "
      "steps";
  constexpr std::string_view kDoWithout =
      "log or check it only every n steps; to choose by it, stay on the GPU with 'torch::where'";
  constexpr std::string_view kKeepShape =
      "keep the shape fixed and mask instead: 'torch::where(mask, x, 0)' or 'x * mask'";
  const std::string call = fmt::format("'{}'", wait.name);
  switch (wait.wait) {
    case Wait::kValue:
      if (wait.kind == OpKind::kPrint) return {{"printing a tensor", "", kReadRarely}};
      if (wait.kind != OpKind::kClip)
        return {{call, "", is_summed(wait) ? kReadRarely : kDoWithout}};
      return {{call, ": it returns the norm as a double",
               "clip on the GPU: with 'norms' the stacked 'p.grad().norm()' of all parameters, "
               "'p.grad().mul_((max_norm / (norms.norm() + 1e-6)).clamp_max(1.0));'"}};
    case Wait::kShape:
      if (!wait.has(torch::kCountsClasses))
        return {{call, ": the size of its result depends on the data", kKeepShape}};
      return {{call, ": it has to find the largest label",
               "give the count: 'torch::one_hot(labels, classes)'"}};
    case Wait::kCheck:
      return {{call, ": it checks its result on the host",
               "use a form that leaves the check to you, such as 'torch::linalg_inv_ex', or move "
               "it out of the step"}};
    case Wait::kMaskIndex:
      return {{"indexing by a mask", ": the number of selected elements is read back", kKeepShape}};
    case Wait::kHostIndex:
      return {{"indexing", ": an index or value on the host is first copied to the GPU",
               "keep the index on the GPU, and write numbers with 'index_fill_' or "
               "'x[i].fill_(value)'"}};
    case Wait::kScalarIndex:
      return {{"indexing by a 0-dim tensor", ": the index is read back",
               "select on the GPU: 'x.index_select(0, index.view({1}))'"}};
    default:
      return std::nullopt;  // uploads and explicit synchronization have their own rules
  }
}

bool may_wait(const Operation& call) {
  return call.wait != Wait::kNone || call.has(torch::kReadsElement | torch::kToHost);
}

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& wait) {
  const Facts& facts = reporter.facts();
  if (wait.wait == Wait::kNone) return "the tensor is on the CPU, or the copy does not block";
  const std::optional<Explanation> why = explain(wait);
  if (!why) return "uploads and explicit waits have their own rules, and unseen waits have none";
  if (!facts.run().may_be_on_gpu(wait.input)) return kOnCpu;
  if (!facts.runs_on_every_pass(wait, step.scope)) return kNotEveryPass;
  if (facts.is_in_dataset(wait)) return "it is in a dataset, which a loader's workers may run";
  if (facts.is_per_element(wait)) return "it reads one element per pass, which is another rule's";
  if (is_overflow_check(step, wait)) return "it is a loss scaler's check for overflow";
  reporter.report(
      wait, step.scope,
      fmt::format("{} makes the host wait for the GPU on every step{}", why->subject, why->reason),
      std::string(why->help));
  reporter.fix(fixes::avoid_wait, step, wait);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations_in_loops(may_wait, judge); }

}  // namespace

Rule sync_in_step() {
  return {.name = "sync-in-step",
          .level = Level::kWarning,
          .category = Category::kWaits,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "The host waits for the GPU on every training step",
          .check = check};
}

}  // namespace trainlint::rules
