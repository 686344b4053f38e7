#include "analyzer/analysis/models/tensor_queries.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/shapes/sizing.h"

namespace trainlint::analysis {
namespace {

Tensor self_of(Context& context, const Call& call) {
  return current(context, *call.self.value.as<Tensor>());
}

/// An undefined tensor has other sizes.
Shape shape_in(Context& context, const Value& value) {
  return value.may_be_null ? Shape{} : current(context, value.or_default<Tensor>()).shape();
}

Modelled device(Context& context, const Call& call) {
  return Options{.device = self_of(context, call).device};
}
Modelled dtype(Context& context, const Call& call) {
  return Options{.dtype = self_of(context, call).dtype};
}
Modelled layout(Context& context, const Call& call) {
  return Options{.layout = self_of(context, call).layout};
}
Modelled options(Context& context, const Call& call) { return options_of(self_of(context, call)); }
Modelled is_defined(Context& /*context*/, const Call& call) { return presence_of(call.self); }

template <bool asks_for_cpu>
Modelled is_on(Context& context, const Call& call) {
  return Value::number((self_of(context, call).device == Device::kCpu) == asks_for_cpu ? 1 : 0);
}

Modelled size(Context& context, const Call& call) {
  const std::optional<double> axis = call.argument(0).constant();
  const bool is_axis = axis && std::abs(*axis) <= kMostDims;
  return number_of(is_axis ? shape_in(context, call.self.value).size(static_cast<int64_t>(*axis))
                           : Dim());
}

Modelled rank(Context& context, const Call& call) {
  return Scalar{.constant = Dim::of(shape_in(context, call.self.value).rank).constant()};
}

Value list_of_sizes(Context& context, const Value& tensor) {
  const std::optional<Dims> dims = shape_in(context, tensor).dims();
  if (!dims) return {};
  const auto number = [](Dim dim) { return Value(number_of(dim)); };
  Value list =
      context.heap.make(ContainerKind::kSequence, llvm::to_vector(llvm::map_range(*dims, number)));
  context.heap.first(list)->library_class = kSizesClass;
  return list;
}

Modelled sizes(Context& context, const Call& call) {
  return list_of_sizes(context, call.self.value);
}

Modelled is_same_size(Context& context, const Call& call) {
  const std::optional<bool> same = are_same_sizes(context, list_of_sizes(context, call.self.value),
                                                  list_of_sizes(context, call.argument(0)));
  return same ? Value::number(*same ? 1 : 0) : Scalar{};
}

Modelled element_count(Context& context, const Call& call) {
  if (call.self.value.may_be_null) return presence_of(call.self);
  return Scalar{.constant = self_of(context, call).element_count(), .form = Form::kSize};
}

Modelled requires_grad(Context& context, const Call& call) {
  const Tensor tensor = self_of(context, call);
  return tensor.needs_grad && tensor.role == TensorRole::kData ? Value::number(1) : Scalar{};
}

Modelled is_contiguous(Context& context, const Call& call) {
  return call.arguments.empty() && is_scattered(self_of(context, call)) ? Value::number(0)
                                                                        : Scalar{};
}

}  // namespace

Modelled query_tensor(Context& context, const Call& call) {
  static const Models methods = {
      {device, "device"},
      {dtype, "dtype scalar_type"},
      {layout, "suggest_memory_format"},
      {options, "options type"},
      {is_defined, "defined has_value"},
      {is_on<true>, "is_cpu"},
      {is_on<false>, "is_cuda"},
      {size, "size"},
      {sizes, "sizes"},
      {rank, "dim ndimension"},
      {is_same_size, "is_same_size"},
      {element_count, "numel"},
      {is_contiguous, "is_contiguous"},
      {requires_grad, "requires_grad"},
      {yield_number,
       "stride nbytes element_size itemsize get_device storage_offset use_count "
       "is_pinned "
       "is_sparse is_leaf is_floating_point is_complex is_same is_mps is_meta is_inference "
       "is_quantized"},
      {yield_unknown,
       "strides grad_fn name toString layout storage register_hook retain_grad "
       "unsafeGetTensorImpl record_stream key toInt toDouble toBool"},
  };
  return apply_model(methods, context, call);
}

std::optional<bool> are_same_sizes(Context& context, const Value& one, const Value& other) {
  const Object* left = context.heap.first(one);
  const Object* right = context.heap.first(other);
  if (left == nullptr || right == nullptr || !left->has_exact_items || !right->has_exact_items ||
      one.objects().size() + other.objects().size() > 2 ||
      (left->library_class != kSizesClass && right->library_class != kSizesClass)) {
    return std::nullopt;
  }
  if (left->items.size() != right->items.size()) return false;
  std::optional<bool> same = true;
  for (const auto& [a, b] : llvm::zip(left->items, right->items)) {
    const Dim first = dim_of(context.store.read(a.cell).or_default<Scalar>());
    const Dim second = dim_of(context.store.read(b.cell).or_default<Scalar>());
    if (first.differs_from(second)) return false;
    if (!first.constant() || !second.constant()) same.reset();
  }
  return same;
}

}  // namespace trainlint::analysis
