#include "runtime_probe/symbol_names.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace trainlint::probe {

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) {
    return symbol;
  }
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

std::string bare_function_name(std::string_view signature) {
  std::string name;
  int depth = 0;
  for (size_t index = 0; index < signature.size(); ++index) {
    const char letter = signature[index];
    if (depth == 0 && name.ends_with("operator")) {
      const size_t parameters = signature.find('(', index + 1);
      return name.append(signature.substr(index, parameters - index));
    }
    if (std::string_view("<([{").find(letter) != std::string_view::npos) {
      ++depth;
    } else if (std::string_view(">)]}").find(letter) != std::string_view::npos) {
      depth = std::max(0, depth - 1);
    } else if (depth == 0 && letter == ' ') {
      const std::string_view rest = signature.substr(index + 1);
      if (rest.starts_with("const") || rest.starts_with('&') || rest.starts_with('[')) {
        break;
      }
      name.clear();  // That was the return type.
    } else if (depth == 0 && (letter != ':' || (!name.empty() && !name.ends_with("::")))) {
      name += letter;
    }
  }
  return name;
}

}  // namespace trainlint::probe
