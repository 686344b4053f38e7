#include <fmt/format.h>

#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {

Judgement judge_unfused_optimizer(const Case& at) {
  if (!at.is_of_this_run()) {
    return at.unseen();
  }
  const Run& run = at.run();
  std::vector<const Call*> launches;
  for (const HostEvent* update : unfused_updates(run)) {
    for (const Call& call : run.calls_between(update->begin, update->end)) {
      if (call.part == Part::kUpdate && run.timed().holds(call.step)) {
        launches.push_back(&call);
      }
    }
  }
  if (launches.empty()) {
    return {Verdict::kInconclusive, "no step of one of LibTorch's optimizers launched a kernel"};
  }
  return confirmed(fmt::format("the optimizer's step makes {}", at.describe_launches(launches)),
                   saving_by_fusing(at.analysis(), launches));
}

std::vector<const HostEvent*> unfused_updates(const Run& run) {
  std::vector<const HostEvent*> updates;
  for (const HostEvent& event : run.process().host) {
    if (event.kind == HostKind::kUpdate && run.name(event.name) != "LBFGS") {
      updates.push_back(&event);
    }
  }
  return updates;
}

}  // namespace trainlint::probe
