#pragma once

#include <span>
#include <string_view>

#include "analyzer/analysis/facts/loop_roles.h"
#include "rules/finding.h"

namespace trainlint::rules {

class Reporter;

/// Each is a folder of rules/.
enum class Category : uint8_t { kWaits, kTiming, kKernels, kWaste, kSpeed, kCorrectness, kMemory };

std::string_view name_of(Category category);

/// A safe fix cannot make a correct program wrong.
enum class FixKind : uint8_t { kNone, kSafe, kUnsafe };

/// For a rule that also looks at code outside every loop.
inline constexpr analysis::LoopRoles kAnywhere = UINT8_MAX;

/// A rule's record. It stands at the end of the rule's source file.
struct Rule {
  std::string_view name;
  Level level;  ///< Rules of level advice are off unless selected.
  Category category = Category::kCorrectness;
  analysis::LoopRoles roles = kAnywhere;  ///< The loops that it looks into.
  FixKind fix = FixKind::kNone;
  std::string_view summary;
  void (*check)(Reporter&) = nullptr;
  /// Its findings hold whoever calls the code, so it also checks functions that no program reaches.
  bool is_local = false;
};

/// Every rule, by category and then by name.
std::span<const Rule> catalogue();

/// Reported like a rule, but not in the catalogue: it has no check, and no pattern selects it.
inline constexpr Rule kUnusedNolint{.name = "unused-nolint",
                                    .level = Level::kWarning,
                                    .summary = "A NOLINT comment silences nothing"};

/// The rule that a finding names, which may be `kUnusedNolint`; null for any other name.
const Rule* find_rule(std::string_view name);

}  // namespace trainlint::rules
