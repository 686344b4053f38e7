#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/analysis/shapes/functions.h"

namespace trainlint::analysis::shapes {
namespace {

using Parameter = Sizing::Parameter;
using Size = std::optional<int64_t>;

Dim size_given(const Sizing& call, const Parameter& parameter) {
  return dim_of(call.argument(parameter).value_or(Value{}).or_default<Scalar>());
}

/// A window's setting for one spatial axis, counted from the last. One number serves all axes.
Size along(const Sizing& call, const Parameter& parameter, int from_end, Size fallback = {}) {
  if (!call.argument(parameter)) return fallback;
  const Numbers all = call.numbers(parameter).value_or(Numbers());
  if (all.size() != 1 && std::ssize(all) != call.spatial_rank()) return {};
  return dim_of(all[all.size() == 1 ? 0 : all.size() - 1 - from_end]).constant();
}

Dim after_window(Dim input, Size kernel, Size stride, Size padding, Size dilation) {
  if (!kernel || !stride || !padding || !dilation || *stride == 0) return {};
  const int64_t lost = *dilation * (*kernel - 1) - 2 * *padding;
  if (lost == 0 && *stride == 1) return input;
  if (!input.constant() || *input.constant() <= lost) return {};
  const int64_t places = (*input.constant() - lost - 1) / *stride + 1;
  return Dim::of(static_cast<double>(places));
}

Dim after_transposed_window(Dim input, Size kernel, Size stride, Size padding, Size dilation,
                            Size extra) {
  if (!input.constant() || !kernel || !stride || !padding || !dilation || !extra) return {};
  return Dim::of(static_cast<double>((*input.constant() - 1) * *stride - 2 * *padding +
                                     *dilation * (*kernel - 1) + *extra + 1));
}

/// The input with its last axes unknown.
Shape without_spatial_sizes(const Sizing& call, int count) {
  Shape result = call.input().shape();
  std::fill_n(result.from_end.begin(), count, Dim());
  return result;
}

}  // namespace

Shape linear(const Sizing& call) {
  const bool has_matrix = !call.is_module() && call.inputs.size() > 1 && call.inputs[1].rank == 2;
  // `Bilinear` takes two inputs.
  if (call.is_module() ? call.operands.size() != 2 : !has_matrix) return {};
  const Dim in =
      has_matrix ? call.inputs[1].size(1) : size_given(call, {.option = "in_features", .item = 0});
  const Dim out =
      has_matrix ? call.inputs[1].size(0) : size_given(call, {.option = "out_features", .item = 1});
  if (call.input().size(-1).differs_from(in))
    call.note(Misfit::Kind::kLayerInput, call.input(), {Storage{}, Shape{.from_end = {in}}});
  Shape result = call.input().shape();
  result.from_end[0] = out;
  return result.rank != 0 ? result : Shape{};
}

Shape convolution(const Sizing& call) {
  const int spatial = call.spatial_rank();
  const bool is_transposed = call.operation.op->shape == torch::ShapeRule::kTransposedConvolution;
  if (spatial == 0 || (!call.is_module() && (is_transposed || call.inputs.size() < 2)))
    return {.rank = call.input().rank};
  const Shape filters = call.is_module() ? Shape{} : call.inputs[1].shape();
  Dim in = size_given(call, {.option = "in_channels", .item = 0});
  if (!call.is_module()) in = call.integer({6, "groups"}, 1) == 1 ? filters.size(1) : Dim();

  const Tensor& input = call.input();
  const bool has_wrong_rank =
      input.rank >= 0 && input.rank != spatial + 1 && input.rank != spatial + 2;
  if (has_wrong_rank || input.from_end[spatial].differs_from(in)) {
    Shape wanted{.rank = static_cast<int8_t>(spatial + 2)};
    wanted.from_end[spatial] = in;
    return call.reject(Misfit::Kind::kLayerInput, wanted);
  }
  Shape result = input.shape();
  result.from_end[spatial] =
      call.is_module() ? size_given(call, {.option = "out_channels", .item = 1}) : filters.size(0);
  for (int i = 0; i < spatial; ++i) {
    const Size kernel = call.is_module() ? along(call, {.option = "kernel_size", .item = 2}, i)
                                         : filters.from_end[i].constant();
    const Size stride = along(call, {3, "stride"}, i, 1);
    const Size padding = along(call, {4, "padding"}, i, 0);
    const Size dilation = along(call, {5, "dilation"}, i, 1);
    // A transposed module may be told its output's size, as a second operand before its weights.
    const Size extra =
        call.operands.size() == 2 ? along(call, {.option = "output_padding"}, i, 0) : Size();
    result.from_end[i] =
        is_transposed
            ? after_transposed_window(input.from_end[i], kernel, stride, padding, dilation, extra)
            : after_window(input.from_end[i], kernel, stride, padding, dilation);
  }
  return result;
}

Shape pool(const Sizing& call) {
  if (call.spatial_rank() == 0) return {.rank = call.input().rank};
  const bool dilates = call.operation.op->shape == torch::ShapeRule::kMaxPool;
  Shape result = without_spatial_sizes(call, call.spatial_rank());
  if (call.integer({dilates ? 5U : 4U, "ceil_mode"}, 0) != 0) return result;
  for (int i = 0; i < std::min<int>(call.spatial_rank(), kMostDims); ++i) {
    const Size kernel = along(call, {1, "kernel_size", 0}, i);
    result.from_end[i] = after_window(
        call.input().from_end[i], kernel, along(call, {2, "stride"}, i, kernel),
        along(call, {3, "padding"}, i, 0), dilates ? along(call, {4, "dilation"}, i, 1) : 1);
  }
  return result;
}

Shape adaptive_pool(const Sizing& call) {
  if (call.spatial_rank() == 0 ||
      (call.input().rank >= 0 && call.input().rank <= call.spatial_rank()))
    return {};
  Shape result = call.input().shape();
  for (int i = 0; i < call.spatial_rank(); ++i) {
    result.from_end[i] =
        Dim::of(static_cast<double>(along(call, {1, "output_size", 0}, i).value_or(-1)));
  }
  return result;
}

Shape resized(const Sizing& call) {
  return call.input().rank > 2 ? without_spatial_sizes(call, call.input().rank - 2) : Shape{};
}

Shape batch_norm(const Sizing& call) {
  const Dim channels = size_given(call, {.option = "num_features", .item = 0});
  if (!call.operation.has_weights || !call.is_module() ||
      !call.input().size(1).differs_from(channels))
    return call.input().shape();
  Shape wanted{.rank = call.input().rank};
  wanted.from_end[wanted.rank - 2] = channels;
  return call.reject(Misfit::Kind::kLayerInput, wanted);
}

Shape recurrent(const Sizing& call) {
  if (!call.is_module()) return {};
  const Dim in = size_given(call, {.option = "input_size", .item = 0});
  if (call.input().size(-1).differs_from(in))
    call.note(Misfit::Kind::kLayerInput, call.input(), {Storage{}, Shape{.from_end = {in}}});
  const Size projected = call.integer({.option = "proj_size"}, 0);
  const Size width =
      projected == 0 ? call.integer({.option = "hidden_size", .item = 1}) : projected;
  const Size is_two_way = call.integer({.option = "bidirectional"}, 0);
  Shape result = call.input().shape();
  result.from_end[0] = width && is_two_way
                           ? Dim::of(static_cast<double>(*width * (*is_two_way != 0 ? 2 : 1)))
                           : Dim();
  return result.rank != 0 ? result : Shape{};
}

Shape embedding(const Sizing& call) {
  if (!call.is_module()) return {};
  const Dim width = size_given(call, {.option = "embedding_dim", .item = 1});
  std::optional<Dims> dims = call.input().dims();
  if (!dims) return {.from_end = {width}};
  dims->push_back(width);
  return Shape::of(*dims);
}

}  // namespace trainlint::analysis::shapes
