#include "analyzer/report/importance.h"

#include <algorithm>
#include <array>

namespace trainlint::report {

std::span<const RuleGain> rule_gains() {
  using enum Gain;
  static constexpr auto kGains = std::to_array<RuleGain>({
      {"missing-autocast", kWholeModel},
      {"conv-not-channels-last", kWholeModel},
      {"missing-cuda-graph", kWholeModel},
      {"unfused-optimizer", kWholeModel},
      {"hand-written-attention", kWholeModel},
      {"tf32-disabled", kWholeModel},
      {"cudnn-benchmark-off", kWholeModel},
      {"debug-mode-in-training", kWholeModel},
      {"eval-without-no-grad", kWholeModel},
      {"loader-no-workers", kWholeModel},
      {"sync-in-step", kWait},
      {"redundant-sync", kWait},
      {"elementwise-host-access", kWait},
      {"empty-cache-in-step", kWait},
      {"blocking-transfer", kUpload},
      {"cpu-tensor-then-move", kUpload},
  });
  return kGains;
}

std::pair<int, Gain> rank_of(const Finding& finding) {
  const auto row = std::ranges::find(rule_gains(), finding.rule, &RuleGain::rule);
  return {-static_cast<int>(finding.level), row != rule_gains().end() ? row->gain : Gain::kOther};
}

std::vector<const Finding*> by_importance(const std::vector<Finding>& findings) {
  std::vector<const Finding*> sorted;
  sorted.reserve(findings.size());
  for (const Finding& finding : findings) sorted.push_back(&finding);
  std::ranges::stable_sort(sorted, {}, [](const Finding* finding) { return rank_of(*finding); });
  return sorted;
}

}  // namespace trainlint::report
