#include "analyzer/analysis/models/tensors.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::is_one_of;
using torch::LayerKind;
using torch::Work;
using torch::Yields;

Device device_of(llvm::ArrayRef<Tensor> inputs) {
  const auto any_on = [&](Device device) {
    return llvm::any_of(inputs, [&](const Tensor& input) { return input.device == device; });
  };
  if (any_on(Device::kGpu)) return Device::kGpu;
  // Operands share a device, except that a 0-dim tensor may stay on the host.
  const bool host_operand = llvm::any_of(
      inputs, [](const Tensor& input) { return input.device == Device::kCpu && input.rank != 0; });
  return host_operand || !any_on(Device::kUnknown) ? Device::kCpu : Device::kUnknown;
}

/// Takes the rank and last size from a list of sizes such as `{n, 3}`.
void read_shape(Context& context, const Operand& sizes, Tensor& tensor) {
  const Object* list = context.heap.first(sizes.value);
  if (list == nullptr || !list->has_exact_items || list->kind != ObjectKind::kSequence) return;
  tensor.rank = static_cast<int8_t>(list->items.size());
  if (list->items.empty()) return;
  const double last = context.store.read(list->items.back().cell).constant().value_or(0);
  tensor.last_size = static_cast<uint32_t>(std::clamp(last, 0.0, 1e9));
}

std::vector<double> constants_in(Context& context, const Value& list) {
  std::vector<double> constants;
  for (const CellId cell : context.heap.elements(list)) {
    constants.push_back(context.store.read(cell).constant().value_or(-1));
  }
  return constants;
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
    result = {.device = Device::kCpu, .dtype = Dtype::kFloat, .layout = Layout::kContiguous};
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
    result.owner = input.owner;
  }
  if (operands.size() < 2) return;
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
  const bool is_whole = plain == Dtype::kBool || plain == Dtype::kInteger;
  return operation.op->policy == torch::CastPolicy::kFp32 && !is_whole ? Dtype::kFloat : plain;
}

