#pragma once

#include "analyzer/driver/protocol.h"

namespace trainlint::driver {

/// Runs Clang in this process, and frees little: the process is about to end.
Reply compile(const Job& job);

}  // namespace trainlint::driver
