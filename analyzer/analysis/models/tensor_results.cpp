#include "analyzer/analysis/models/tensor_results.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/tensors.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::is_one_of;
using torch::LayerKind;
using torch::Work;
using torch::Yields;

/// Takes the rank and last size from a list of sizes such as `{n, 3}`.
void read_shape(Context& context, const Operand& sizes, Tensor& tensor) {
  const Object* list = context.heap.first(sizes.value);
  if (list == nullptr || !list->has_exact_items || list->kind != ObjectKind::kSequence) return;
  tensor.rank = static_cast<int8_t>(list->items.size());
  if (list->items.empty()) return;
  const double last = context.store.read(list->items.back().cell).constant().value_or(0);
  tensor.last_size = static_cast<uint32_t>(std::clamp(last, 0.0, 1e9));
}

void describe_new_tensor(Context& context, llvm::ArrayRef<Operand> operands, Operation& operation) {
  const std::string_view name = operation.name;
  Tensor& result = operation.result;
  const bool is_like = operation.op->work == Work::kLike;
  if (is_like) {
    result = {.device = operation.input.device,
              .dtype = operation.input.dtype,
              .layout = operation.input.layout,
              .rank = name.starts_with("new_") ? Tensor::kUnknownRank : operation.input.rank};
  } else {
    const bool counts = is_one_of(name, "arange randperm tril_indices triu_indices");
    result = {.device = Device::kCpu,
              .dtype = context.recorder.run().default_dtype,
              .layout = Layout::kContiguous};
    if (counts || name == "tensor") result.dtype = counts ? Dtype::kInteger : Dtype::kUnknown;
    if (is_one_of(name, "arange randperm linspace logspace")) result.rank = 1;
    if (name == "eye" && !operands.empty()) {
      result.rank = 2;
      result.last_size = static_cast<uint32_t>(std::abs(operands[0].value.constant().value_or(0)));
    }
    if (name == "scalar_tensor" || (name == "tensor" && operands[0].value.is<Scalar>())) {
      result.rank = 0;
    }
  }
  const auto* sizes =
      llvm::find_if(operands, [](const Operand& o) { return o.value.is<Objects>(); });
  if (sizes != operands.end() && name != "tensor") read_shape(context, *sizes, result);
  if (sizes != operands.end() && !is_like && name != "tensor" && result.rank > 0) {
    result.is_empty = llvm::is_contained(constants_in(context, sizes->value), 0);
  }
  const Options options = options_in(operands);
  result.device = options.device.value_or(result.device);
  result.dtype = options.dtype.value_or(result.dtype);
  result.layout = options.layout.value_or(result.layout);
  result.needs_grad = options.requires_grad.value_or(false);
  if (result.needs_grad) result.role = TensorRole::kParameter;
  result.pinning = options.pinned.value_or(false) ? Pinning::kPinned : Pinning::kPageable;
  if (options.device) context.recorder.note_placement(*options.device);
  if (name == "tensor" && result.device == Device::kGpu) {
    operation.kind = OpKind::kUpload;
    operation.wait = Wait::kUpload;
  }
}

void describe_view(Context& context, llvm::ArrayRef<Operand> operands, Operation& operation) {
  const std::string_view name = operation.name;
  const Tensor& input = operation.input;
  Tensor& result = operation.result;
  const Layout layout = result.layout;
  result = input;
  result.layout = layout;
  if (is_one_of(name, "detach detach_ data variable_data tensor_data")) {
    result.needs_grad = false;
  } else if (!is_one_of(name, "contiguous alias identity")) {
    result.rank =
        is_one_of(name, "t transpose permute slice narrow") ? input.rank : Tensor::kUnknownRank;
    result.last_size = 0;
  }
  if (operands.size() < 2) return;
  operation.adds_batch = name == "unsqueeze" && operands[1].value.constant() == 0;
  const bool takes_rows =
      is_one_of(name, "slice narrow") && input.rank > 1 && operands[1].value.constant() == 0;
  if (operation.adds_batch || takes_rows) result.last_size = input.last_size;
  if (is_one_of(name, "view reshape expand")) read_shape(context, operands[1], result);
  if (name == "permute") {
    const std::vector<double> order = constants_in(context, operands[1].value);
    if (order == std::vector<double>{0, 3, 1, 2} || order == std::vector<double>{0, 4, 1, 2, 3}) {
      result.layout = Layout::kChannelsLast;
    }
  }
}

Dtype dtype_under_policy(const Operation& operation, const Modes& modes) {
  const Dtype plain = operation.result.dtype;
  if (!modes.autocast || operation.result.device == Device::kCpu || plain == Dtype::kDouble) {
    return plain;
  }
  if (operation.op->policy == torch::CastPolicy::kLower ||
      operation.layer() == LayerKind::kScript) {
    return modes.autocast_dtype;
  }
  return operation.op->policy == torch::CastPolicy::kFp32 && !is_whole(plain) ? Dtype::kFloat
                                                                              : plain;
}

void describe_computation(Context& context, llvm::ArrayRef<Operand> operands,
                          Operation& operation) {
  const torch::Operator& op = *operation.op;
  Tensor& result = operation.result;
  const bool keeps_input_dtype =
      operation.is_in_place || is_norm_or_dropout(op.layer) ||
      is_one_of(operation.name, "gather index_select masked_select masked_fill take");
  if (keeps_input_dtype) result.dtype = operation.input.dtype;
  if (op.layer == LayerKind::kEmbedding && operation.has_weights)
    result.dtype = operation.weights.dtype;
  if (!operation.is_in_place)
    result.dtype = dtype_under_policy(operation, context.recorder.modes());
  if (op.yields == Yields::kFloating && is_whole(result.dtype)) result.dtype = Dtype::kFloat;
  if (op.yields == Yields::kMask) result.dtype = Dtype::kBool;
  const bool finds_indices = operation.name == "where" && operands.size() == 1;
  if (op.yields == Yields::kIndices || finds_indices) result.dtype = Dtype::kInteger;
  if (op.work == Work::kReduction && result.dtype == Dtype::kBool && op.yields != Yields::kMask) {
    result.dtype = Dtype::kInteger;
  }
  if (op.work == Work::kReduction) result.dtype = options_in(operands).dtype.value_or(result.dtype);
  if (is_whole(result.dtype)) result.needs_grad = false;
  if (op.work == Work::kLayer) result.is_activation = result.is_activation || operation.has_weights;
  if (is_one_of(operation.name, "isfinite isnan isinf")) result.is_finite_test = true;

  // Only the operators of arithmetic are known to keep a shape.
  const bool keeps_shape = is_one_of(operation.name, "add sub mul div neg clone abs exp sqrt relu");
  if (!keeps_shape && !operation.is_in_place) {
    const bool reduces_all = op.work == Work::kReduction && operands.size() == 1;
    result.rank = reduces_all ? int8_t{0} : Tensor::kUnknownRank;
    result.last_size = operation.out_size;
    if (op.work != Work::kElementwise || is_one_of(operation.name, "cat stack"))
      result.element_of = 0;
  }
}

}  // namespace

void describe_result(Context& context, llvm::ArrayRef<Operand> operands, Operation& operation) {
  const Work work = operation.op->work;
  if (work == Work::kFactory || work == Work::kLike) {
    describe_new_tensor(context, operands, operation);
  } else if (work == Work::kView) {
    describe_view(context, operands, operation);
  } else {
    describe_computation(context, operands, operation);
  }
}

}  // namespace trainlint::analysis
