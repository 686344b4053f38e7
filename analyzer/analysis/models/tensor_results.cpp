#include "analyzer/analysis/models/tensor_results.h"

#include "analyzer/analysis/models/raw_memory.h"
#include "analyzer/analysis/models/tensor_strides.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/shapes/shapes.h"

namespace trainlint::analysis {
namespace {

using torch::LayerKind;
using torch::Work;
using torch::Yields;

void describe_new_tensor(Context& context, llvm::ArrayRef<Operand> operands, Operation& operation) {
  Tensor& result = operation.result;
  if (operation.does(Work::kLike)) {
    result = {{operation.input.device, operation.input.dtype, operation.input.layout}};
  } else {
    result = {{Device::kCpu, context.recorder.run().default_dtype, Layout::kContiguous}};
    if (operation.has(torch::kCounts)) result.dtype = Dtype::kInteger;
    if (operation.has(torch::kFromValues)) result.dtype = Dtype::kUnknown;
  }
  const Options options = options_in(operands);
  result.device = options.device.value_or(result.device);
  result.dtype = options.dtype.value_or(result.dtype);
  result.layout = options.layout.value_or(result.layout);
  result.needs_grad = options.requires_grad.value_or(false);
  if (result.needs_grad) result.role = TensorRole::kParameter;
  result.pinning = options.pinned.value_or(false) ? Pinning::kPinned : Pinning::kPageable;
  if (options.device) context.recorder.note_placement(*options.device);
  // One number is passed to a kernel that fills the tensor.
  if (operation.has(torch::kFromValues) && result.device == Device::kGpu &&
      !operands[0].value.is<Scalar>()) {
    operation.input = {{.device = Device::kCpu, .pinning = Pinning::kPageable}};
    operation.kind = OpKind::kUpload;
    operation.wait = Wait::kUpload;
  }
}

/// A buffer in NHWC order that is permuted to NCHW is channels-last:
///     auto image = torch::from_blob(pixels, {n, h, w, c});
///     model->forward(image.permute({0, 3, 1, 2}));
bool permutes_to_channels_last(Context& context, llvm::ArrayRef<Operand> operands) {
  if (operands.size() < 2) return false;
  const std::vector<double> order = constants_in(context, operands[1].value);
  return order == std::vector<double>{0, 3, 1, 2} || order == std::vector<double>{0, 4, 1, 2, 3};
}

void describe_view(Context& context, llvm::ArrayRef<Operand> operands, Operation& operation) {
  Tensor& result = operation.result;
  const Layout layout = result.layout;
  result = operation.input;
  result.layout = layout;
  if (operation.has(torch::kDetaches)) result.needs_grad = false;
  if (operation.has(torch::kPermutes) && permutes_to_channels_last(context, operands)) {
    result.layout = Layout::kChannelsLast;
  }
}

Dtype dtype_under_policy(const Operation& operation, const Modes& modes) {
  const Dtype plain = operation.result.dtype;
  if (!modes.autocast || operation.result.device == Device::kCpu || plain == Dtype::kDouble) {
    return plain;
  }
  // A transformer's layers end in a layer norm; only attention itself also returns its weights.
  if (operation.layer() == LayerKind::kAttention && operation.computation().built_layer != 0 &&
      operation.op->yields != Yields::kTuple)
    return Dtype::kFloat;
  if (operation.policy() == torch::CastPolicy::kLower || operation.layer() == LayerKind::kScript) {
    return modes.autocast_dtype;
  }
  return operation.policy() == torch::CastPolicy::kFp32 && !is_whole(plain) ? Dtype::kFloat : plain;
}

void describe_computation(Context& context, llvm::ArrayRef<Operand> operands,
                          Operation& operation) {
  const torch::Operator& op = *operation.op;
  Tensor& result = operation.result;
  const bool keeps_input_dtype =
      operation.is_in_place || is_norm_or_dropout(op.layer) || op.has(torch::kKeepsDtype);
  if (keeps_input_dtype) result.dtype = operation.input.dtype;
  if (op.layer == LayerKind::kEmbedding && operation.has_weights)
    result.dtype = operation.weights.dtype;
  if (!operation.is_in_place)
    result.dtype = dtype_under_policy(operation, context.recorder.modes());
  if (op.yields == Yields::kFloating && is_whole(result.dtype)) result.dtype = Dtype::kFloat;
  if (op.yields == Yields::kMask) result.dtype = Dtype::kBool;
  const bool finds_indices = op.yields == Yields::kIndicesIfAlone && operands.size() == 1;
  if (op.yields == Yields::kIndices || finds_indices) result.dtype = Dtype::kInteger;
  if (op.work == Work::kReduction && result.dtype == Dtype::kBool && op.yields != Yields::kMask) {
    result.dtype = Dtype::kInteger;
  }
  if (op.work == Work::kReduction) result.dtype = options_in(operands).dtype.value_or(result.dtype);
  if (is_whole(result.dtype)) result.needs_grad = false;
  if (op.work == Work::kLayer) result.is_activation = result.is_activation || operation.has_weights;
  if (op.has(torch::kTestsFinite)) result.is_finite_test = true;

  if (!operation.is_in_place && (op.work != Work::kElementwise || op.has(torch::kJoins))) {
    result.element_of = 0;
  }
}

}  // namespace

void describe_result(const Sizing& call, Operation& operation) {
  Context& context = call.context;
  const Work work = operation.op->work;
  const Shape shape = shape_of(call);
  if (work == Work::kFactory || work == Work::kLike) {
    describe_new_tensor(context, call.operands, operation);
  } else if (work == Work::kView) {
    describe_view(context, call.operands, operation);
  } else {
    describe_computation(context, call.operands, operation);
  }
  Tensor& result = operation.result;
  result.set_shape(shape);
  result.set_memory(memory_of(call));
  if (operation.kind == OpKind::kUpload) operation.input.set_shape(shape);
  if (operation.op->shape == torch::ShapeRule::kOverBuffer)
    result.loan = lend_buffer(context, call.operands, result);
  if (operation.has(torch::kSelectsRow) && has_channels_last_order(result))
    result.layout = Layout::kChannelsLast;
}

}  // namespace trainlint::analysis
