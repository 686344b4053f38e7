#include "analyzer/analysis/state/scalar.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/analysis/state/tensor.h"

namespace trainlint::analysis {
namespace {

Rarity shared(const Rarity& one, const Rarity& other) {
  const bool agree = one.outcome == other.outcome && is_firm(one.reason) == is_firm(other.reason);
  const Reason reason = std::min(one.reason, other.reason);
  return agree && reason != Reason::kNone ? Rarity{reason, one.outcome} : Rarity{};
}

}  // namespace

void Scalar::add_source(CellId cell) {
  if (cell == 0 || llvm::is_contained(sources, cell)) return;
  auto* const free = std::ranges::find(sources, 0);
  if (free != sources.end()) *free = cell;
}

Scalar join(const Scalar& one, const Scalar& other) {
  Scalar result{.constant = common(one.constant, other.constant),
                .counter_of = std::max(one.counter_of, other.counter_of),
                .reading = std::max(one.reading, other.reading),
                .duration = std::max(one.duration, other.duration),
                .read_by = std::max(one.read_by, other.read_by),
                .form = std::max(one.form, other.form),
                .rarity = shared(one.rarity, other.rarity),
                .when_missing = common(one.when_missing, other.when_missing),
                .symbol = common(one.symbol, other.symbol)};
  if (one.constant.has_value() != other.constant.has_value()) {
    const Scalar& varying = one.constant ? other : one;
    result.rarity = varying.rarity;
    result.when_missing = varying.when_missing;
  }
  std::array<CellId, 2 * std::tuple_size_v<Variables>> sources{};
  std::ranges::copy(other.sources, std::ranges::copy(one.sources, sources.begin()).out);
  std::ranges::sort(sources);
  for (const CellId source : sources) result.add_source(source);
  return result;
}

}  // namespace trainlint::analysis
