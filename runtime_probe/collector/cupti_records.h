#pragma once

#include <cstdint>
#include <span>

#include "runtime_probe/collector/gpu_tracer.h"

namespace trainlint::probe {

/// Hands the finished kernels, copies and fills in one of CUPTI's activity buffers to the sink.
void deliver_activities(std::span<uint8_t> buffer, TraceSink& sink);

}  // namespace trainlint::probe
