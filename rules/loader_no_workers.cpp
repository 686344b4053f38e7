#include <algorithm>

#include "rules/checks.h"

namespace trainlint::rules {

void loader_no_workers(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    const Operation& loader = facts.operation(facts.scope(step.scope).loader);
    if (loader.kind != OpKind::kMakeLoader || loader.has_workers) continue;
    const auto is_on_gpu = [&](const Operation* backward) {
      return facts.run().may_be_on_gpu(backward->input);
    };
    if (std::ranges::none_of(step.all(OpKind::kBackward), is_on_gpu)) continue;
    reporter.report(loader.site, step.scope, step.scope,
                    "this loader prepares each batch on the thread that feeds the GPU",
                    "give it workers: 'torch::data::DataLoaderOptions(batch_size).workers(4)'");
  }
}

}  // namespace trainlint::rules
