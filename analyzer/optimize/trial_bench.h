#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "analyzer/optimize/drafter.h"
#include "analyzer/optimize/machine.h"
#include "analyzer/optimize/search.h"
#include "analyzer/optimize/trial.h"

namespace trainlint::optimize {

/// Runs the user's real program: the original, a trial with some switches on, or the patch.
class TrialBench final : public Bench {
 public:
  /// With it, a set of changes stands for its patch, built with no switches.
  static constexpr ChangeSet kAsDelivered = only(31);

  TrialBench(Machine& machine, Drafter& drafter, Progress& progress, std::string folder);

  /// Runs it with several seeds if there is something to compare. Throws Error if it fails.
  void measure_original();
  /// Drafts the trial. Clang reads it first, which is much quicker than a build that fails.
  void plan_trial();
  /// Builds the patch of these changes.
  Outcome deliver(ChangeSet changes);

  Outcome run(ChangeSet program) override;
  /// The same, from the time that is kept back for the end.
  Outcome run_in_any_case(ChangeSet program);
  [[nodiscard]] const Timings& timings() const override { return timings_; }
  [[nodiscard]] size_t runs_left() const override;

  [[nodiscard]] const ValueCheck& check() const { return check_; }
  [[nodiscard]] ChangeSet switchable() const { return trial_->switchable(); }
  /// Whether a trial has run, and none came to this fix's code.
  [[nodiscard]] bool missed(ChangeSet change, const fix::Candidate& fix) const;
  [[nodiscard]] Program program_for(ChangeSet program) const;
  /// Of a program that was timed.
  [[nodiscard]] std::optional<probe::Memory> memory_of(ChangeSet program) const {
    return memories_.at(program);
  }

 private:
  [[nodiscard]] ChangeSet build_key(ChangeSet program) const;
  Outcome build_trial(ChangeSet program);
  Outcome check_values(ChangeSet program, const Run& timed);
  [[nodiscard]] ChangeSet blame(const UnsavedFiles& texts, const std::string& output) const;

  Machine& machine_;
  Drafter& drafter_;
  Progress& progress_;
  std::string sites_file_;
  std::optional<Trial> trial_;
  ValueCheck check_;
  Timings timings_;
  /// By the changes that are settled and on, or with kAsDelivered.
  std::map<ChangeSet, Binaries::Build> builds_;
  std::map<ChangeSet, std::string> failures_;
  std::map<ChangeSet, std::string> uncompilable_;  ///< Single changes.
  std::set<ChangeSet> checked_;
  std::map<ChangeSet, std::optional<probe::Memory>> memories_;
  std::set<size_t> sites_run_;
};

}  // namespace trainlint::optimize
