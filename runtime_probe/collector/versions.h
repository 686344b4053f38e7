#pragma once

#include "runtime_probe/collector/gpu_tracer.h"

namespace trainlint::probe {

/// Records the GPUs in use and the versions of the driver and of the loaded libraries.
void record_versions(TraceSink& sink);

}  // namespace trainlint::probe
