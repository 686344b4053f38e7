#pragma once

#include <vector>

#include "runtime_probe/launcher/power_meter.h"
#include "runtime_probe/launcher/record.h"
#include "runtime_probe/launcher/spool.h"
#include "runtime_probe/trace/trace.h"

namespace trainlint::probe {

/// Turns the logs in `spool` into a trace that needs neither the binaries nor the sources.
Trace assemble_trace(const Spool& spool, const std::vector<PowerReadings>& power,
                     const RecordOptions& options);

}  // namespace trainlint::probe
