#pragma once

#include <string>
#include <vector>

#include "runtime_probe/launcher/raw_log.h"
#include "runtime_probe/launcher/record.h"
#include "runtime_probe/launcher/spool.h"

// Says why a recording is empty or incomplete, and what to do about it.
namespace trainlint::probe {

/// For a log whose stacks have been symbolized.
std::vector<std::string> diagnose_process(const RawLog& log, const Spool& spool,
                                          const RecordOptions& options);
std::vector<std::string> diagnose_run(const Spool& spool, const RecordOptions& options);

}  // namespace trainlint::probe
