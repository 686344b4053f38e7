#include <llvm/ADT/DenseSet.h>

#include <algorithm>

#include "analyzer/analysis/facts/layout.h"
#include "rules/checks.h"
#include "rules/fixes/fixes.h"

namespace trainlint::rules {

void conv_not_channels_last(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  if (facts.run().converts_unknown_weights) return;
  // Converting a model once mends all its loops, so it is reported once, in training if it trains.
  llvm::DenseSet<analysis::ObjectId> covered;
  for (const bool in_training : {true, false}) {
    for (const BatchLoop& loop : facts.batch_loops()) {
      const bool counts_epochs = !loop.is_step && facts.scope(loop.scope).reaches_backward;
      if (loop.is_step != in_training || counts_epochs) continue;
      std::vector<const ModelCall*> calls;
      for (const ModelCall& call : loop.model_calls) {
        if (!covered.contains(call.model) && runs_in_nchw(facts.run(), call))
          calls.push_back(&call);
      }
      // A preview that is drawn now and then is not where the time goes.
      const auto regular = std::ranges::find_if(calls, &ModelCall::is_regular);
      const bool has_regular = std::ranges::any_of(loop.model_calls, &ModelCall::is_regular);
      if (calls.empty() || (has_regular && regular == calls.end())) continue;
      for (const ModelCall& other : loop.model_calls) covered.insert(other.model);
      reporter.report(
          has_regular ? **regular : *calls.front(),
          "this model's convolutions run in NCHW: neither its weights nor its input are "
          "channels-last",
          "convert the weights, 'for (auto& p : model->parameters()) if (p.dim() == 4) "
          "p.set_data(p.to(torch::MemoryFormat::ChannelsLast));' (5 and ChannelsLast3d for 3-D), "
          "and flatten with 'reshape', since 'view' would then throw");
      reporter.fix(fixes::convert_to_channels_last, calls);
    }
  }
}

}  // namespace trainlint::rules
