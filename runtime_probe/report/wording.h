#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime_probe/assessment/assessment.h"

// Sentences that the text and HTML reports share.
namespace trainlint::probe {

/// Step time, the GPU's busy share and what bounds the step.
std::string headline(const Analysis& analysis);
/// Where the time goes, in one line each.
std::vector<std::string> details(const Analysis& analysis);
/// The GPU and the versions of the driver and libraries.
std::string equipment(const Process& process);

/// "saves 0.42 ms per step"; empty where there is no estimate.
std::string saving(const Judgement& judgement);
std::string location(const UnreportedWait& wait);
std::string description(const UnreportedWait& wait);
/// The savings of several waits do not add up, so these give them together.
std::vector<std::string> joint_savings(const Assessment& assessment);
/// "2 confirmed, 1 refuted".
std::string tally(const Assessment& assessment);

/// A kernel's short name, or the kind of copy.
std::string work_name(const Run& run, const GpuEvent& work);
std::string event_name(const Run& run, const HostEvent& event);
/// "FILE:LINE" of the innermost frame; empty if there is none.
std::string location(const Stack& stack);

/// Replaces control characters, which a terminal would obey.
std::string printable(std::string_view text);

}  // namespace trainlint::probe
