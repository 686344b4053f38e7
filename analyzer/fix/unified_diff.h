#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace trainlint::fix {

/// Of whole lines, by their bytes.
struct LineEdit {
  size_t begin = 0;
  size_t end = 0;
  std::string text;
  auto operator<=>(const LineEdit&) const = default;
};

/// What makes `after` of `before`, in order.
std::vector<LineEdit> changed_lines(const std::string& before, const std::string& after);

/// What `patch -p1` and `git apply` take. `before` is nothing for a new file.
std::string unified_diff(const std::string& name, const std::optional<std::string>& before,
                         const std::string& after);

}  // namespace trainlint::fix
