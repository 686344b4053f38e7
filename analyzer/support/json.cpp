#include "analyzer/support/json.h"

#include <llvm/Support/FormatVariadic.h>

#include "analyzer/support/error.h"
#include "analyzer/support/files.h"
#include "analyzer/support/text.h"

namespace trainlint {
namespace {

/// LLVM's parser recurses without a limit.
bool is_nested_too_deeply(std::string_view json) {
  constexpr int kMaxDepth = 256;
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < json.size() && depth <= kMaxDepth; ++at) {
    const char c = json[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (!in_string && (c == '[' || c == '{')) ++depth;
    if (!in_string && (c == ']' || c == '}')) --depth;
  }
  return depth > kMaxDepth;
}

}  // namespace

llvm::json::Value parse_json(std::string_view text, std::string_view name) {
  if (is_nested_too_deeply(text)) throw Error("{}: the JSON is nested too deeply", name);
  llvm::Expected<llvm::json::Value> json = llvm::json::parse(text::valid_utf8(text));
  if (!json) throw Error("{}: not valid JSON: {}", name, llvm::toString(json.takeError()));
  return std::move(*json);
}

llvm::json::Value read_json(const std::string& path, std::string_view role) {
  return parse_json(read_document(path, role), path);
}

std::string print_json(const llvm::json::Value& json) {
  return llvm::formatv("{0:2}\n", json).str();
}

}  // namespace trainlint
