#pragma once

#include "analyzer/fix/checker.h"
#include "analyzer/optimize/progress.h"
#include "analyzer/optimize/result.h"
#include "analyzer/optimize/settings.h"

namespace trainlint::optimize {

/// What 'trainlint optimize' does. `lint` must be safe to call from several threads. Throws Error
/// if it cannot measure, and Interrupted; by then the sources and the program are restored.
Result optimize(const pipeline::Request& request, const Settings& settings, const fix::Lint& lint,
                Progress& progress);

}  // namespace trainlint::optimize
