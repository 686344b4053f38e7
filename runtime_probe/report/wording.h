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
/// Where the time goes, in one line each.
std::vector<std::string> details(const Analysis& analysis);
/// The GPU and the versions of the driver and libraries.
std::string equipment(const std::map<std::string, std::string>& versions);

/// "saves 0.42 ms per step"; empty where there is no estimate.
std::string saving(const Judgement& judgement);
std::string location(const UnreportedWait& wait);
std::string description(const UnreportedWait& wait);
/// The savings of several waits do not add up, so these give them together.
std::vector<std::string> joint_savings(const Assessment& assessment);
/// "2 confirmed, 1 refuted".
std::string tally(const Assessment& assessment);

std::string event_name(const Run& run, const HostEvent& event);
/// "FILE:LINE" of the innermost frame; empty if there is none.
std::string location(const Stack& stack);

}  // namespace trainlint::probe
