#pragma once

#include <cstdint>
#include <string_view>

#include "analyzer/analysis/state/ids.h"

// How often code runs over the passes of a loop.
namespace trainlint::analysis {

/// Why code is taken to run only now and then. `describe` explains each.
enum class Reason : uint8_t {
  kNone,

  // Weak evidence, which does not count against a branch that trains.
  kOtherThread,
  kQueuedWork,
  kRequest,
  kSmallChance,
  kNoData,
  kFreshStart,
  kResetsItsTest,

  // Firm evidence.
  kRemainder,
  kQuotientChange,
  kElapsedTime,
  kFirstPasses,
  kLastPasses,
  kParticularPasses,
  kFirstPassFlag,
  kRareFlag,
  kNonFinite,
  kTakenRequest,
  kLogMacro,
  kFailure,
  kOnce,
  kOnePass,

  // These follow from the whole run, so only `Facts` gives them.
  kSkipsTraining,
  kLeavesLoop,
};

constexpr bool is_firm(Reason reason) { return reason > Reason::kResetsItsTest; }
/// Whether the code keeps to a schedule, so that what it does need not last until the next pass.
constexpr bool is_interval(Reason reason) { return reason >= Reason::kResetsItsTest; }

/// Completes "it runs only now and then, because ...".
std::string_view describe(Reason reason);

/// For a condition: which of its outcomes is rare, and why.
struct Rarity {
  Reason reason = Reason::kNone;
  bool outcome = false;

  [[nodiscard]] bool is_known() const { return reason != Reason::kNone; }
  [[nodiscard]] bool is_firmly(bool rare) const { return is_firm(reason) && outcome == rare; }
  [[nodiscard]] bool is_weakly(bool rare) const {
    return is_known() && !is_firm(reason) && outcome == rare;
  }
  [[nodiscard]] Rarity negated() const { return {reason, is_known() && !outcome}; }
  bool operator==(const Rarity&) const = default;
};

enum class Rate : uint8_t {
  kUnknown,  ///< Behind a flag, which counts as set.
  kAlways,
  kUsually,  ///< Whenever a rare branch is not taken.
  kRarely,
};

struct Frequency {
  Rate rate = Rate::kUnknown;
  Reason reason = Reason::kNone;  ///< Set if the rate is kRarely.
  Site site;                      ///< The evidence: the test, or the statement that resets it.

  /// That of the arm of a branch at `site` that is taken for this outcome.
  static Frequency of_arm(const Rarity& test, bool outcome, const Site& site);
  /// Takes on new evidence that the code is rare, unless what it has is at least as strong.
  void add_evidence(Reason found, const Site& at);
};

}  // namespace trainlint::analysis
