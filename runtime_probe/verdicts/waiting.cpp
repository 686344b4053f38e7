#include "runtime_probe/verdicts/waiting.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime_probe/text.h"

namespace trainlint::probe {

Judgement waited_at_other_times() {
  return {Verdict::kInconclusive, "it waited, but in none of the timed steps"};
}

std::string describe_waits(const Case& at, std::span<const Wait> waits) {
  const Steps& steps = at.run().timed();
  return fmt::format("{} per step, holding the host for {}",
                     format_count(steps.per_step(static_cast<double>(waits.size())), "wait"),
                     format_ms(steps.ms_per_step(time_in(waits))));
}

Judgement judge_waits(const Case& at, std::span<const Wait> waits) {
  const Replay& replay = at.analysis().replay;
  Edit edit;
  edit.remove_waits(waits);
  const double saving = replay.saving_ms(edit);
  if (const Steps& steps = at.run().timed(); !are_frequent(waits, steps)) {
    return {Verdict::kInconclusive,
            fmt::format("it waited in only {} of {} steps", steps_with(waits), steps.count), saving,
            saving};
  }
  std::string evidence = fmt::format(
      "{}; without it the host would fill {} of GPU idle time", describe_waits(at, waits),
      format_ms(std::max(0.0, replay.step_ms() - replay.step_ms(edit))));
  if (const double throttling = replay.throttling_ms(edit); throttling >= 0.01) {
    evidence +=
        fmt::format(", and the GPU would lose {} at its power limit", format_ms(throttling));
  }
  return {Verdict::kConfirmed, evidence, saving, saving};
}

}  // namespace trainlint::probe