void describe_computation(Context& context, llvm::ArrayRef<Operand> operands,
                          Operation& operation) {
  const torch::Operator& op = *operation.op;
  Tensor& result = operation.result;
  const bool keeps_input_dtype =
      operation.is_in_place ||
      (op.layer >= LayerKind::kBatchNorm && op.layer <= LayerKind::kDropout) ||
      is_one_of(operation.name, "gather index_select masked_select masked_fill take");
  if (keeps_input_dtype) result.dtype = operation.input.dtype;
  if (op.layer == LayerKind::kEmbedding && operation.has_weights)
    result.dtype = operation.weights.dtype;
  if (!operation.is_in_place)
    result.dtype = dtype_under_policy(operation, context.recorder.modes());
  const bool is_whole = result.dtype == Dtype::kBool || result.dtype == Dtype::kInteger;
  if (op.yields == Yields::kFloating && is_whole) result.dtype = Dtype::kFloat;
  if (op.yields == Yields::kMask) result.dtype = Dtype::kBool;
  if (op.yields == Yields::kIndices) result.dtype = Dtype::kInteger;
  if (op.work == Work::kReduction && result.dtype == Dtype::kBool && op.yields != Yields::kMask) {
    result.dtype = Dtype::kInteger;
  }
  if (op.work == Work::kReduction) result.dtype = options_in(operands).dtype.value_or(result.dtype);
  if (result.dtype == Dtype::kBool || result.dtype == Dtype::kInteger) result.needs_grad = false;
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

Wait wait_of(const Operation& operation, llvm::ArrayRef<Operand> operands) {
  const auto is_given = [&](size_t i) {
    return i < operands.size() && operands[i].value.constant().value_or(1) > 0;
  };
  bool waits = false;
  switch (operation.op->waits) {
    case torch::Waits::kNever:
      break;
    case torch::Waits::kAlways:
      waits = true;
      break;
    case torch::Waits::kWithOneArgument:
      waits = operands.size() == 1 || (operation.name == "one_hot" && !is_given(1));
      break;
    case torch::Waits::kWithoutThirdArgument:
      waits = operands.size() < 3;
      break;
    case torch::Waits::kWithTensorSecond:
      waits = operands.size() > 1 && operands.size() < 4 && operands[1].value.is<Tensor>();
      break;
  }
  if (!waits) return Wait::kNone;
  if (operation.op->yields == Yields::kHostValue) return Wait::kValue;
  const bool sized_by_data =
      operation.name.find("unique") != std::string_view::npos ||
      is_one_of(operation.name,
                "nonzero nonzero_numpy argwhere where masked_select bincount one_hot "
                "repeat_interleave to_sparse");
  return sized_by_data ? Wait::kShape : Wait::kCheck;
}

Value package(Context& context, const torch::Operator& op, std::string_view name,
              llvm::ArrayRef<Operand> operands, const ir::Type* type, const Tensor& result) {
  const ir::TypeKind kind = type != nullptr ? type->kind : ir::TypeKind::kUnknown;
  if (op.yields == Yields::kHostValue) return Scalar{.read_by = result.origin};
  if (kind == ir::TypeKind::kTensor) return result;
  const bool with_indices =
      op.yields == Yields::kValuesAndIndices &&
      (name == "sort" || (operands.size() > 1 && !operands[1].value.is<Tensor>()));
  if (with_indices || op.yields == Yields::kTuple || kind == ir::TypeKind::kTuple) {
    Tensor second = result;
    if (with_indices)
      second = {.device = result.device, .dtype = Dtype::kInteger, .origin = result.origin};
    return context.heap.make(ObjectKind::kTuple, {result, second});
  }
  const bool is_sequence = op.yields == Yields::kSequence || kind == ir::TypeKind::kSequence ||
                           (name == "where" && operands.size() == 1);
  return is_sequence ? context.heap.make_sequence_of(result) : result;
}

bool is_constant(Context& context, const Operand& operand) {
  if (operand.value.is<Options>() || operand.value.constant()) return true;
  if (const auto* tensor = operand.value.as<Tensor>())
    return tensor->origin != 0 && !tensor->is_carried && tensor->role == TensorRole::kData &&
           !tensor->needs_grad;
  const Place items = context.heap.elements(operand.value);
  return !items.empty() && llvm::all_of(items, [&](CellId cell) {
    return context.store.read(cell).constant().has_value();
  });
}

bool replicates_batch(Context& context, const Operation& operation, const Value& sizes) {
  const std::vector<double> given = constants_in(context, sizes);
  if (given.size() != 3 || given[0] == 1) return false;
  if (operation.name == "repeat") return given[1] == 1 && given[2] == 1;
  const std::string_view source = context.recorder.run().operations[operation.input.origin].name;
  return operation.input.rank == 2 || source == "unsqueeze" ||
         operation.input.role == TensorRole::kParameter;
}

bool is_loss_scaling(const Operation& operation, llvm::ArrayRef<Operand> operands) {
  static constexpr double kSmallestScale = 16;
  if (!is_one_of(operation.name, "mul mul_")) {
    return operation.input.is_scaled && is_one_of(operation.name, "div div_ clone");
  }
  return operation.input.is_scaled || llvm::any_of(operands, [](const Operand& factor) {
           const auto* tensor = factor.value.as<Tensor>();
           return tensor != nullptr
                      ? !tensor->needs_grad
                      : factor.value.constant().value_or(kSmallestScale) >= kSmallestScale;
         });
}

/// What the arguments say beyond their tensors' properties.
void describe_arguments(Context& context, llvm::ArrayRef<Operand> operands, Operation& operation) {
  operation.is_repeatable =
      !operation.op->is_random &&
      llvm::all_of(operands, [&](const Operand& o) { return is_constant(context, o); });
  operation.has_generator = llvm::any_of(operands, [](const Operand& operand) {
    return operand.type != nullptr && operand.type->name == "at::Generator";
  });
  if (is_one_of(operation.name, "repeat expand") && operands.size() > 1) {
    operation.replicates_batch = replicates_batch(context, operation, operands[1].value);
  }
  if (operation.op->work == Work::kElementwise)
    operation.result.is_scaled = is_loss_scaling(operation, operands);
}

Launch launch_of(const Operation& operation) {
  if (operation.op->work == Work::kView || operation.name.find("empty") != std::string_view::npos ||
      operation.name == "from_blob") {
    return Launch::kNone;
  }
  const LayerKind layer = operation.layer();
  return uses_tensor_cores(layer) || layer == LayerKind::kScript ? Launch::kHeavy : Launch::kLight;
}

}  // namespace

