#include "analyzer/support/uri.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace trainlint {

std::string percent_encoded(std::string_view path) {
  std::string encoded;
  for (const char byte : path) {
    const bool is_plain = llvm::isAlnum(byte) || llvm::StringRef("/-._~").contains(byte);
    encoded += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<uint8_t>(byte));
  }
  return encoded;
}

std::string uri_of_path(std::string_view path) { return "file://" + percent_encoded(path); }

std::string path_of_uri(std::string_view uri) {
  llvm::StringRef rest = uri;
  if (!rest.consume_front("file:")) return {};
  if (rest.consume_front("//")) rest.consume_front("localhost");
  if (!rest.starts_with("/")) return {};
  std::string path;
  for (; !rest.empty(); rest = rest.drop_front()) {
    uint8_t byte = rest[0];
    if (byte == '%' && rest.size() > 2 && llvm::tryGetHexFromNibbles(rest[1], rest[2], byte)) {
      rest = rest.drop_front(2);
    }
    path += static_cast<char>(byte);
  }
  return path;
}

}  // namespace trainlint
