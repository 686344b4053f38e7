#include "analyzer/analysis/facts/sizes.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

bool touches_element(const Operation& access) {
  const bool writes = access.is_in_place && (access.detail.is<analysis::Indexing>() ||
                                             access.has(torch::kFills | torch::kAssigns));
  return access.has(torch::kReadsElement) || writes;
}

Silence judge(Reporter& reporter, const Operation& access) {
  const Facts& facts = reporter.facts();
  // `x[i][j] = y` is a copy into a view, which comes second among its operands.
  const analysis::Tensor& element = access.has(torch::kAssigns) ? access.result : access.input;

  if (facts.run().may_be_on_gpu(element))
    return "the tensor may be on a GPU, which is another rule's";
  if (facts.run().entry.is_fragment && element.device != torch::Device::kCpu &&
      !facts.is_in_dataset(access))
    return "its caller is not seen, and may pass a GPU tensor";
  const ScopeId loop = element.element_of;
  if (loop == 0 || facts.role_of(loop) || !facts.is_inside(access.scope, loop))
    return "no loop over the tensor's elements picks this one";
  if (access.is_in_place && !access.detail.is<analysis::Indexing>() && element.rank > 0)
    return "it writes more than one element";
  if (access.has(torch::kAssigns) && element.rank != 0) return "it may write more than one element";
  const analysis::LoopNest nest = nest_around(facts, loop);
  constexpr double kFewElements = 1000;
  if (nest.depth < 2) return "the loops are not nested";
  if (nest.passes && *nest.passes < kFewElements) return "the loops are short";
  if (!facts.runs_on_every_pass(access, loop)) return kNotEveryPass;
  Finding& finding = reporter.report(
      access, 0, "these loops make a tensor for each element that they touch",
      "take 'accessor<T, N>()' before the loops and index that, or work on the whole tensor");
  finding.cause = position_of(facts.scope(loop).site);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(touches_element, judge); }

}  // namespace

Rule elementwise_cpu_access() {
  return {.name = "elementwise-cpu-access",
          .level = Level::kAdvice,
          .category = Category::kSpeed,
          .roles = kAnywhere,
          .summary = "Nested loops read or write a CPU tensor one element at a time",
          .check = check,
          .is_local = true};
}

}  // namespace trainlint::rules
