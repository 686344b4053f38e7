#pragma once

#include "rules/reporter.h"

namespace trainlint::rules {

/// The operation that gave the tensor its shape; later ones only kept it. Null if that was not
/// seen.
const Operation* source_of_shape(const Facts& facts, const analysis::Tensor& tensor);

/// Adds a note that says where the tensor got its shape.
void note_shape(Finding& finding, const Facts& facts, const analysis::Tensor& tensor);

}  // namespace trainlint::rules
