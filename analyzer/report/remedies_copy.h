#pragma once

#include <string>
#include <string_view>

namespace trainlint::report {

/// The text of the remedies header that fixes copy.
std::string_view remedies_text();

/// Whether the text is an earlier release's header, which nobody has edited but for white space.
bool is_earlier_remedies(std::string_view text);

/// The current header, with the line ends of the copy that it replaces.
std::string remedies_in_place_of(std::string_view copy);

}  // namespace trainlint::report
