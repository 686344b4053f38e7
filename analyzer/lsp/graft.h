#pragma once

#include <optional>

#include "analyzer/ir/unit.h"

/// clangd skips function bodies in headers, so its IR of a unit is good for the main file alone.
namespace trainlint::lsp {

/// The headers' code from `whole`, with the main file's from `edited`. Returns nothing if the edit
/// changes which templates are instantiated across the two, since that needs a parse of both.
std::optional<ir::Unit> graft(const ir::Unit& whole, const ir::Unit& edited);

/// Whether the two units give their main file the same code.
bool agree_on_main_file(const ir::Unit& one, const ir::Unit& other);

}  // namespace trainlint::lsp
