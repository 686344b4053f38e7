#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/optimize/change_set.h"
#include "analyzer/optimize/timings.h"

namespace trainlint::optimize {

/// A change must make the step this much faster, and lower precision this much.
inline constexpr double kLeastGain = 1.02;
inline constexpr double kLeastGainOfPrecision = 1.10;

inline constexpr const char* kNoTimeLeft = "there was no time left to measure it; raise --budget";

struct Outcome {
  enum class Kind : uint8_t { kTimed, kFailed, kNoTime };

  Kind kind = Kind::kTimed;
  std::string failure;  ///< "it does not compile: ..."
};

/// Runs the program with a set of changes.
class Bench {
 public:
  Bench() = default;
  virtual ~Bench() = default;
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  /// Runs it once and checks what it computes. If all is well, it adds to the timings.
  virtual Outcome run(ChangeSet program) = 0;
  [[nodiscard]] virtual const Timings& timings() const = 0;
  /// About how many more runs there is time for.
  [[nodiscard]] virtual size_t runs_left() const = 0;
};

/// What the search needs to know of a change.
struct Prospect {
  ChangeSet change = 0;
  bool lowers_precision = false;
  ChangeSet rivals = 0;  ///< It is tried in place of these.
};

struct Decision {
  bool is_kept = false;
  /// What it adds to the others. A change that was kept lacks it if there was no time to find out.
  std::optional<Gain> gain;
  std::string reason;  ///< Why it was dropped.
};

/// Changes pay together that lose alone, so this starts with all that keep the precision and work,
/// tries lower precision on top, and then takes out each that adds nothing, the last prospect
/// first. Returns a decision for each.
std::map<ChangeSet, Decision> search(const std::vector<Prospect>& prospects, Bench& bench);

/// Whether the gain is beyond the noise, and at least that large.
bool is_clear(const Gain& gain, double least);

}  // namespace trainlint::optimize
