#include "analyzer/analysis/state/shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include <vector>

#include "analyzer/analysis/state/tensor.h"

namespace trainlint::analysis {

Shape Shape::of(llvm::ArrayRef<Dim> dims) {
  if (dims.size() > kMostDims) return {};
  Shape shape{.rank = static_cast<int8_t>(dims.size()),
              .is_empty = llvm::is_contained(dims, Dim::of(0))};
  llvm::copy(llvm::reverse(dims), shape.from_end.begin());
  return shape;
}

std::optional<Dims> Shape::dims() const {
  if (rank == kUnknownRank) return std::nullopt;
  return Dims(from_end.rend() - rank, from_end.rend());
}

Dim Shape::size(int64_t axis) const {
  const int64_t position = (axis < 0 ? 0 : rank) - 1 - axis;
  return position >= 0 && position < kMostDims ? from_end[position] : Dim();
}

std::optional<int64_t> Shape::element_count() const {
  constexpr double kLargest = 1e15;
  double count = 1;
  for (int axis = 0; axis < rank; ++axis) {
    if (!from_end[axis].constant()) return std::nullopt;
    count *= static_cast<double>(*from_end[axis].constant());
  }
  return rank != kUnknownRank && count < kLargest ? std::optional(static_cast<int64_t>(count))
                                                  : std::nullopt;
}

Shape join(const Shape& one, const Shape& other) {
  Shape joined{.rank = common(one.rank, other.rank, Shape::kUnknownRank),
               .is_empty = one.is_empty && other.is_empty};
  for (int i = 0; i < kMostDims; ++i)
    joined.from_end[i] = common(one.from_end[i], other.from_end[i]);
  return joined;
}

std::string to_text(const Shape& shape) {
  int8_t count = shape.rank;
  for (int i = 0; i < kMostDims && shape.rank == Shape::kUnknownRank; ++i) {
    if (shape.from_end[i].is_known()) count = static_cast<int8_t>(i + 1);
  }
  std::vector<std::string> parts;
  if (shape.rank == Shape::kUnknownRank) parts.emplace_back("...");
  llvm::SmallVector<Symbol, kMostDims> symbols;
  for (int i = count - 1; i >= 0; --i) {
    const Dim dim = shape.from_end[i];
    if (dim.symbol() == 0) {
      parts.push_back(dim.constant() ? std::to_string(*dim.constant()) : "?");
      continue;
    }
    if (!llvm::is_contained(symbols, dim.symbol())) symbols.push_back(dim.symbol());
    parts.emplace_back(1, "NMKLPQ"[llvm::find(symbols, dim.symbol()) - symbols.begin()]);
  }
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

}  // namespace trainlint::analysis
