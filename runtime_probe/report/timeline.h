#pragma once

#include <string>

#include "runtime_probe/analysis/analysis.h"

namespace trainlint::probe {

enum class Shown : uint8_t { kTypicalStep, kLongestStep };

/// An SVG of one timed step, with lanes for the host, its waits and the GPU. The analysis must have
/// timed steps.
std::string render_timeline(const Analysis& analysis, Shown shown);

}  // namespace trainlint::probe
