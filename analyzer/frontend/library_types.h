#pragma once

#include <span>
#include <string_view>

#include "analyzer/ir/unit.h"

namespace trainlint::frontend {

/// What a library class means to the analysis: a tensor, a container, a wrapper or just a name.
/// `arguments` are its type arguments, as indices into `types`.
ir::Type library_type(std::string_view qualified_name, std::span<const ir::TypeId> arguments,
                      std::span<const ir::Type> types);

/// `inner` held through a pointer, an optional or a module holder.
ir::Type wrapped(ir::Type inner, ir::Wrapper wrapper);

/// Whether the library function builds its first template argument from its arguments.
bool is_forwarding_factory(std::string_view qualified_name);

}  // namespace trainlint::frontend
