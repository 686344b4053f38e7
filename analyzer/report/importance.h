#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "rules/finding.h"

namespace trainlint::report {

/// What acting on a finding is likely to gain, the most first.
enum class Gain : uint8_t { kWholeModel, kWait, kOther, kUpload };

struct RuleGain {
  std::string_view rule;
  Gain gain;
};

/// Any other rule's is kOther.
std::span<const RuleGain> rule_gains();

/// The smaller, the more important: by level, then by gain.
std::pair<int, Gain> rank_of(const Finding& finding);

/// The most important first. Equals keep their order.
std::vector<const Finding*> by_importance(const std::vector<Finding>& findings);

}  // namespace trainlint::report
