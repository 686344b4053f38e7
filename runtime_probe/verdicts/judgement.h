#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trainlint::probe {

/// In the order of the report.
enum class Verdict : uint8_t { kConfirmed, kInconclusive, kNotReached, kRefuted };

struct Judgement {
  Verdict verdict = Verdict::kInconclusive;
  std::string evidence;
  std::optional<double> saving_ms;  ///< Per step, from this fix alone.
  /// Orders the findings: the saving, or else the time that is at stake.
  double weight_ms = 0;
};

constexpr std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::kConfirmed:
      return "confirmed";
    case Verdict::kNotReached:
      return "not-reached";
    case Verdict::kRefuted:
      return "refuted";
    case Verdict::kInconclusive:
      break;
  }
  return "inconclusive";
}

}  // namespace trainlint::probe
