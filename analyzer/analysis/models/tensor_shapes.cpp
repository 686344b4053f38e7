#include "analyzer/analysis/models/tensor_shapes.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/tensors.h"

namespace trainlint::analysis {
namespace {

using torch::ShapeRule;
using torch::Work;

/// From a list of sizes such as `{n, 3}`.
Shape given_sizes(Context& context, llvm::ArrayRef<Operand> operands) {
  const auto* sizes =
      llvm::find_if(operands, [](const Operand& o) { return o.value.is<Objects>(); });
  const Object* list = sizes != operands.end() ? context.heap.first(sizes->value) : nullptr;
  if (list == nullptr || !list->has_exact_items || !list->is(ContainerKind::kSequence)) return {};
  if (list->items.empty()) return {.rank = 0};
  return {.rank = static_cast<int8_t>(list->items.size()),
          .is_empty = llvm::is_contained(constants_in(context, sizes->value), 0),
          .last_size = size_of(context.store.read(list->items.back().cell))};
}

Shape by_rule(Context& context, llvm::ArrayRef<Operand> operands, const Operation& operation) {
  const Shape& input = operation.input.shape();
  const bool is_on_first_axis = operands.size() > 1 && operands[1].value.constant() == 0;
  switch (operation.op->shape) {
    case ShapeRule::kOpaque:
      break;
    case ShapeRule::kBroadcast:
      return operation.result.shape();
    case ShapeRule::kSame:
      return input;
    case ShapeRule::kSameRank:
      return {.rank = input.rank};
    case ShapeRule::kSlice:
      return {.rank = input.rank,
              .last_size = is_on_first_axis && input.rank > 1 ? input.last_size : 0};
    case ShapeRule::kNewAxis:
      return {.last_size = is_on_first_axis ? input.last_size : 0};
    case ShapeRule::kGivenSizes:
      return given_sizes(context, operands);
    case ShapeRule::kReduced:
      return {.rank = operands.size() == 1 ? int8_t{0} : Shape::kUnknownRank};
    case ShapeRule::kVector:
      return {.rank = 1};
    case ShapeRule::kSquare:
      return {.rank = 2, .last_size = size_of(operands[0].value)};
    case ShapeRule::kNumber:
      return {.rank = 0};
    case ShapeRule::kOfValues:
      return {.rank = operands[0].value.is<Scalar>() ? int8_t{0} : Shape::kUnknownRank};
  }
  return {.last_size = operation.computation().out_size};
}

}  // namespace

Shape shape_of(Context& context, llvm::ArrayRef<Operand> operands, const Operation& operation) {
  const bool is_view = operation.does(Work::kView);
  if (operation.is_in_place && !is_view) return operation.result.shape();
  Shape shape = by_rule(context, operands, operation);
  if (is_view) shape.is_empty = operation.input.is_empty;
  return shape;
}

}  // namespace trainlint::analysis
