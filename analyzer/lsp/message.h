#pragma once

#include <llvm/Support/JSON.h>

#include <optional>
#include <string>
#include <string_view>

/// The wire format of the Language Server Protocol.
namespace trainlint::lsp {

using llvm::json::Array;
using llvm::json::Object;
using llvm::json::Value;

/// Removes the first whole message from `received` and returns its body.
std::optional<std::string> take_message(std::string& received);
/// Puts the header before a body.
std::string frame(std::string_view body);

/// Null for text that is no JSON. The relay passes that on, for its receiver to judge.
Value parse(std::string_view body);
std::string print(const Value& value);

/// The member at a path such as "params.textDocument.uri"; null if there is none.
const Value& member(const Value& root, std::string_view path);
/// Empty unless the member is a string.
std::string string_at(const Value& root, std::string_view path);
/// Empty unless the member is an array.
const Array& array_at(const Value& root, std::string_view path);
bool is_true(const Value& root, std::string_view path);

/// Writes a line to standard error, which editors keep as the server's log.
void log(std::string_view line);

}  // namespace trainlint::lsp
