#pragma once

#include <array>
#include <optional>

#include "analyzer/analysis/state/frequency.h"

namespace trainlint::analysis {

/// The last step by which a number was computed, where that matters to a test of it.
enum class Form : uint8_t {
  kPlain,
  kSize,        ///< Read from a tensor's shape.
  kQuotient,    ///< A loop's counter divided by something, as a percentage is.
  kComparison,  ///< Made inside a loop.
  kRemainder,
};

/// A few variables. Unused entries are 0 and come last.
using Variables = std::array<CellId, 3>;

/// A host number, truth value, time point or duration.
struct Scalar {
  std::optional<double> constant;
  ScopeId counter_of = 0;  ///< The innermost loop whose passes change it.
  ReadingId reading = 0;
  DurationId duration = 0;
  OpId read_by = 0;     ///< The operation that fetched it from a tensor.
  Variables sources{};  ///< What it was computed from. A branch that resets one of them is rare.
  Form form = Form::kPlain;
  Rarity rarity;
  /// For a test of presence, its outcome when the thing is missing. Only that arm fills a cache.
  std::optional<bool> when_missing;
  Symbol symbol = 0;

  [[nodiscard]] bool is_time() const { return reading != 0 || duration != 0; }
  void add_source(CellId cell);
  bool operator==(const Scalar&) const = default;
};

/// Commutative, and idempotent but for the order of the sources. A constant stays if the paths
/// agree. So does what is known of a test, which also stays if the other path has a constant:
///
///     bool log = false;
///     if (verbose) log = step % 100 == 0;
///     if (log) { ... }  // still rare
///
/// Of the ids the later stays, of the forms the last listed, and of the sources the oldest three.
Scalar join(const Scalar& one, const Scalar& other);

}  // namespace trainlint::analysis
