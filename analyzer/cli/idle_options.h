#pragma once

#include <string>
#include <vector>

#include "analyzer/cli/options.h"

namespace trainlint::cli {

/// A notice for each option that is accepted, but does nothing in this call.
std::vector<std::string> notices_on_idle_options(const Options& options);

}  // namespace trainlint::cli
