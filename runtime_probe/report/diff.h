#pragma once

#include <string>

#include "runtime_probe/trace/trace.h"

namespace trainlint::probe {

struct NamedTrace {
  std::string name;
  Trace trace;
};

/// Ranks the per-step differences between two runs. Throws Error if one has no timed steps.
std::string render_diff(const NamedTrace& first, const NamedTrace& second);

}  // namespace trainlint::probe