Tensor current(Context& context, Tensor tensor) {
  if (tensor.owner == 0) return tensor;
  const Tensor& weights = *context.store.read(context.heap[tensor.owner].weights).as<Tensor>();
  if (weights.device != Device::kCpu) tensor.device = weights.device;
  if (weights.dtype != Dtype::kFloat && tensor.dtype == Dtype::kFloat) tensor.dtype = weights.dtype;
  if (weights.layout != Layout::kContiguous) tensor.layout = weights.layout;
  tensor.needs_grad = tensor.needs_grad && weights.needs_grad;
  tensor.is_unread = tensor.is_unread || weights.is_unread;
  return tensor;
}

llvm::SmallVector<Tensor, 4> tensors_in(Context& context, llvm::ArrayRef<Operand> operands) {
  llvm::SmallVector<Tensor, 4> tensors;
  for (const Operand& operand : operands) context.heap.collect_tensors(operand.value, tensors);
  for (Tensor& tensor : tensors) tensor = current(context, tensor);
  return tensors;
}

Operation operation_on(Context& context, std::string_view name, llvm::ArrayRef<Tensor> inputs) {
  Operation operation{.name = name};
  if (inputs.empty()) return operation;
  operation.input = inputs.front();
  Tensor& result = operation.result;
  result = {
      .device = device_of(inputs), .dtype = inputs.front().dtype, .layout = inputs.front().layout};
  bool has_sized_operand = false;
  for (const Tensor& input : inputs) {
    // A 0-dim operand decides neither the shape nor the precision.
    if (input.rank != 0 && !std::exchange(has_sized_operand, true)) {
      result.dtype = input.dtype;
      result.rank = input.rank;
      result.last_size = input.last_size;
    } else if (input.rank != 0) {
      result.dtype = torch::promote(result.dtype, input.dtype);
      if (input.rank != result.rank) result.rank = Tensor::kUnknownRank;
      if (input.last_size != result.last_size) result.last_size = 0;
    }
    if (input.layout == Layout::kChannelsLast) result.layout = input.layout;
    result.needs_grad = result.needs_grad || input.needs_grad;
    result.is_activation = result.is_activation || input.is_activation;
    result.from_gradient = result.from_gradient || input.from_gradient;
    result.is_finite_test = result.is_finite_test || input.is_finite_test;
    result.is_unread = result.is_unread || input.is_unread;
    result.element_of = std::max(result.element_of, input.element_of);
    if (input.origin != 0) operation.operands.push_back(input.origin);
    if (input.role == TensorRole::kParameter && !std::exchange(operation.has_weights, true)) {
      operation.weights = input;
    }
  }
  if (!has_sized_operand) result.rank = 0;
  if (result.device == Device::kCpu) result.pinning = Pinning::kPageable;
  result.needs_grad = result.needs_grad && context.recorder.modes().grad;
  return operation;
}

Tensor finish(Context& context, Operation operation, Launch launch) {
  Tensor result = operation.result;
  result.origin = context.recorder.record(std::move(operation), launch);
  return result;
}

