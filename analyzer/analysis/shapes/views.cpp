#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzer/analysis/shapes/functions.h"

namespace trainlint::analysis::shapes {
namespace {

/// A product of sizes: a constant times some symbols.
struct Product {
  double factor = 1;
  llvm::SmallVector<Symbol, kMostDims> symbols;
  bool is_known = true;

  explicit Product(llvm::ArrayRef<Dim> dims) {
    for (const Dim dim : dims) {
      factor *= static_cast<double>(dim.constant().value_or(1));
      if (dim.symbol() != 0) symbols.push_back(dim.symbol());
      is_known = is_known && dim.is_known();
    }
  }

  /// False if the divisor has a symbol that this lacks.
  bool divide_by(const Product& divisor) {
    for (const Symbol symbol : divisor.symbols) {
      auto* const own = llvm::find(symbols, symbol);
      if (own == symbols.end()) return false;
      symbols.erase(own);
    }
    factor /= divisor.factor;
    return is_known && divisor.is_known && divisor.factor != 0;
  }

  [[nodiscard]] Dim dim() const {
    if (!is_known) return {};
    if (symbols.empty()) return Dim::of(factor);
    return symbols.size() == 1 && factor == 1 ? Dim::named(symbols[0]) : Dim();
  }
};

/// Replaces the size of the axis that the second argument names, or else of the first axis.
Shape with_size(const Sizing& call, llvm::function_ref<Dim(Dim)> change) {
  std::optional<Dims> dims = call.input().dims();
  const std::optional<size_t> axis = dims ? call.axis({1}, dims->size(), 0) : std::nullopt;
  if (!axis) return {.rank = call.input().rank};
  (*dims)[*axis] = change((*dims)[*axis]);
  return Shape::of(*dims);
}

}  // namespace

Shape reshape(const Sizing& call) {
  const std::optional<Numbers> sizes = call.numbers({1});
  if (!sizes) return {};
  Dims result = llvm::to_vector<kMostDims>(llvm::map_range(*sizes, dim_of));
  const size_t inferred = std::ranges::find(*sizes, -1, &Scalar::constant) - sizes->begin();
  Dims given = result;
  if (inferred < given.size()) given.erase(given.begin() + inferred);

  const std::optional<Dims> dims = call.input().dims();
  Product rest(dims.value_or(Dims{Dim()}));
  if (!rest.divide_by(Product(given))) return Shape::of(result);
  const bool fits =
      inferred < result.size() ? rest.factor == std::trunc(rest.factor) : rest.factor == 1;
  if (!fits && rest.symbols.empty()) return call.reject(Misfit::Kind::kReshape, Shape::of(result));
  if (inferred < result.size()) result[inferred] = rest.dim();
  return Shape::of(result);
}

Shape expand(const Sizing& call) {
  const std::optional<Numbers> sizes = call.numbers({1});
  if (!sizes) return {};
  Dims result;
  for (const auto& [i, size] : llvm::enumerate(*sizes)) {
    const auto from_end = static_cast<int64_t>(i - sizes->size());
    result.push_back(size.constant == -1 ? call.input().size(from_end) : dim_of(size));
  }
  return Shape::of(result);
}

Shape flatten(const Sizing& call) {
  std::optional<Dims> dims = call.input().dims();
  const std::optional<int64_t> start = call.integer({1, "start_dim"}, call.is_module() ? 1 : 0);
  const std::optional<int64_t> end = call.integer({2, "end_dim"}, -1);
  if (!dims) {
    const bool reaches_end = end == -1 && start && *start >= 0 && *start < kMostDims;
    return {.rank = reaches_end ? static_cast<int8_t>(*start + 1) : Shape::kUnknownRank};
  }
  if (dims->empty()) dims->push_back(Dim::of(1));
  const std::optional<size_t> first = wrap_axis(start, dims->size());
  const std::optional<size_t> last = wrap_axis(end, dims->size());
  if (!first || !last || *first > *last) return {};
  (*dims)[*first] = Product(llvm::ArrayRef(*dims).slice(*first, *last - *first + 1)).dim();
  dims->erase(dims->begin() + *first + 1, dims->begin() + *last + 1);
  return Shape::of(*dims);
}

Shape squeeze(const Sizing& call) {
  const std::optional<Dims> dims = call.input().dims();
  const std::optional<size_t> axis = dims ? call.axis({1}, dims->size()) : std::nullopt;
  if (!dims || (call.operands.size() > 1 && !axis)) return {};
  Dims result;
  for (const auto& [i, dim] : llvm::enumerate(*dims)) {
    const bool is_named = !axis || *axis == i;
    if (is_named && !dim.constant()) return {};
    if (!is_named || !dim.is(1)) result.push_back(dim);
  }
  return Shape::of(result);
}

Shape new_axis(const Sizing& call) {
  std::optional<Dims> dims = call.input().dims();
  const std::optional<int64_t> place = call.integer({1});
  if (!dims && place == 0) return {.from_end = call.input().from_end};
  if (!dims) return {.from_end = {place == -1 ? Dim::of(1) : Dim()}};
  const std::optional<size_t> axis = wrap_axis(place, dims->size() + 1);
  if (!axis) return {};
  dims->insert(dims->begin() + *axis, Dim::of(1));
  return Shape::of(*dims);
}

std::optional<llvm::SmallVector<size_t, kMostDims>> permutation(const Sizing& call) {
  llvm::SmallVector<size_t, kMostDims> axes;
  const int8_t rank = call.input().rank;
  if (call.operation.op->shape == torch::ShapeRule::kPermute) {
    const Numbers given = call.numbers({1}).value_or(Numbers());
    for (const Scalar& number : given) {
      const std::optional<size_t> axis = wrap_axis(number.constant, given.size());
      if (!axis || llvm::is_contained(axes, *axis)) return std::nullopt;
      axes.push_back(*axis);
    }
    const bool fits =
        !axes.empty() && axes.size() <= kMostDims && (rank < 0 || std::ssize(axes) == rank);
    return fits ? std::optional(axes) : std::nullopt;
  }
  // Without arguments, the last two axes change places.
  const std::optional<int64_t> one = call.integer({1}, -2);
  const std::optional<int64_t> other = call.integer({2}, -1);
  if (rank < 0 && (one < 0 || other < 0)) return std::nullopt;
  axes.resize(rank < 0 ? kMostDims : rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (rank >= 0 && rank < 2) return axes;
  const std::optional<size_t> first = wrap_axis(one, axes.size());
  const std::optional<size_t> second = wrap_axis(other, axes.size());
  if (!first || !second) return std::nullopt;
  std::swap(axes[*first], axes[*second]);
  return axes;
}

Shape permute(const Sizing& call) {
  Shape input = call.input().shape();
  const auto axes = permutation(call);
  if (axes && call.operation.op->shape == torch::ShapeRule::kPermute)
    input.rank = static_cast<int8_t>(axes->size());
  const std::optional<Dims> dims = input.dims();
  if (!axes || !dims) return {.rank = input.rank};
  return Shape::of(
      llvm::to_vector(llvm::map_range(*axes, [&](size_t axis) { return (*dims)[axis]; })));
}

Shape select(const Sizing& call) {
  std::optional<Dims> dims = call.input().dims();
  const std::optional<size_t> axis = dims ? call.axis({1}, dims->size()) : std::nullopt;
  if (!axis) return {};
  dims->erase(dims->begin() + *axis);
  return Shape::of(*dims);
}

Shape slice(const Sizing& call) {
  return with_size(call, [&](Dim dim) {
    const std::optional<int64_t> size = dim.constant();
    const std::optional<int64_t> start = call.integer({2}, 0);
    const std::optional<int64_t> end = call.integer({3}, size);
    if (!size || !start || !end || call.integer({4}, 1) != 1) return Dim();
    const auto inside = [&](int64_t index) {
      return std::clamp<int64_t>(index < 0 ? index + *size : index, 0, *size);
    };
    return Dim::of(static_cast<double>(std::max<int64_t>(inside(*end) - inside(*start), 0)));
  });
}

Shape narrow(const Sizing& call) {
  return with_size(
      call, [&](Dim) { return dim_of(call.argument({3}).value_or(Value{}).or_default<Scalar>()); });
}

Shape index_select(const Sizing& call) {
  return with_size(call, [&](Dim) {
    return call.inputs.size() == 2 && call.inputs[1].rank == 1 ? call.inputs[1].size(0) : Dim();
  });
}

Shape repeat(const Sizing& call) {
  const std::optional<Numbers> counts = call.numbers({1});
  if (!counts) return {};
  Dims result;
  for (const auto& [i, count] : llvm::enumerate(*counts)) {
    const auto from_end = static_cast<int64_t>(i - counts->size());
    const bool is_new = call.input().rank >= 0 && -from_end > call.input().rank;
    result.push_back(
        Product({dim_of(count), is_new ? Dim::of(1) : call.input().size(from_end)}).dim());
  }
  return Shape::of(result);
}

}  // namespace trainlint::analysis::shapes
