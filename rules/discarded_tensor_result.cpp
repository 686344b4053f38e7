#include <fmt/format.h>

#include "rules/checks.h"

namespace trainlint::rules {

void discarded_tensor_result(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const Operation& call : facts.run().operations) {
    if (!call.is_discarded || call.is_in_place || call.site.node->has(ir::kMacro)) continue;
    const bool is_known = call.kind != OpKind::kCompute
                              ? call.name == "to" || call.name == "cuda" || call.name == "toType"
                              : torch::find_operator(call.name) != nullptr;
    // A dropped download is a wait, and a dropped product is a warm-up or a benchmark.
    if (!is_known || call.kind == OpKind::kDownload || uses_tensor_cores(call.layer()) ||
        call.does(torch::Work::kFactory))
      continue;
    if (call.layer() == torch::LayerKind::kBatchNorm) continue;  // It updates its statistics.
    // Moving a tensor that was made for the purpose tests or warms up the device.
    const Operation& source = facts.operation(call.input.origin);
    if (source.does(torch::Work::kFactory) && source.site.statement == call.site.statement)
      continue;
    reporter.report(
        call, 0,
        fmt::format("'{}' returns a new tensor and changes nothing, but its result is dropped",
                    call.name),
        fmt::format("keep the result: 'x = x.{}(...);'", call.name));
  }
}

}  // namespace trainlint::rules
