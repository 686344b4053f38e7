#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// `tensor[index]` or `tensor.index({...})`.
Tensor index_tensor(Context& context, std::string_view name, const Tensor& tensor,
                    const Value& index);

/// `index_put_`.
Tensor put_at_index(Context& context, const Call& call, const Tensor& tensor);

}  // namespace trainlint::analysis
