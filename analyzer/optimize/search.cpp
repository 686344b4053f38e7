#include "analyzer/optimize/search.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace trainlint::optimize {
namespace {

// A comparison may count this many runs from just before it.
constexpr size_t kRecentRuns = 3;
constexpr size_t kMostRunsPerComparison = 16;
constexpr size_t kRunsForLargeGain = 8;
constexpr double kLargeGain = 1.08;
// Starting over needs time for this many runs for each change.
constexpr size_t kRunsToStartOver = 3;

/// Halfway to the top of its interval.
double hopeful(const Gain& gain) { return std::sqrt(gain.factor * gain.high); }

bool is_large(const Gain& gain, double least) { return gain.factor >= least * kLargeGain; }

/// Whether it is unlikely to be large enough, or to rise above the noise in the runs it can get.
bool is_hopeless(const Gain& gain, double least) {
  const double narrowing = std::sqrt(static_cast<double>(gain.runs) / kMostRunsPerComparison);
  return hopeful(gain) < std::max(least, std::pow(gain.high / gain.factor, narrowing));
}

std::string why_not(const Gain& gain, double least) {
  const auto percent = [](double factor) { return std::abs(factor - 1) * 100; };
  if (gain.high < 1) {
    // One slow spell of the host is enough to make a single run look like this.
    return fmt::format("the step was {:.0f}% slower with it{}", percent(1 / gain.factor),
                       gain.runs == 1 ? ", going by a single run" : "");
  }
  if (gain.low > 1) {
    return fmt::format("it adds only {:.1f}%, and {} {:.0f}%", percent(gain.factor),
                       least == kLeastGain ? "a change must add" : "lower precision must add",
                       percent(least));
  }
  return fmt::format("no gain beyond the noise ({:.2f}x to {:.2f}x)", gain.low, gain.high);
}

class Search {
 public:
  Search(const std::vector<Prospect>& prospects, Bench& bench)
      : prospects_(prospects), bench_(bench) {}

  std::map<ChangeSet, Decision> run() && {
    // A program that worked may fail in a later run, or a change turn out to slow all the others.
    // With that known, the search takes another way.
    for (bool is_done = false; !is_done;) {
      best_ = 0;
      is_gain_stale_ = false;
      std::erase_if(decisions_, [&](const auto& entry) { return (entry.first & harmful_) == 0; });
      comparisons_left_ = prospects_.size() - decisions_.size();
      add_what_works(changes_where(false) & ~harmful_);
      try_lower_precision(changes_where(true));
      is_done = prune() && (best_ == 0 || !failures_.contains(best_));
    }
    for (const ChangeSet change : members_of(best_)) decisions_[change].is_kept = true;
    return std::move(decisions_);
  }

 private:
  [[nodiscard]] ChangeSet changes_where(bool lowers_precision) const {
    ChangeSet set = 0;
    for (const Prospect& prospect : prospects_) {
      if (prospect.lowers_precision == lowers_precision) set |= prospect.change;
    }
    return set;
  }

  /// Returns whether it was timed.
  bool run_once(ChangeSet program) {
    if (failures_.contains(program)) return false;
    const Outcome outcome = bench_.run(program);
    if (outcome.kind == Outcome::Kind::kFailed) failures_[program] = outcome.failure;
    return outcome.kind == Outcome::Kind::kTimed;
  }

  [[nodiscard]] std::string why_untimed(ChangeSet program) const {
    const auto failure = failures_.find(program);
    return failure != failures_.end() ? failure->second : kNoTimeLeft;
  }

  /// Halving finds the changes that are to blame.
  void add_what_works(ChangeSet changes) {
    if (changes == 0) return;
    const ChangeSet program = best_ | changes;
    const bool has_worked = bench_.timings().count(program, 0) > 0 && !failures_.contains(program);
    if (has_worked || run_once(program)) {
      best_ = program;
      return;
    }
    const std::vector<ChangeSet> members = members_of(changes);
    if (members.size() == 1) {
      decisions_[changes].reason = why_untimed(program);
      return;
    }
    const ChangeSet first_half = changes & (members[members.size() / 2] - 1);
    add_what_works(first_half);
    add_what_works(changes & ~first_half);
  }

