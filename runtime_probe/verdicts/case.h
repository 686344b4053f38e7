#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime_probe/analysis/analysis.h"
#include "runtime_probe/analysis/estimates.h"
#include "runtime_probe/verdicts/findings.h"
#include "runtime_probe/verdicts/judgement.h"
#include "runtime_probe/verdicts/source_map.h"

namespace trainlint::probe {

/// Some lines of a file, by the trace's name for it.
struct Place {
  std::string file;
  uint32_t line = 0;
  uint32_t end_line = 0;
  std::set<uint32_t> except;

  [[nodiscard]] bool holds(const Frame& frame) const;
  /// The call was made here.
  [[nodiscard]] bool ends(const Stack& stack) const;
  /// The call was made here, or in something called from here.
  [[nodiscard]] bool is_on(const Stack& stack) const;
};

/// One finding before one process of the run: all that a rule's verdict may use.
class Case {
 public:
  Case(const Finding& finding, const Lint& lint, const SourceMap& sources,
       const Analysis& analysis);
  /// For a finding that was made from the trace.
  Case(const Finding& finding, Place statement, const SourceMap& sources, const Analysis& analysis);

  [[nodiscard]] const Finding& finding() const { return finding_; }
  [[nodiscard]] const Analysis& analysis() const { return analysis_; }
  [[nodiscard]] const Run& run() const { return analysis_.run; }
  [[nodiscard]] const Summary& summary() const { return analysis_.summary; }

  /// The finding's statement, without lines that have findings of the same rule.
  [[nodiscard]] const Place& statement() const { return statement_; }
  /// Holds nothing if the finding has no such site.
  [[nodiscard]] Place site(std::string_view role) const;

  /// Whether the statement itself was seen to call an operation that starts with one of these.
  [[nodiscard]] bool called(std::span<const std::string_view> operations) const;
  /// Whether the statement was seen to call LibTorch, itself or through other functions.
  [[nodiscard]] bool ran() const;
  /// What the statement and its callees queued in the detailed steps, outside backward().
  [[nodiscard]] std::vector<const Call*> launches() const;
  /// The calls of the timed steps that the statement made, with those of its backward pass. In a
  /// trace that does not tell a backward call's origin, all of those are taken.
  [[nodiscard]] std::vector<const Call*> caused() const;
  /// Whether the finding's loop ran, for a statement that itself runs before the window.
  [[nodiscard]] bool is_of_this_run() const;

  /// The verdict for a statement that left no trace.
  [[nodiscard]] Judgement unseen() const;
  /// The verdict for a call that should have queued work and queued none.
  [[nodiscard]] Judgement without_launches() const;
  /// Confirms slow kernels. `outlook` is what to expect if the GPU sets no pace.
  [[nodiscard]] Judgement confirmed_gpu_work(std::string evidence, const Range& saving,
                                             std::string_view outlook) const;
  /// "48 launches per step, for 0.21 ms of GPU work".
  [[nodiscard]] std::string describe_launches(Calls calls) const;
  /// "1.20 ms per step (12%)".
  [[nodiscard]] std::string time_and_share(double ms) const;

 private:
  [[nodiscard]] Place place_of(const Site& site) const;
  [[nodiscard]] bool was_seen(const Place& place) const;
  [[nodiscard]] bool may_have_run_unseen() const;

  const Finding& finding_;
  const SourceMap& sources_;
  const Analysis& analysis_;
  Place statement_;
};

bool calls_one_of(const Stack& stack, std::span<const std::string_view> operations);

}  // namespace trainlint::probe
