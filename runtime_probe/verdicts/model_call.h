#pragma once

#include <optional>
#include <string_view>

#include "runtime_probe/analysis/run.h"

namespace trainlint::probe {

/// The line with which the step calls the model that launches most kernels of a kind, in its
/// forward pass. Nothing if there are none, or none has a source line.
std::optional<Frame> find_model_call(const Run& run, bool (*is_wanted)(std::string_view kernel));

/// As that for any layer, but further inside if that leaves out the call's waits.
std::optional<Frame> find_call_to_capture(const Run& run);

}  // namespace trainlint::probe
