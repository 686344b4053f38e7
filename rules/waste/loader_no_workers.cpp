#include <algorithm>

#include "rules/fixes/loader_workers.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step) {
  const Facts& facts = reporter.facts();
  const Operation& loader = facts.operation(facts.scope(step.scope).loop().loader);
  const auto* made = loader.detail.as<analysis::NewLoader>();
  if (made == nullptr) return "the loop does not go over one of LibTorch's loaders";
  if (made->workers != 0) return "the loader may have workers";
  const auto is_on_gpu = [&](const Operation* backward) {
    return facts.run().may_be_on_gpu(backward->input);
  };
  if (std::ranges::none_of(step.all(OpKind::kBackward), is_on_gpu))
    return "the step runs on the CPU";
  reporter.report(loader.site, step.scope, step.scope,
                  "this loader prepares each batch on the thread that feeds the GPU",
                  "give it workers: 'torch::data::DataLoaderOptions(batch_size).workers(4)'");
  reporter.fix(fixes::add_workers, loader);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_loops(judge); }

}  // namespace

Rule loader_no_workers() {
  return {.name = "loader-no-workers",
          .level = Level::kAdvice,
          .category = Category::kWaste,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "A training loader has no worker threads",
          .check = check};
}

}  // namespace trainlint::rules
