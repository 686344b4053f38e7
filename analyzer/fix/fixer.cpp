#include "analyzer/fix/fixer.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace trainlint::fix {
namespace {

/// The reason for each fix that was taken back, by id.
using Refusals = std::map<std::string, std::string>;

}  // namespace

/// One series of rounds, from the original code to a draft with no chosen fix left.
class Fixer::Attempt {
 public:
  Attempt(Fixer& fixer, const Choice& choice, Refusals& refusals)
      : fixer_(fixer),
        choice_(choice),
        refusals_(refusals),
        checker_(fixer.request_, fixer.lint_, fixer.report_.rules_run),
        present_(checker_.original()) {
    size_t limit = SIZE_MAX;
    for (Batch batch = next_batch(limit); !batch.members().empty(); batch = next_batch(limit)) {
      const size_t size = batch.members().size();
      switch (try_batch(batch)) {
        case Result::kKept:
          limit = 2 * std::min(limit, SIZE_MAX / 2);
          break;
        case Result::kHarmful:  // Halving finds the fix that is to blame.
          limit = size / 2;
          break;
        case Result::kRefusedSome:
          break;
      }
    }
  }

  /// A file is known to be unchanged only if its bytes were kept before the analysis read it.
  [[nodiscard]] bool met_new_files() const { return met_new_files_; }
  [[nodiscard]] bool leaves_new_warnings() const {
    return !first_increase(checker_.original().warnings, present_.warnings).empty();
  }

  [[nodiscard]] Patch patch() const {
    Patch patch{.texts = present_.draft.texts(), .draft = present_.draft};
    for (const auto& [candidate, round] : made_) {
      MadeFix& made = patch.made.emplace_back(MadeFix{candidate});
      for (const Edit& edit : candidate.finding.fix.edits) {
        made.places.push_back(present_.report.sources.position_at(
            edit.file, present_.draft.present_offset(edit, round)));
      }
    }
    for (const Candidate& candidate : present_.candidates) {
      const auto refusal = refusals_.find(candidate.id);
      if (refusal != refusals_.end()) patch.refused.push_back({candidate, refusal->second});
    }
    return patch;
  }

 private:
  enum class Result : uint8_t { kKept, kRefusedSome, kHarmful };

  [[nodiscard]] bool is_open(const Candidate& candidate, const report::Report& report) const {
    const auto is_left_alone = [&](const auto& change) {
      return fixer_.left_alone_.contains(change.first);
    };
    return choice_(candidate) && !refusals_.contains(candidate.id) &&
           !made_ids_.contains(candidate.id) &&
           (fixer_.left_alone_.empty() ||
            llvm::none_of(report::file_changes(candidate.finding.fix.edits, report),
                          is_left_alone));
  }

  [[nodiscard]] Batch next_batch(size_t limit) const {
    Batch batch;
    for (const Candidate& candidate : present_.candidates) {
      if (batch.members().size() < limit && is_open(candidate, present_.report)) {
        batch.offer(candidate);
      }
    }
    return batch;
  }

  /// Empty if the draft is no worse than the present one.
  [[nodiscard]] std::string harm_in(const CheckedDraft& next) const {
    const std::string error = first_increase(present_.errors, next.errors);
    if (!error.empty()) return "the fix would bring an error: " + error;
    Counts lasting = next.warnings;
    for (const Candidate& candidate : next.candidates) {
      const auto count = lasting.find(candidate.finding.rule);
      if (count != lasting.end() && candidate.finding.level != Level::kAdvice &&
          is_open(candidate, next.report)) {
        --count->second;
      }
    }
    const std::string rule = first_increase(checker_.original().warnings, lasting);
    if (rule.empty()) return {};
    return fmt::format("the fix would bring a warning from {0}; '--ignore={0}' accepts that", rule);
  }

  Result try_batch(const Batch& batch) {
    report::FileChanges changes = report::file_changes(batch.edits(), present_.report);
    for (const auto& [path, change] : changes) {
      if (fixer_.files_.remember(path) && !change.is_new) met_new_files_ = true;
    }
    Draft draft = present_.draft;
    draft.apply(std::move(changes), present_.report.sources);
    CheckedDraft next = checker_.check(std::move(draft));

    if (std::string harm = harm_in(next); !harm.empty()) {
      if (batch.members().size() > 1) return Result::kHarmful;
      refusals_[batch.members().front()->id] = std::move(harm);
      return Result::kRefusedSome;
    }
    const size_t refused_before = refusals_.size();
    for (const Candidate* member : batch.members()) {
      if (next.finding_ids.contains(member->id)) {
        refusals_[member->id] = "the fix would not remove the finding";
      }
    }
    if (refusals_.size() > refused_before) return Result::kRefusedSome;

    for (const Candidate* member : batch.members()) {
      made_.emplace_back(*member, present_.draft.rounds());
      made_ids_.insert(member->id);
    }
    present_ = std::move(next);
    return Result::kKept;
  }

  Fixer& fixer_;
  const Choice& choice_;
  Refusals& refusals_;
  Checker checker_;
  CheckedDraft present_;
  std::vector<std::pair<Candidate, size_t>> made_;  ///< Each with its round.
  std::set<std::string> made_ids_;                  ///< No fix is made twice, so the rounds end.
  bool met_new_files_ = false;
};

Fixer::Fixer(pipeline::Request request, Lint lint)
    : request_(std::move(request)), lint_(std::move(lint)), report_(lint_(request_)) {
  const report::FixIds ids(report_);
  for (const Finding& finding : report_.findings) {
    if (!finding.fix.edits.empty())
      candidates_.push_back({ids.of(finding.rule, finding.at), finding});
    for (const Edit& edit : finding.fix.edits) files_.remember(edit.file);
  }
}

Patch Fixer::make(const Choice& choice) {
  if (llvm::none_of(candidates_, choice)) return {};
  for (Refusals refusals;;) {
    const size_t refused_before = refusals.size();
    const Attempt attempt(*this, choice, refusals);
    // A warning was let through for the sake of its own fix, which then failed. With that known,
    // the next attempt takes back the fix that brought the warning.
    const bool follow_on_failed = attempt.leaves_new_warnings() && refusals.size() > refused_before;
    if (!follow_on_failed && !attempt.met_new_files()) return attempt.patch();
  }
}

}  // namespace trainlint::fix
