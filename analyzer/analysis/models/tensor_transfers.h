#pragma once

#include "analyzer/analysis/models/context.h"

// Moving, casting and copying tensors.
namespace trainlint::analysis {

/// The first flag among the arguments of `to` or `copy_`. An unknown one is given the benefit.
bool is_non_blocking(llvm::ArrayRef<Operand> arguments);

/// Makes the operation an upload or a download, if the devices differ.
void describe_transfer(Operation& operation, Device from, Device to, bool non_blocking);

/// `to`, `cpu`, `type_as` and their kin.
Tensor convert(Context& context, const Call& call, const Tensor& source);

Value copy_into(Context& context, std::string_view name, const Tensor& target, const Tensor& source,
                bool non_blocking);

/// `tensor[i] = value`, and assignment to any other temporary view.
Tensor write_into_view(Context& context, const Tensor& view, const Operand& value);

}  // namespace trainlint::analysis
