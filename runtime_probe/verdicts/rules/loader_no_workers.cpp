#include <fmt/format.h>

#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {

// The loader is made before the window opens, so this judges the work before the step's uploads.
Judgement judge_loader_no_workers(const Case& at) {
  if (!at.is_of_this_run()) {
    return at.unseen();
  }
  const Steps& steps = at.run().timed();
  std::vector<const Call*> inputs;
  for (const Call& call : steps.calls) {
    if (call.in_step && call.part == Part::kInput) {
      inputs.push_back(&call);
    }
  }
  if (inputs.empty()) {
    return {Verdict::kInconclusive, "the steps uploaded no batch"};
  }
  const Times& input = at.analysis().breakdown.parts.at(Part::kInput);
  return confirmed(
      fmt::format("getting and uploading batches takes the host {}, and the GPU idles for {} of it",
                  at.time_and_share(steps.ms_per_step(input.host)),
                  format_ms(steps.ms_per_step(input.idle))),
      saving_by_workers(at.analysis(), inputs));
}

}  // namespace trainlint::probe
