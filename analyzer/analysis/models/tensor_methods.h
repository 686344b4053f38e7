#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// Any method of `at::Tensor`.
Value call_tensor_method(Context& context, const Call& call);

/// `stream << tensor`, and other ways of turning its contents into text.
void print_tensor(Context& context, const Tensor& tensor);

/// Whether only a tensor would have a method of this name, given these arguments.
bool implies_tensor(const Call& call);

}  // namespace trainlint::analysis
