#include "runtime_probe/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace trainlint::probe {

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(text.substr(0, end > 0 && text[end - 1] == '\r' ? end - 1 : end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string format_ms(double ms) {
  return fmt::format("{:.{}f} ms", ms, std::abs(ms) < 10 ? 2 : 1);
}

std::string format_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string format_count(double count, std::string_view noun) {
  const double rounded = count < 10 ? std::round(count * 10) / 10 : std::round(count);
  return fmt::format("{:.8g} {}{}", rounded, noun, rounded == 1 ? "" : "s");
}

std::string format_bytes(double bytes) {
  if (bytes < 1e3) {
    return format_count(bytes, "byte");
  }
  if (bytes >= 1e9) {
    return fmt::format("{:.2f} GB", bytes / 1e9);
  }
  return bytes < 1e6 ? fmt::format("{:.0f} kB", bytes / 1e3)
                     : fmt::format("{:.1f} MB", bytes / 1e6);
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result,
      [](unsigned char letter) {
        return (letter < ' ' && letter != '\n' && letter != '\t') || letter == 0x7f;
      },
      '?');
  return result;
}

}  // namespace trainlint::probe
