#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/analysis/input.h"
#include "analyzer/support/files.h"
#include "rules/finding.h"

namespace trainlint::rules {

class Reporter;

struct Rule {
  std::string_view name;
  Level level;  ///< Rules of level advice are off unless selected.
  std::string_view summary;
  void (*check)(Reporter&);
};

/// Every rule, in the order in which the manual lists them.
std::span<const Rule> catalogue();

/// Reported like a rule, but not in the catalogue: it has no check, and no pattern selects it.
inline constexpr Rule kUnusedNolint{"unused-nolint", Level::kWarning,
                                    "A NOLINT comment silences nothing", nullptr};

/// The rule that a finding names, which may be `kUnusedNolint`; null for any other name.
const Rule* find_rule(std::string_view name);

struct Results {
  /// Sorted by place, one per rule and line.
  std::vector<Finding> findings;
  /// Each training loop or loopless step function, once.
  std::vector<SourcePosition> training_loops;
  /// Entry points whose analysis hit a limit; each note says which.
  std::vector<Note> unfinished;
};

/// Links the units into programs, derives their facts and runs the given rules over them. Fixes
/// read the text of the files that they edit.
Results check(const analysis::Input& input, std::span<const Rule* const> rules,
              const UnsavedFiles& unsaved = {});

}  // namespace trainlint::rules