Value apply_operator(Context& context, std::string_view name, llvm::ArrayRef<Operand> operands,
                     const ir::Type* result, llvm::function_ref<void(Operation&)> prepare) {
  static constexpr torch::Operator kUnlisted;
  const torch::Operator* op = torch::find_operator(name);
  const llvm::SmallVector<Tensor, 4> inputs = tensors_in(context, operands);
  Operation operation = operation_on(context, name, inputs);
  operation.op = op != nullptr ? op : &kUnlisted;
  operation.is_in_place =
      name.ends_with('_') && !operands.empty() && operands[0].value.is<Tensor>();
  if (!operation.op->keeps_layout) operation.result.layout = Layout::kContiguous;
  if (operation.layer() == LayerKind::kProduct || operation.layer() == LayerKind::kLinear) {
    const bool adds_bias = name.find("add") != std::string_view::npos && inputs.size() > 1;
    operation.in_size = inputs.empty() ? 0 : inputs[adds_bias ? 1 : 0].last_size;
  }
  if (prepare) prepare(operation);
  if (operands.empty()) return Tensor{};
  op = operation.op;
  if (op->work == Work::kFactory || op->work == Work::kLike) {
    describe_new_tensor(context, operands, operation);
  } else if (op->work == Work::kView) {
    describe_view(context, operands, operation);
  } else {
    describe_computation(context, operands, operation);
  }
  describe_arguments(context, operands, operation);
  if (is_one_of(name, "zero_ fill_")) note_write(context, operation.input);
  if (operation.wait == Wait::kNone) operation.wait = wait_of(operation, operands);
  if (operation.is_in_place) {
    const Tensor& target = operation.input;
    operation.result.role = target.role;
    operation.result.owner = target.owner;
    operation.result.pinning = target.pinning;
    if (target.device != Device::kUnknown) operation.result.device = target.device;
    if (target.role == TensorRole::kParameter) operation.result.needs_grad = target.needs_grad;
    if (target.role == TensorRole::kParameter && operation.result.from_gradient) {
      operation.kind = OpKind::kUpdate;
    }
  }
  const bool is_in_place = operation.is_in_place;
  const Launch launch = launch_of(operation);
  const Tensor computed = finish(context, std::move(operation), launch);
  if (is_in_place && operands[0].place.size() == 1)
    context.store.write(operands[0].place[0], computed);
  Value packaged = package(context, *op, name, operands, result, computed);
  // A tensor of no elements is a common way to say "none".
  if (op->work == Work::kFactory &&
      constants_in(context, operands[0].value) == std::vector<double>{0}) {
    packaged.may_be_null = true;
  }
  return packaged;
}

Value apply_tensor_operator(Context& context, std::string_view op,
                            llvm::ArrayRef<Operand> operands) {
  const auto* name = llvm::StringSwitch<const char*>(op)
                         .Case("+", "add")
                         .Case("-", operands.size() == 1 ? "neg" : "sub")
                         .Case("*", "mul")
                         .Case("/", "div")
                         .Case("+=", "add_")
                         .Case("-=", "sub_")
                         .Case("*=", "mul_")
                         .Case("/=", "div_")
                         .Cases({"==", "!=", "<", "<=", ">", ">="}, "eq")
                         .Cases({"&=", "|=", "^="}, "bitwise_and_")
                         .Default("bitwise_and");
  Value result = apply_operator(context, name, operands);
  // Whole numbers times a fraction are no longer a mask or an index.
  auto* tensor = result.as<Tensor>();
  const bool has_number =
      llvm::any_of(operands, [](const Operand& o) { return o.value.is<Scalar>(); });
  if (tensor != nullptr && tensor->dtype == Dtype::kBool && has_number && is_one_of(op, "+ - *")) {
    tensor->dtype = Dtype::kInteger;
  }
  return result;
}

void note_write(Context& context, const Tensor& tensor) {
  if (tensor.role == TensorRole::kGradient) context.recorder.note(OpKind::kZeroGrad);
}

void note_kept(Context& context, const Tensor& tensor, llvm::function_ref<bool(ScopeId)> outlives) {
  Recorder& recorder = context.recorder;
  if (!tensor.needs_grad || tensor.role != TensorRole::kData || recorder.is_exploring()) return;
  Operation kept{.kind = OpKind::kKeep, .input = tensor};
  for (ScopeId id = recorder.scope(); id != 0; id = recorder.scope(id).parent) {
    if (recorder.scope(id).kind == ScopeKind::kLoop && outlives(id)) kept.outlived_loop = id;
  }
  if (kept.outlived_loop != 0) recorder.record(std::move(kept), Launch::kNone);
}

Options options_in(llvm::ArrayRef<Operand> operands) {
  Options options;
  for (const Operand& operand : operands) {
    if (const auto* given = operand.value.as<Options>()) {
      options = options.with(*given);
    } else if (const auto* text = operand.value.as<Text>(); text != nullptr && text->constant) {
      if (text->constant->starts_with("cuda") || text->constant == "cpu") {
        options.device = torch::parse_device(*text->constant);
      }
    }
  }
  return options;
}

Options options_of(const Tensor& tensor) {
  return {.device = tensor.device, .dtype = tensor.dtype};
}

}  // namespace trainlint::analysis
