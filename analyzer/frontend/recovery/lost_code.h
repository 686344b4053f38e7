#pragma once

#include <cstddef>
#include <vector>

#include "analyzer/frontend/recovery/tokens.h"

namespace trainlint::frontend {

/// The indices of the tokens that name a telling tensor call, such as `item` or `backward`.
/// Each of them must be in the IR, or the unit was not read whole.
std::vector<size_t> find_tensor_calls(const Tokens& tokens);

}  // namespace trainlint::frontend
