#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

inline constexpr Options kChosenAtRunTime{.device = Device::kGpu, .may_be_cpu = true};

/// The device for an argument that is no known one. A name that is read at run time may be a GPU's.
Device device_named_by(const Value& argument);

/// `device(...)`, `dtype(...)` and the rest, as methods of TensorOptions or as free functions.
/// `call.self` is the options so far.
Modelled apply_options_call(Context& context, const Call& call);

}  // namespace trainlint::analysis
