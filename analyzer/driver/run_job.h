#pragma once

#include <string>

#include "analyzer/driver/protocol.h"

namespace trainlint::driver {

/// Runs a job in a new process of `worker`. A crash or a passed limit becomes the reply's failure.
Reply run_job(const std::string& worker, const Job& job);

}  // namespace trainlint::driver