  /// Runs the two in turn until the answer is plain, or its share of the time is spent.
  std::optional<Gain> compare(ChangeSet from, ChangeSet to, double least) {
    const Timings& timings = bench_.timings();
    const size_t since = timings.size() - std::min(timings.size(), kRecentRuns);
    const size_t share = std::min(bench_.runs_left() / std::max<size_t>(comparisons_left_, 1),
                                  kMostRunsPerComparison);
    comparisons_left_ -= std::min<size_t>(comparisons_left_, 1);
    // A large gain is worth some of the later comparisons' time.
    const size_t spare =
        bench_.runs_left() - std::min(bench_.runs_left(), kRunsForLargeGain * comparisons_left_);
    const size_t large_share = std::max({share, kRunsForLargeGain, std::min(2 * share, spare)});
    std::optional<Gain> gain;
    for (size_t runs = 0;; ++runs) {
      const size_t of_from = timings.count(from, since);
      const size_t of_to = timings.count(to, since);
      if (of_from > 0 && of_to > 0) {
        gain = timings.gain(from, to, since);
        // Looking after each run gives luck several chances, so an early answer takes more.
        const bool is_plain_gain = gain->low >= least * gain->factor / gain->low;
        const size_t allowed = is_large(*gain, least) ? large_share : share;
        if (is_plain_gain || is_hopeless(*gain, least) || runs >= allowed) break;
      }
      const ChangeSet other = from == best_ ? to : from;
      if (run_once(of_from == of_to ? other : (of_from < of_to ? from : to))) continue;
      // The time has run out, which is no evidence against a large gain.
      if (gain && is_large(*gain, least) && !is_clear(*gain, least)) gain.reset();
      break;
    }
    return failures_.contains(from) || failures_.contains(to) ? std::nullopt : gain;
  }

  void try_lower_precision(ChangeSet changes) {
    for (const Prospect& prospect : prospects_) {
      if ((prospect.change & changes) == 0) continue;
      const ChangeSet program = (best_ & ~prospect.rivals) | prospect.change;
      const std::optional<Gain> gain = compare(best_, program, kLeastGainOfPrecision);
      if (!gain || !is_clear(*gain, kLeastGainOfPrecision)) {
        const std::string beside = (best_ & prospect.rivals) != 0 ? "beside TF32, " : "";
        decisions_[prospect.change] = {
            .gain = gain,
            .reason = gain ? beside + why_not(*gain, kLeastGainOfPrecision) : why_untimed(program)};
        continue;
      }
      for (const ChangeSet rival : members_of(best_ & prospect.rivals)) {
        decisions_[rival] = {.reason = fmt::format("bf16 is {:.2f}x faster still", gain->factor)};
      }
      decisions_[prospect.change] = {.gain = gain};
      is_gain_stale_ |= (best_ & prospect.rivals) != 0;
      best_ = program;
    }
  }

  /// Returns false if the search should start over.
  bool prune() {
    for (const Prospect& prospect : llvm::reverse(prospects_)) {
      if (prospect.lowers_precision || !drop_unless_it_adds(prospect.change, kLeastGain)) continue;
      // It may have hidden the gains of those that were judged beside it, or feigned some.
      if (hopeful(decisions_[prospect.change].gain.value_or(Gain{})) * kLargeGain < 1 &&
          bench_.runs_left() >= kRunsToStartOver * prospects_.size()) {
        harmful_ |= prospect.change;
        return false;
      }
      is_gain_stale_ = true;
    }
    // Lower precision may only have made up for a change that has now gone.
    for (const Prospect& prospect : prospects_) {
      if (is_gain_stale_ && prospect.lowers_precision &&
          drop_unless_it_adds(prospect.change, kLeastGainOfPrecision)) {
        try_lower_precision(prospect.rivals & changes_where(true));
      }
    }
    return true;
  }

  /// Returns whether it was dropped. It stays if the rest fail without it, or there is no time.
  bool drop_unless_it_adds(ChangeSet change, double least) {
    if ((best_ & change) == 0) return false;
    const std::optional<Gain> gain = compare(best_ & ~change, best_, least);
    if (!gain) return false;
    Decision& decision = decisions_[change];
    decision.gain = gain;
    if (is_clear(*gain, least)) return false;
    decision.reason = why_not(*gain, least);
    best_ &= ~change;
    return true;
  }

  const std::vector<Prospect>& prospects_;
  Bench& bench_;
  std::map<ChangeSet, std::string> failures_;
  ChangeSet best_ = 0;
  ChangeSet harmful_ = 0;
  std::map<ChangeSet, Decision> decisions_;
  size_t comparisons_left_ = 0;
  bool is_gain_stale_ = false;  ///< That of lower precision was measured beside other changes.
};

}  // namespace

bool is_clear(const Gain& gain, double least) { return gain.low > 1 && gain.factor >= least; }

std::map<ChangeSet, Decision> search(const std::vector<Prospect>& prospects, Bench& bench) {
  return Search(prospects, bench).run();
}

}  // namespace trainlint::optimize
