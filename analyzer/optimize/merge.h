#pragma once

#include <optional>
#include <string>

namespace trainlint::optimize {

/// `present` is `written` with someone else's edits, or is not based on it at all. Returns it
/// without the edits that made `written` of `original`, or nothing if the two sets of edits
/// overlap.
std::optional<std::string> take_back(const std::string& original, const std::string& written,
                                     const std::string& present);

}  // namespace trainlint::optimize
