#pragma once

#include <span>
#include <string>

#include "runtime_probe/verdicts/case.h"

// What the verdicts on waits share.
namespace trainlint::probe {

/// The verdict on a line whose waits all lie outside the timed steps.
Judgement waited_at_other_times();

/// "1 wait per step, holding the host for 6.33 ms".
std::string describe_waits(const Case& at, std::span<const Wait> waits);

/// The verdict on some waits of the timed steps, and what the host gains by running past them.
Judgement judge_waits(const Case& at, std::span<const Wait> waits);

}  // namespace trainlint::probe
