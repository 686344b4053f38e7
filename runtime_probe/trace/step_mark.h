#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trainlint::probe {

/// What starts a step: the value of --boundary.
struct StepMark {
  enum class Kind : uint8_t { kAutomatic, kBackward, kForward, kLine, kRange };

  Kind kind = Kind::kAutomatic;
  std::string name;  ///< Of the file or the NVTX range.
  uint32_t line = 0;
};

/// Reads "auto", "backward", "forward", "nvtx:NAME" or "FILE:LINE".
inline std::optional<StepMark> parse_step_mark(std::string_view text) {
  using Kind = StepMark::Kind;
  constexpr std::string_view kRangePrefix = "nvtx:";
  if (text == "auto") {
    return StepMark{};
  }
  if (text == "backward" || text == "forward") {
    return StepMark{text == "backward" ? Kind::kBackward : Kind::kForward};
  }
  if (text.starts_with(kRangePrefix) && text != kRangePrefix) {
    return StepMark{Kind::kRange, std::string(text.substr(kRangePrefix.size()))};
  }
  const size_t colon = text.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) {
    return std::nullopt;
  }
  StepMark mark{Kind::kLine, std::string(text.substr(0, colon))};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(&text[colon] + 1, last, mark.line);
  return error == std::errc() && end == last && mark.line > 0 ? std::optional(mark) : std::nullopt;
}

}  // namespace trainlint::probe
