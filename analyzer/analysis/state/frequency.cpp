#include "analyzer/analysis/state/frequency.h"

namespace trainlint::analysis {

std::string_view describe(Reason reason) {
  switch (reason) {
    case Reason::kNone:
      break;
    case Reason::kOtherThread:
      return "another thread runs it, so it does not hold up the loop";
    case Reason::kQueuedWork:
      return "it drains a queue that the loop does not fill";
    case Reason::kRequest:
      return "it depends on an atomic flag or a stop token, which carries a request";
    case Reason::kSmallChance:
      return "it needs a value below a small constant";
    case Reason::kNoData:
      return "it needs a tensor or a list of this pass to be empty";
    case Reason::kFreshStart:
      return "its branch restarts a count or an object, as the end of an episode does";
    case Reason::kResetsItsTest:
      return "its branch resets what the condition reads";
    case Reason::kRemainder:
      return "it is behind a test of a remainder";
    case Reason::kQuotientChange:
      return "it depends on a quotient of the loop's counter";
    case Reason::kElapsedTime:
      return "it is behind a test of elapsed time";
    case Reason::kFirstPasses:
      return "it is limited to the first passes";
    case Reason::kLastPasses:
      return "it is limited to the last passes";
    case Reason::kParticularPasses:
      return "it is limited to particular passes";
    case Reason::kFirstPassFlag:
      return "it depends on a flag that the first pass flips";
    case Reason::kRareFlag:
      return "it depends on a flag that only a rare branch sets";
    case Reason::kNonFinite:
      return "it needs a value that is not finite";
    case Reason::kTakenRequest:
      return "it depends on an atomic flag that is cleared as it is read";
    case Reason::kLogMacro:
      return "it is in a logging macro that throttles itself";
    case Reason::kFailure:
      return "it handles an exception or a failed check";
    case Reason::kOnce:
      return "std::call_once runs it";
    case Reason::kOnePass:
      return "it is limited to one pass";
    case Reason::kSkipsTraining:
      return "its branch is taken instead of the one that trains";
    case Reason::kLeavesLoop:
      return "its branch leaves the loop";
  }
  return {};
}

Frequency Frequency::of_arm(const Rarity& test, bool outcome, const Site& site) {
  if (test.is_known() && test.outcome == outcome) return {Rate::kRarely, test.reason, site};
  return {.rate = is_firm(test.reason) ? Rate::kUsually : Rate::kUnknown, .site = site};
}

void Frequency::add_evidence(Reason found, const Site& at) {
  if (!is_firm(reason) && found > reason) *this = {Rate::kRarely, found, at};
}

}  // namespace trainlint::analysis
