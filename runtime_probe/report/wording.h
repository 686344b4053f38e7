#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "runtime_probe/analysis/memory.h"
#include "runtime_probe/analysis/step_time.h"
#include "runtime_probe/assessment/assessment.h"

// Sentences that the text and HTML reports share.
namespace trainlint::probe {

/// Step time, the GPU's busy share and what bounds the step.
std::string headline(const Summary& summary);
/// "3.214 ms per step, give or take 0.031 ms (940 steps)".
std::string headline(const StepTime& time);
std::string memory_use(const Memory& memory);
/// The GPU's and the host's work per step.
std::string workload(const Summary& summary);
/// The steps and the memory, in one line each.
std::vector<std::string> details(const Analysis& analysis);
/// The GPU and the versions of the driver and libraries.
std::string equipment(const std::map<std::string, std::string>& versions);

/// "saves 0.42 ms per step (4%)", with a range or as a cost if need be.
std::string saving(const Range& range, const Assessment& assessment);
/// Empty where there is no estimate.
std::string saving(const Judgement& judgement, const Assessment& assessment);
/// "confirmed, saves 0.42 ms per step (4%): 1 wait per step...".
std::string verdict_line(const Judged& judged, const Assessment& assessment);
std::string location(const UnreportedWait& wait);
std::string description(const UnreportedWait& wait);
/// The savings of several waits do not add up, so these give them together.
std::vector<std::string> joint_savings(const Assessment& assessment);
/// Those that pay alone or in company.
std::vector<UnreportedWait> waits_that_pay(const Assessment& assessment);
/// The heading of the findings and waits that would not pay, and a line for each.
std::string set_apart_title(const Assessment& assessment);
std::vector<std::string> set_apart(const Assessment& assessment);
/// Counts the findings that were not reached; empty if there are none.
std::string not_run(const Assessment& assessment);
/// One line for each of the first few next steps.
std::vector<std::string> advice(const Assessment& assessment);
/// What follows them, or stands in their place.
std::string closing(const Assessment& assessment);
/// "2 confirmed, 1 refuted".
std::string tally(const Assessment& assessment);

std::string event_name(const Run& run, const HostEvent& event);
/// "FILE:LINE" of the innermost frame; empty if there is none.
std::string location(const Stack& stack);

}  // namespace trainlint::probe
