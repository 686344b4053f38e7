#include <fmt/format.h>

#include <algorithm>

#include "runtime_probe/verdicts/rules/rules.h"
#include "runtime_probe/verdicts/uploads.h"
#include "runtime_probe/verdicts/waiting.h"

namespace trainlint::probe {
namespace {

// Pinning adds a copy on the host and shortens the upload, both by times that the trace lacks. They
// are of the order of the pageable upload's own, which must be under this share of the step.
constexpr double kNegligibleShare = 0.01;

Judgement judge_without_waits(const Case& at) {
  const Run& run = at.run();
  const auto is_own = [&](const Wait& wait) {
    return wait.kind == WaitKind::kUpload && moves_at(at.statement(), run.stack(wait.first->stack));
  };
  if (std::ranges::any_of(find_waits(run, run.calls()), is_own)) {
    return waited_at_other_times();
  }
  if (const auto uploads = uploads_at(run, at.statement(), run.timed().calls); !uploads.empty()) {
    return {Verdict::kRefuted, fmt::format("the call {}; the host never waited for it",
                                           describe_uploads(run.timed(), uploads))};
  }
  return at.called(kMoves) ? Judgement{Verdict::kRefuted,
                                       "the call ran and never held the host for an upload, as "
                                       "when its tensor is already on its device"}
                           : at.unseen();
}

}  // namespace

std::vector<Wait> blocking_transfer_waits(const Case& at) {
  return waits_of(at, uploads_at(at.run(), at.statement(), at.run().timed().calls));
}

Judgement judge_blocking_transfer(const Case& at) {
  const Steps& steps = at.run().timed();
  const std::vector<const Call*> uploads = uploads_at(at.run(), at.statement(), steps.calls);
  const std::vector<Wait> waits = waits_of(at, uploads);
  if (waits.empty()) {
    return judge_without_waits(at);
  }
  Nanoseconds pageable = 0;
  for (const Call* upload : uploads) {
    pageable += upload->work.front()->pageable ? upload->gpu_time() : 0;
  }
  Judgement judgement = judge_waits(at, waits);
  judgement.evidence =
      fmt::format("the call {}; {}", describe_uploads(steps, uploads), judgement.evidence);
  if (at.summary().share(steps.ms_per_step(pageable)) > kNegligibleShare) {
    judgement.evidence += "; the saving depends on how fast pinned memory is here";
    judgement.saving_ms.reset();
    judgement.saving_range = saving_by_pinning(at.analysis(), uploads);
    judgement.weight_ms = judgement.saving_range->middle();
  }
  return judgement;
}

}  // namespace trainlint::probe
