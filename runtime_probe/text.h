#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trainlint::probe {

/// Without line ends.
std::vector<std::string_view> split_lines(std::string_view text);
std::string_view trimmed(std::string_view text);
/// Replaces control characters, which a terminal would obey.
std::string printable(std::string_view text);

/// "0.42 ms", with as many digits as are worth reading.
std::string format_ms(double ms);
std::string format_percent(double share);
/// "1 wait", "2 waits", "0.5 waits".
std::string format_count(double count, std::string_view noun);
std::string format_bytes(double bytes);

}  // namespace trainlint::probe
