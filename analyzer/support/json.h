#pragma once

#include <llvm/Support/JSON.h>

#include <string>
#include <string_view>

namespace trainlint {

/// Parses JSON that came from outside. Throws Error, with `name` and the line, if it is not valid.
llvm::json::Value parse_json(std::string_view text, std::string_view name);
/// Reads and parses a file; `role` says in errors what it was meant to be.
llvm::json::Value read_json(const std::string& path, std::string_view role);

/// Indented, with sorted keys and a last newline.
std::string print_json(const llvm::json::Value& json);

}  // namespace trainlint
