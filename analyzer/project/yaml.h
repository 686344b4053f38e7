#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trainlint::project {

/// A YAML value with its line. LLVM's own nodes can be read only once, and only in order.
struct YamlNode {
  enum class Kind : uint8_t { kNothing, kText, kList, kMap };
  Kind kind = Kind::kNothing;
  unsigned line = 1;
  std::string text;
  std::vector<YamlNode> items;  ///< Of a map: each key, then its value.
};

/// Throws Error, with `name` and the line, for text that is not one YAML document.
YamlNode parse_yaml(std::string_view text, const std::string& name);

}  // namespace trainlint::project
