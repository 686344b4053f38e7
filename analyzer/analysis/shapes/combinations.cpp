#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>

#include "analyzer/analysis/shapes/functions.h"

namespace trainlint::analysis::shapes {
namespace {

/// Nothing if they cannot broadcast.
std::optional<Shape> broadcast_pair(const Shape& one, const Shape& other) {
  if (one.rank == 0 || other.rank == 0) return one.rank == 0 ? other : one;
  Shape result{.rank = one.rank < 0 || other.rank < 0 ? Shape::kUnknownRank
                                                      : std::max(one.rank, other.rank)};
  for (int i = 0; i < kMostDims; ++i) {
    const auto stretches = [i](const Shape& shape) {
      return shape.from_end[i].is(1) || (shape.rank >= 0 && i >= shape.rank);
    };
    const Dim a = one.from_end[i];
    const Dim b = other.from_end[i];
    Dim& size = result.from_end[i];
    if (stretches(one) && stretches(other)) {
      size = a.is_known() ? a : b;
    } else if (stretches(one) || stretches(other)) {
      size = stretches(one) ? b : a;
    } else if (a.differs_from(b)) {
      return std::nullopt;
    } else if (a.constant() || b.constant()) {
      size = a.constant() ? a : b;
    } else {
      size = common(a, b);
    }
  }
  return result;
}

bool is_column_beside_row(const Shape& column, const Shape& row) {
  return row.rank == 1 && column.from_end[0].is(1) && (column.rank == 2 || column.rank < 0) &&
         !row.size(0).is(1) && !column.size(-2).is(1) && !row.size(0).differs_from(column.size(-2));
}

Shape broadcast_all(const Sizing& call, llvm::ArrayRef<Tensor> inputs) {
  Shape result{.rank = 0};
  for (const auto& [i, input] : llvm::enumerate(inputs)) {
    for (const Tensor& earlier : inputs.take_front(i)) {
      if (!broadcast_pair(earlier, input))
        return call.reject(Misfit::Kind::kBroadcast, earlier, input);
      if (is_column_beside_row(earlier, input))
        call.note(Misfit::Kind::kColumnAndRow, earlier, input);
      if (is_column_beside_row(input, earlier))
        call.note(Misfit::Kind::kColumnAndRow, input, earlier);
    }
    result = broadcast_pair(result, input).value_or(Shape{});
  }
  return result;
}

/// The shape that the tensors of a list share but for one axis, and their sizes along it added up.
struct Joined {
  Dims dims;
  Dim count;
};

std::optional<Joined> join_list(const Sizing& call, std::optional<size_t> free_axis) {
  const Object* list = call.context.heap.first(call.operands[0].value);
  const bool is_exact = list != nullptr && list->has_exact_items &&
                        call.operands[0].value.objects().size() == 1 &&
                        list->items.size() == call.inputs.size();
  const Tensor& first = call.inputs.front();
  Joined joined{*first.dims()};
  double total = 0;
  for (const Tensor& input : call.inputs) {
    bool fits = input.rank < 0 || input.rank == first.rank;
    for (size_t axis = 0; axis < joined.dims.size() && fits; ++axis) {
      const Dim size = input.size(static_cast<int64_t>(axis));
      fits = axis == free_axis || !size.differs_from(first.size(static_cast<int64_t>(axis)));
      if (is_exact && size.constant()) joined.dims[axis] = size;
      if (!is_exact) joined.dims[axis] = common(joined.dims[axis], size);
    }
    if (!fits && is_exact) call.note(Misfit::Kind::kJoin, first, input);
    if (!fits) return std::nullopt;
    const std::optional<int64_t> length =
        free_axis ? input.size(static_cast<int64_t>(*free_axis)).constant() : 1;
    total = length && total >= 0 ? total + static_cast<double>(*length) : -1;
  }
  if (is_exact) joined.count = Dim::of(total);
  return joined;
}

bool has_default_reduction(const Sizing& call) {
  const bool only_tensors =
      llvm::all_of(call.operands, [](const Operand& o) { return o.value.is<Tensor>(); });
  if (!call.is_module() && only_tensors) return true;
  return (call.is_module() || call.operands.back().value.is<Objects>()) &&
         !call.argument({SIZE_MAX, "reduction", 0});
}

}  // namespace

Shape broadcast(const Sizing& call) {
  // An operand of unknown type may be a tensor, and `where(mask)` lists indices.
  const bool has_unknown =
      llvm::any_of(call.operands, [](const Operand& o) { return o.value.is<Unknown>(); });
  const bool lists_indices =
      call.operation.op->yields == torch::Yields::kIndicesIfAlone && call.operands.size() == 1;
  if (has_unknown || lists_indices || call.inputs.empty() ||
      torch::is_out_form(call.operation.name))
    return {};
  return broadcast_all(call, call.inputs);
}

Shape concatenate(const Sizing& call) {
  // An empty vector may stand in any list, as the start of one that grows.
  const auto may_be_placeholder = [](const Tensor& input) {
    return input.rank == 1 && !input.size(0).differs_from(Dim::of(0));
  };
  const bool are_vectors =
      llvm::all_of(call.inputs, [](const Tensor& input) { return input.rank == 1; });
  if (call.inputs.empty() || call.input().rank <= 0 ||
      (!are_vectors && llvm::any_of(call.inputs, may_be_placeholder)))
    return {};
  const std::optional<size_t> axis = call.axis({1}, call.input().rank, 0);
  std::optional<Joined> joined = axis ? join_list(call, axis) : std::nullopt;
  if (!joined) return {};
  joined->dims[*axis] = joined->count;
  return Shape::of(joined->dims);
}

Shape stack(const Sizing& call) {
  if (call.inputs.empty() || call.input().rank < 0) return {};
  const std::optional<size_t> axis = call.axis({1}, call.input().rank + 1, 0);
  std::optional<Joined> joined = axis ? join_list(call, std::nullopt) : std::nullopt;
  if (!joined) return {};
  joined->dims.insert(joined->dims.begin() + *axis, joined->count);
  return Shape::of(joined->dims);
}

Shape reduced(const Sizing& call) {
  if (call.operands.size() == 1 || call.operands[1].value.is<Options>()) return {.rank = 0};
  if (call.operands[1].value.is<Tensor>()) return broadcast(call);  // `max(a, b)`
  const std::optional<Dims> dims = call.input().dims();
  const std::optional<Numbers> axes = call.numbers({1});
  const std::optional<int64_t> keeps = call.integer({2}, 0);
  if (!dims || !axes || axes->empty() || !keeps) return {};
  std::array<bool, kMostDims> is_reduced{};
  for (const Scalar& number : *axes) {
    const std::optional<size_t> axis = wrap_axis(number.constant, dims->size());
    if (!axis) return {};
    is_reduced.at(*axis) = true;
  }
  Dims result;
  for (const auto& [i, dim] : llvm::enumerate(*dims)) {
    if (!is_reduced.at(i) || *keeps != 0) result.push_back(is_reduced.at(i) ? Dim::of(1) : dim);
  }
  return Shape::of(result);
}

Shape matmul(const Sizing& call) {
  if (call.inputs.size() != 2 || call.inputs[1].rank <= 0) return {};
  const Tensor& left = call.inputs[0];
  const Tensor& right = call.inputs[1];
  if (left.size(-1).differs_from(right.size(right.rank == 1 ? -1 : -2))) {
    return call.reject(Misfit::Kind::kProduct, left, right);
  }
  if (left.rank <= 0) return {.from_end = {right.rank > 1 ? right.size(-1) : Dim()}};
  const auto batch_of = [](const Tensor& matrices) {
    return Shape::of(
        llvm::ArrayRef(*matrices.dims()).drop_back(std::min<int8_t>(matrices.rank, 2)));
  };
  const std::optional<Shape> batch = broadcast_pair(batch_of(left), batch_of(right));
  if (!batch) return call.reject(Misfit::Kind::kProduct, left, right);
  Dims result = *batch->dims();
  if (left.rank > 1) result.push_back(left.size(-2));
  if (right.rank > 1) result.push_back(right.size(-1));
  return Shape::of(result);
}

Shape loss(const Sizing& call) { return has_default_reduction(call) ? Shape{.rank = 0} : Shape{}; }

Shape broadcast_loss(const Sizing& call) {
  if (call.inputs.size() == 2) broadcast_all(call, call.inputs);
  return loss(call);
}

}  // namespace trainlint::analysis::shapes
