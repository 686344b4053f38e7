#include "analyzer/analysis/shapes/shapes.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/shapes/functions.h"

namespace trainlint::analysis {
namespace {

Shape by_rule(const Sizing& call) {
  using enum torch::ShapeRule;
  using namespace shapes;
  switch (call.operation.op->shape) {
    case kOpaque:
      return {};
    case kSame:
      return call.input().shape();
    case kSameRank:
      return {.rank = call.input().rank};
    case kBroadcast:
      return broadcast(call);
    case kGivenSizes:
      return given_sizes(call);
    case kOverBuffer:
      return over_buffer(call);
    case kVector:
      return vector(call);
    case kSquare:
      return square(call);
    case kNumber:
      return {.rank = 0};
    case kOfValues:
      return of_values(call);
    case kReshape:
      return reshape(call);
    case kExpand:
      return expand(call);
    case kLikeSecond:
    case kLikeIndex:
      return call.inputs.size() == 2 ? call.inputs[1].shape() : Shape{};
    case kFlatten:
      return flatten(call);
    case kSqueeze:
      return squeeze(call);
    case torch::ShapeRule::kNewAxis:
      return new_axis(call);
    case kPermute:
    case kTranspose:
      return permute(call);
    case kSelect:
      return select(call);
    case kSlice:
      return slice(call);
    case kNarrow:
      return narrow(call);
    case kRepeat:
      return repeat(call);
    case kIndexSelect:
      return index_select(call);
    case kConcatenate:
      return concatenate(call);
    case kStack:
      return stack(call);
    case kReduced:
      return reduced(call);
    case kReducedWhole:
      return call.operands.size() == 1 ? Shape{.rank = 0} : Shape{};
    case kMatmul:
      return matmul(call);
    case kLinear:
      return linear(call);
    case kConvolution:
    case kTransposedConvolution:
      return convolution(call);
    case kMaxPool:
    case kAveragePool:
      return pool(call);
    case kAdaptivePool:
      return adaptive_pool(call);
    case kResized:
      return resized(call);
    case kBatchNorm:
      return batch_norm(call);
    case kRecurrent:
      return recurrent(call);
    case kEmbedding:
      return embedding(call);
    case kLoss:
      return loss(call);
    case kBroadcastLoss:
      return broadcast_loss(call);
  }
  return {};
}

/// Gives each unknown size a symbol, so that `x.view({x.size(0), -1})` can be worked out.
Shape with_symbols(Context& context, Shape shape) {
  for (int i = 0; i < shape.rank; ++i) {
    if (!shape.from_end[i].is_known())
      shape.from_end[i] = Dim::named(context.recorder.new_symbol());
  }
  return shape;
}

}  // namespace

Shape shape_of(const Sizing& call) {
  const Operation& operation = call.operation;
  const bool is_view = operation.does(torch::Work::kView);
  Shape shape = by_rule(call);
  if (operation.is_in_place && !is_view) {
    return operation.has(torch::kReadsStrides) ? Shape{} : operation.input.shape();
  }
  if (is_view) shape.is_empty = operation.input.is_empty;
  return with_symbols(call.context, shape);
}

Shape indexed_shape(Context& context, const Shape& tensor, const Value& index) {
  const std::optional<Dims> dims = tensor.dims();
  const Object* list = context.heap.first(index);
  if (!dims || (list != nullptr && !list->has_exact_items)) return {};
  llvm::SmallVector<Value, kMostDims> parts;
  if (list == nullptr) parts.push_back(index);
  for (const CellId cell : context.heap.elements(index)) parts.push_back(context.store.read(cell));

  const auto is = [](const Value& part, std::string_view text) {
    return part.or_default<Text>().constant == text;
  };
  const auto is_tensor = [](const Value& part) { return part.is<Tensor>(); };
  const size_t taken = llvm::count_if(
      parts, [&](const Value& part) { return !is(part, kNewAxis) && !is(part, kOtherAxes); });
  // Several index tensors broadcast, and may move their axis to the front.
  const bool has_tensor = llvm::any_of(parts, is_tensor);
  if (taken > dims->size() ||
      (has_tensor && (!is_tensor(parts[0]) || llvm::count_if(parts, is_tensor) > 1)))
    return {};

  Dims result;
  llvm::ArrayRef<Dim> rest = *dims;
  for (const Value& part : parts) {
    if (is(part, kNewAxis)) {
      result.push_back(Dim::of(1));
      continue;
    }
    const size_t count = is(part, kOtherAxes) ? dims->size() - taken : 1;
    if (count > rest.size()) return {};
    if (is(part, kOtherAxes) || is(part, kWholeAxis)) {
      llvm::append_range(result, rest.take_front(count));
    } else if (is(part, kPartOfAxis)) {
      result.emplace_back();
    } else if (const auto* rows = part.as<Tensor>()) {
      // Bytes select as a mask does, and Dtype does not tell them from other integers.
      if (rows->rank != 0 && rows->rank != 1) return {};
      if (rows->rank == 1) result.emplace_back();
      if (rows->rank == 0 && rows->dtype != Dtype::kInteger) return {};
    } else if (!part.is<Scalar>()) {
      return {};
    }
    rest = rest.drop_front(count);
  }
  llvm::append_range(result, rest);
  return with_symbols(context, Shape::of(result));
}

}  // namespace trainlint::analysis
