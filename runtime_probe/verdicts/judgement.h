#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "runtime_probe/analysis/range.h"

namespace trainlint::probe {

/// In the order of the report.
enum class Verdict : uint8_t { kConfirmed, kInconclusive, kNotReached, kRefuted };

/// Where a report puts a finding.
enum class Standing : uint8_t {
  kListed,
  kDoesNotPay,  ///< Confirmed, but mending it would gain little or cost time.
  kNotRun,      ///< Not reached, or of another program.
};

struct Judgement {
  Verdict verdict = Verdict::kInconclusive;
  std::string evidence;
  std::optional<double> saving_ms;  ///< Per step, from this fix alone.
  /// Orders the findings: the saving, or else the time that is at stake.
  double weight_ms = 0;
  std::optional<Range> saving_range;  ///< In place of a saving that cannot be replayed.
  Standing standing = Standing::kListed;

  [[nodiscard]] std::optional<Range> worth() const {
    return saving_ms ? Range{*saving_ms, *saving_ms} : saving_range;
  }
};

inline Judgement confirmed(std::string evidence, const Range& saving) {
  return {Verdict::kConfirmed, std::move(evidence), std::nullopt, saving.middle(), saving};
}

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
