#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime_probe/analysis/analysis.h"
#include "runtime_probe/verdicts/findings.h"
#include "runtime_probe/verdicts/judgement.h"
#include "runtime_probe/verdicts/run_findings.h"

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

/// Waits that hide each other, so that removing them all saves much more than each alone.
struct JointWaits {
  std::vector<Frame> places;
  double saving_ms = 0;
};

/// A change that pays.
struct NextStep {
  std::string rule;
  std::string action;
  std::vector<Frame> places;
  Range saving;
};

/// A finding of the linter or of the run.
struct Judged {
  const Finding* finding = nullptr;
  const Judgement* judgement = nullptr;  ///< Null if there is no run.
  bool is_from_run = false;
};

/// The verdicts on a set of findings. The trace and the findings must outlive it.
struct Assessment {
  const Trace* trace = nullptr;  ///< Null if there is no run, and then there are no judgements.
  const Lint* lint = nullptr;
  std::vector<Analysis> analyses;
  std::vector<std::string> problems;
  std::vector<Judgement> judgements;     ///< One for each finding, in the linter's order.
  std::vector<size_t> ranking;           ///< Indices of the findings, costliest first.
  std::vector<RunFinding> run_findings;  ///< Only those that pay. They never fail a run.
  std::vector<UnreportedWait> unreported_waits;
  /// From removing the confirmed waits together, and every wait; set where there are several.
  std::optional<double> confirmed_waits_saving_ms;
  std::optional<double> all_waits_saving_ms;
  bool joint_saving_omits_uploads = false;
  JointWaits joint_waits;
  std::vector<NextStep> next_steps;  ///< The largest gain first.
  double step_ms = 0;  ///< Of the slowest process, without the probe: what savings are a share of.
  std::optional<double> min_saving;  ///< The user's --min-saving, as a share.

  /// The share of the step that a change must save to be advised.
  [[nodiscard]] double least_share() const { return min_saving.value_or(0.02); }
  [[nodiscard]] bool pays(const Range& saving) const;
  /// Costliest first, those of the run among the linter's.
  [[nodiscard]] std::vector<Judged> in_order(Standing standing) const;
  /// Whether the finding was refuted, or found to save less than `min_saving`.
  [[nodiscard]] bool excuses(const Judgement& judgement) const;
  /// Whether a finding at or above `level` ("never" has none) was not excused.
  [[nodiscard]] bool fails_at(std::string_view level) const;
};

Assessment assess(const Trace& trace, const Lint& lint, std::optional<double> min_saving = {});
/// For showing findings with no run to judge them by.
Assessment unjudged(const Lint& lint);

}  // namespace trainlint::probe
