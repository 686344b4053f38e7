#include "analyzer/report/report.h"

#include <algorithm>
#include <array>

#include "analyzer/support/paths.h"

namespace trainlint::report {

std::string Report::shown(const std::string& path) const {
  return path.starts_with('/') ? paths::relative(path, working_folder) : path;
}

size_t Report::count(Status status) const {
  return std::ranges::count(files, status, &FileReport::status);
}

std::string_view name_of(Status status) {
  constexpr std::array kNames{"complete", "partial", "skipped", "failed"};
  return kNames.at(static_cast<size_t>(status));
}

std::string_view name_of(Level level) {
  constexpr std::array kNames{"advice", "warning", "error"};
  return kNames.at(static_cast<size_t>(level));
}

}  // namespace trainlint::report
