#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "analyzer/analysis/shapes/functions.h"

namespace trainlint::analysis::shapes {
namespace {

Shape of_sizes(const Sizing& call, const Value& list) {
  const std::optional<Numbers> sizes = call.numbers(list);
  return sizes ? Shape::of(llvm::to_vector(llvm::map_range(*sizes, dim_of))) : Shape{};
}

/// Follows the first element of nested braces.
std::optional<Dims> nested_sizes(const Sizing& call, const Value& values, int depth) {
  if (values.is<Scalar>()) return Dims();
  const Object* list = call.context.heap.first(values);
  if (list == nullptr || !list->is(ContainerKind::kSequence) || depth == kMostDims)
    return std::nullopt;
  std::optional<Dims> inner = Dims();
  if (!list->items.empty()) {
    const Value& first = call.context.store.read(list->items.front().cell);
    // Only braces nest, and what they hold is known.
    if (list->has_exact_items || !first.is<Unknown>()) inner = nested_sizes(call, first, depth + 1);
  }
  const bool is_counted =
      list->has_exact_items && !list->items.empty() && values.objects().size() == 1;
  if (inner)
    inner->insert(inner->begin(),
                  is_counted ? Dim::of(static_cast<double>(list->items.size())) : Dim());
  return inner;
}

}  // namespace

Shape given_sizes(const Sizing& call) {
  const auto* sizes =
      llvm::find_if(call.operands, [](const Operand& o) { return o.value.is<Objects>(); });
  return sizes != call.operands.end() ? of_sizes(call, sizes->value) : Shape{};
}

Shape over_buffer(const Sizing& call) {
  return call.operands.size() > 1 ? of_sizes(call, call.operands[1].value) : Shape{};
}

Shape vector(const Sizing& call) {
  Numbers given;
  for (const Operand& operand : call.operands) {
    if (operand.value.is<Unknown>() || operand.value.is<Tensor>()) return {.rank = 1};
    if (operand.value.is<Scalar>()) given.push_back(*operand.value.as<Scalar>());
  }
  // `linspace` and `logspace` are given their count; `arange` and `randperm` count up to it.
  if (!call.operation.has(torch::kCounts))
    return Shape::of({given.size() > 2 ? dim_of(given[2]) : Dim()});
  const bool is_whole = llvm::all_of(given, [](const Scalar& number) {
    return !number.constant || *number.constant == std::trunc(*number.constant);
  });
  if (given.size() == 1 && is_whole) return Shape::of({dim_of(given[0])});
  if (given.size() != 2 || !is_whole || !given[0].constant || !given[1].constant)
    return {.rank = 1};
  return Shape::of({Dim::of(*given[1].constant - *given[0].constant)});
}

Shape square(const Sizing& call) {
  const Dim rows = dim_of(call.operands[0].value.or_default<Scalar>());
  if (call.operands.size() == 1 || call.operands[1].value.is<Options>())
    return Shape::of({rows, rows});
  return Shape::of({rows, dim_of(call.operands[1].value.or_default<Scalar>())});
}

Shape of_values(const Sizing& call) {
  const std::optional<Dims> dims = nested_sizes(call, call.operands[0].value, 0);
  return dims ? Shape::of(*dims) : Shape{};
}

}  // namespace trainlint::analysis::shapes
