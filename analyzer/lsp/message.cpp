#include "analyzer/lsp/message.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <unistd.h>

namespace trainlint::lsp {

std::optional<std::string> take_message(std::string& received) {
  llvm::StringRef rest = received;
  size_t length = 0;
  while (rest.contains('\n')) {
    auto [line, after] = rest.split('\n');
    rest = after;
    if (line.consume_front_insensitive("content-length:")) {
      if (line.trim().getAsInteger(10, length)) length = 0;
    } else if (line.trim().empty() && length > 0) {
      if (rest.size() < length) break;
      std::string body = rest.take_front(length).str();
      received.erase(0, received.size() - rest.size() + length);
      return body;
    }
  }
  return std::nullopt;
}

std::string frame(std::string_view body) {
  return fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
}

Value parse(std::string_view body) {
  return llvm::expectedToStdOptional(llvm::json::parse(body)).value_or(nullptr);
}

std::string print(const Value& value) { return llvm::formatv("{0}", value).str(); }

const Value& member(const Value& root, std::string_view path) {
  static const Value kNull = nullptr;
  const Value* value = &root;
  for (const llvm::StringRef key : llvm::split(path, '.')) {
    const Object* object = value->getAsObject();
    value = object != nullptr ? object->get(key) : nullptr;
    if (value == nullptr) return kNull;
  }
  return *value;
}

std::string string_at(const Value& root, std::string_view path) {
  return member(root, path).getAsString().value_or("").str();
}

const Array& array_at(const Value& root, std::string_view path) {
  static const Array kEmpty;
  const Array* array = member(root, path).getAsArray();
  return array != nullptr ? *array : kEmpty;
}

bool is_true(const Value& root, std::string_view path) {
  return member(root, path).getAsBoolean().value_or(false);
}

void log(std::string_view line) {
  // One write, so that clangd's own lines do not cut into it.
  const std::string whole = fmt::format("trainlint: {}\n", line);
  std::ignore = write(STDERR_FILENO, whole.data(), whole.size());
}

}  // namespace trainlint::lsp
