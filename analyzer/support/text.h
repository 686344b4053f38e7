#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trainlint::text {

uint64_t hash(std::string_view bytes);
/// A hash long enough to stand for its input, as 32 hexadecimal digits.
std::string digest(std::string_view bytes);

/// Converts UTF-16 with a byte order mark to UTF-8. Other bytes stay as they are.
std::string decode(std::string bytes);
std::string_view without_bom(std::string_view text);
/// With each byte that is not valid UTF-8 replaced by U+FFFD.
std::string valid_utf8(std::string_view bytes);
/// Text from a file, made safe for a terminal: valid UTF-8 with no control characters.
std::string printable(std::string_view bytes);
/// Splits at LF, CRLF and CR, as Clang counts lines.
std::vector<std::string_view> lines(std::string_view text);

/// "1 file", "2 files".
std::string count(size_t number, std::string_view noun);
/// "a, b, c and 2 more".
std::string list(const std::vector<std::string>& items, size_t limit);
/// "; did you mean 'x'?" for the nearest of `known`, or nothing where none is near.
std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& known);

}  // namespace trainlint::text
