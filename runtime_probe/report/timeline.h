#pragma once

#include <string>

#include "runtime_probe/analysis/analysis.h"

namespace trainlint::probe {

/// An SVG of the timed step of median length, with lanes for the host, its waits and the GPU.
/// The analysis must have timed steps.
std::string render_timeline(const Analysis& analysis);

}  // namespace trainlint::probe
