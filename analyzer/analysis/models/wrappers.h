#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// The methods of smart pointers, optionals, atomics and module holders themselves.
Modelled call_wrapper_method(Context& context, const Call& call);

}  // namespace trainlint::analysis
