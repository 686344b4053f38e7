#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime_probe/analysis/analysis.h"
#include "runtime_probe/verdicts/findings.h"
#include "runtime_probe/verdicts/judgement.h"

namespace trainlint::probe {

/// A line that waits in most steps and that no finding accounts for.
struct UnreportedWait {
  std::string file;  ///< Empty if the wait has no source line.
  uint32_t line = 0;
  std::string source;
  std::string operation;
  WaitKind kind = WaitKind::kSynchronize;
  double per_step = 0;
  double saving_ms = 0;
};

/// The verdicts on a set of findings. The trace and the findings must outlive it.
struct Assessment {
  const Trace* trace = nullptr;  ///< Null if there is no run, and then there are no judgements.
  const Lint* lint = nullptr;
  std::vector<Analysis> analyses;
  std::vector<std::string> problems;
  std::vector<Judgement> judgements;  ///< One for each finding, in the linter's order.
  std::vector<size_t> ranking;        ///< Indices of the findings, costliest first.
  std::vector<UnreportedWait> unreported_waits;
  /// From removing the confirmed waits together, and every wait; set where there are several.
  std::optional<double> confirmed_waits_saving_ms;
  std::optional<double> all_waits_saving_ms;
  bool joint_saving_omits_uploads = false;

  /// Whether a finding at or above `level` ("never" has none) was not refuted.
  [[nodiscard]] bool fails_at(std::string_view level) const;
};

Assessment assess(const Trace& trace, const Lint& lint);
/// For showing findings with no run to judge them by.
Assessment unjudged(const Lint& lint);

}  // namespace trainlint::probe
