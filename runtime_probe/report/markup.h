#pragma once

#include <string>
#include <string_view>

namespace trainlint::probe {

/// Makes `text` safe between tags and inside a quoted attribute.
inline std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      result.append("&#").append(std::to_string(letter)).append(";");
    } else {
      result += letter;
    }
  }
  return result;
}

}  // namespace trainlint::probe
