#include "analyzer/analysis/models/tensor_operators.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/tensor_results.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::is_one_of;
using torch::LayerKind;
using torch::Work;
using torch::Yields;

bool is_weighted_and_smoothed(Context& context, const Operand& options) {
  const Object* settings = context.heap.first(options.value);
  return settings != nullptr && context.store.read(settings->field("weight")).is<Tensor>() &&
         context.store.read(settings->field("label_smoothing")).constant() > 0;
}

bool waits(Context& context, const torch::Waits& rule, llvm::ArrayRef<Operand> operands) {
  using enum torch::WaitsWhen;
  const size_t position = rule.parameter.position;
  const bool is_given = position < operands.size();
  if (rule.when == kNever || (!rule.waiver.name.empty() && rule.waiver.position < operands.size()))
    return false;
  const Value argument = is_given ? operands[position].value : Value{};
  switch (rule.when) {
    case kNever:
    case kInBackward:
      return false;
    case kAlways:
      return true;
    case kUnlessGiven:
      return !is_given;
    case kUnlessPositive:
      return !is_given || argument.constant().value_or(1) <= 0;
    case kIfTensor:
      return argument.is<Tensor>();
    case kIfGpuTensor:
      return argument.or_default<Tensor>().device == Device::kGpu;
    case kIfNegative:
      return argument.constant().value_or(0) < 0;
    case kIfFalse:
      return argument.constant() == 0;
    case kIfWeightedAndSmoothed:
      return is_weighted_and_smoothed(context, operands.back());
  }
  return false;
}

Wait wait_of(Context& context, const Operation& operation, llvm::ArrayRef<Operand> operands) {
  const torch::Operator& op = *operation.op;
  if (!op.wait.versions.include(context.recorder.run().libtorch)) return Wait::kNone;
  if (op.wait.when == torch::WaitsWhen::kInBackward && operation.result.needs_grad)
    return Wait::kInBackward;
  // `where` is the one operator that uploads a 0-dim CPU operand and does not pass it by value.
  const auto is_host_number = [](const Operand& operand) {
    return operand.value.or_default<Tensor>().device == Device::kCpu &&
           operand.value.or_default<Tensor>().rank == 0;
  };
  if (op.yields == Yields::kIndicesIfAlone && operation.input.device == Device::kGpu &&
      llvm::any_of(operands, is_host_number))
    return Wait::kHostOperand;
  if (!waits(context, op.wait, operands)) return Wait::kNone;
  if (op.yields == Yields::kHostValue) return Wait::kValue;
  if (op.wait.when == torch::WaitsWhen::kIfGpuTensor) return Wait::kTensorArgument;
  return op.has(torch::kSizedByData) ? Wait::kShape : Wait::kCheck;
}

/// Only some operators compare their operands' devices, and a 0-dim tensor may stay on the host.
void note_mixed_devices(Context& context, const Operation& operation,
                        llvm::ArrayRef<Tensor> inputs) {
  using torch::ShapeRule;
  const bool compares =
      operation.does(Work::kLayer) ||
      llvm::is_contained({ShapeRule::kBroadcast, ShapeRule::kConcatenate, ShapeRule::kStack,
                          ShapeRule::kIndexSelect, ShapeRule::kLikeIndex},
                         operation.op->shape);
  if (!compares || operation.has(torch::kTakesHostOperands)) return;
  const auto* on_gpu = std::ranges::find(inputs, Device::kGpu, &Tensor::device);
  const auto* on_cpu = llvm::find_if(inputs, [&](const Tensor& input) {
    return input.device == Device::kCpu && !input.is_empty &&
           (input.has_dimensions() || operation.does(Work::kLayer));
  });
  if (on_gpu == inputs.end() || on_cpu == inputs.end()) return;
  // A script may well take some of its inputs from the host, such as lengths.
  if (operation.layer() == LayerKind::kScript && on_gpu->role != TensorRole::kParameter &&
      on_cpu->role != TensorRole::kParameter)
    return;
  note_mixed_devices(context, *on_cpu, *on_gpu);
}

/// A loss's class weights are among its options. A module takes them along when it is moved.
void note_weights_left_behind(const Sizing& call, const Layer& layer) {
  Context& context = call.context;
  if (call.operation.layer() != LayerKind::kLoss || call.input().device != Device::kGpu ||
      (call.is_module() && parameters_of(context, layer.module).device != Device::kCpu))
    return;
  for (const char* option : {"weight", "pos_weight"}) {
    const Tensor weights =
        current(context, call.argument({.option = option}).value_or(Value{}).or_default<Tensor>());
    if (weights.device == Device::kCpu && weights.has_dimensions() && !weights.is_empty)
      note_mixed_devices(context, weights, call.input());
  }
}

/// Whether it sets every element, whatever that was.
bool overwrites(const Operation& operation, llvm::ArrayRef<Operand> operands) {
  return operation.is_in_place &&
         (operation.has(torch::kFills) || operation.does(Work::kFactory) ||
          (operation.has(torch::kMultiplies) && operands.back().value.constant() == 0));
}

Value package(Context& context, const torch::Operator& op, llvm::ArrayRef<Operand> operands,
              const ir::Type* type, const Tensor& result) {
  const ir::TypeKind kind = type != nullptr ? type->kind : ir::TypeKind::kUnknown;
  if (op.yields == Yields::kHostValue) return Scalar{.read_by = result.origin};
  if (kind == ir::TypeKind::kTensor) return result;
  const bool with_indices = op.yields == Yields::kValuesAndIndices ||
                            (op.yields == Yields::kValuesAndIndicesByDim && operands.size() > 1 &&
                             !operands[1].value.is<Tensor>());
  if (with_indices || op.yields == Yields::kTuple || kind == ir::TypeKind::kTuple) {
    Tensor second = result;
    if (op.layer == LayerKind::kRecurrent) second.set_shape({});
    if (with_indices)
      second = {Storage{.device = result.device, .dtype = Dtype::kInteger}, result.shape(),
                Membership{}, Provenance{.origin = result.origin}};
    return context.heap.make(ContainerKind::kTuple, {result, second});
  }
  const bool is_sequence = op.yields == Yields::kSequence || kind == ir::TypeKind::kSequence ||
                           (op.yields == Yields::kIndicesIfAlone && operands.size() == 1);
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

/// Whether the result is a loss times a large or unknown factor, or is derived from one:
///     auto scaled = loss * 65536.0;
///     (scaled / micro_batches).backward();
bool is_loss_scaling(const Operation& operation, llvm::ArrayRef<Operand> operands) {
  static constexpr double kSmallestScale = 16;
  if (!operation.has(torch::kMultiplies)) {
    return operation.input.is_scaled && operation.has(torch::kDivides | torch::kDuplicates);
  }
  return operation.input.is_scaled || llvm::any_of(operands, [](const Operand& factor) {
           const auto* tensor = factor.value.as<Tensor>();
           return tensor != nullptr
                      ? !tensor->needs_grad
                      : factor.value.or_default<Scalar>().form != Form::kSize &&
                            factor.value.constant().value_or(kSmallestScale) >= kSmallestScale;
         });
}

/// What fetched the number, or one of the list's or the buffer's, from a tensor.
OpId reader_of(Context& context, const Value& value) {
  const Pointer& pointer = value.or_default<Pointer>();
  OpId reader = std::max(value.or_default<Scalar>().read_by,
                         context.recorder.run().accesses[pointer.access].operation);
  for (const CellId cell :
       context.heap.elements(pointer.buffer != 0 ? Value::object(pointer.buffer) : value)) {
    reader = std::max(reader, context.store.read(cell).or_default<Scalar>().read_by);
  }
  return reader;
}

void record_arguments(Context& context, llvm::ArrayRef<Operand> operands,
                      Computation& computation) {
  computation.has_fixed_arguments =
      llvm::all_of(operands, [&](const Operand& o) { return is_constant(context, o); });
  computation.has_generator = llvm::any_of(operands, [](const Operand& operand) {
    return operand.type != nullptr && operand.type->name == "at::Generator";
  });
  for (const Operand& operand : operands)
    computation.read_by = std::max(computation.read_by, reader_of(context, operand.value));
  if (operands.size() < 2) return;
  const Value& second = operands[1].value;
  constexpr double kLargest = 1e18;
  for (const double number : second.is<Scalar>() ? std::vector{second.constant().value_or(-1)}
                                                 : constants_in(context, second)) {
    computation.numbers.push_back(std::abs(number) < kLargest ? static_cast<int64_t>(number) : -1);
  }
}

bool asks_for_in_place(Context& context, const Operand& argument) {
  const Object* settings = context.heap.first(argument.value);
  if (settings == nullptr || !torch::is_settings_class(settings->library_class)) return false;
  const bool is_first_setting =
      settings->library_class.ends_with("ReLUOptions") && settings->items.size() == 1;
  const CellId flag = is_first_setting ? settings->items[0].cell : settings->field("inplace");
  return settings->field("out") != 0 || (flag != 0 && context.store.read(flag).constant() != 0);
}

void note_overflow_flag(Context& context, const Operand& flag) {
  Value marked = flag.value;
  auto* tensor = marked.as<Tensor>();
  if (tensor == nullptr) return;
  tensor->from_gradient = tensor->is_finite_test = true;
  for (const CellId cell : flag.place) context.store.write(cell, marked);
}

/// A convolution's filter may be computed from parameters, as when it is scaled or masked.
void find_derived_weights(llvm::ArrayRef<Tensor> inputs, Operation& operation) {
  if (operation.has_weights || !is_convolution(operation.layer()) || inputs.size() < 2) return;
  operation.has_weights = inputs[1].needs_grad && !inputs[1].is_activation;
  if (operation.has_weights) operation.weights = inputs[1];
}

uint32_t inner_size(const torch::Operator& op, llvm::ArrayRef<Tensor> inputs) {
  const bool multiplies = op.layer == LayerKind::kProduct || op.layer == LayerKind::kLinear;
  return multiplies && op.matrix.position < inputs.size() ? inputs[op.matrix.position].last_size()
                                                          : 0;
}

/// The result is the first operand itself. A parameter that takes in a gradient is being updated.
void describe_write(Operation& operation) {
  const Tensor& target = operation.input;
  operation.result.role = target.role;
  operation.result.owner = target.owner;
  operation.result.pinning = target.pinning;
  if (target.device != Device::kUnknown) operation.result.device = target.device;
  if (target.role != TensorRole::kParameter) return;
  operation.result.needs_grad = target.needs_grad;
  if (operation.result.from_gradient) operation.kind = OpKind::kUpdate;
}

Launch launch_of(const Operation& operation) {
  if (operation.does(Work::kView) || operation.has(torch::kUninitialized)) return Launch::kNone;
  const LayerKind layer = operation.layer();
  return uses_tensor_cores(layer) || layer == LayerKind::kScript ? Launch::kHeavy : Launch::kLight;
}

}  // namespace

Value apply_operator(Context& context, std::string_view name, llvm::ArrayRef<Operand> operands,
                     const ir::Type* result, const Layer& layer) {
  static constexpr torch::Operator kUnlisted;
  if (operands.empty()) return Tensor{};
  const torch::Operator* row = layer.op != nullptr ? layer.op : torch::find_operator(name);
  const torch::Operator& op = row != nullptr ? *row : kUnlisted;
  const torch::Version libtorch = context.recorder.run().libtorch;
  const llvm::SmallVector<Tensor, 4> inputs = tensors_in(context, operands);

  Computation computation{.policy = op.policy_in(libtorch),
                          .built_layer = layer.built,
                          .in_size = layer.built != 0 ? layer.in_size : inner_size(op, inputs),
                          .out_size = layer.out_size};
  if (!context.recorder.is_exploring()) record_arguments(context, operands, computation);
  Operation operation = operation_on(context, name, inputs);
  operation.op = &op;
  operation.detail = std::move(computation);
  operation.is_in_place =
      torch::is_in_place_form(name) || asks_for_in_place(context, operands.back());
  if (op.has(torch::kDropsLayout)) operation.result.layout = Layout::kContiguous;
  if (op.has(torch::kSelectsRow) && operands.size() > 2 && operands[2].value.is<Scalar>()) {
    operation.input.element_of =
        std::max(operation.input.element_of, operands[2].value.as<Scalar>()->counter_of);
  }
  find_derived_weights(inputs, operation);
  const Sizing sizing(context, operands, inputs, operation, layer);
  describe_result(sizing, operation);
  note_weights_left_behind(sizing, layer);
  note_mixed_devices(context, operation, inputs);
  if (op.work == Work::kElementwise)
    operation.result.is_scaled = is_loss_scaling(operation, operands);
  if (overwrites(operation, operands)) note_write(context, operation.input);
  if (op.has(torch::kUnscales) && operands.size() > 1) note_overflow_flag(context, operands[1]);
  if (operation.wait == Wait::kNone) operation.wait = wait_of(context, operation, operands);
  if (operation.is_in_place && !inputs.empty()) describe_write(operation);
  if (operation.is_in_place && row == nullptr) operation.result.forget_form();

  const bool replaces_first = operation.is_in_place && operands[0].value.is<Tensor>();
  const Launch launch = launch_of(operation);
  const bool reshapes = operation.is_in_place &&
                        (op.work == Work::kView || op.has(torch::kReadsStrides) || row == nullptr);
  if ((reshapes || torch::is_out_form(name)) && !context.recorder.is_exploring())
    context.reshaped.insert(operation.input.origin);
  const Tensor computed = finish(context, std::move(operation), launch);
  if (replaces_first && operands[0].place.size() == 1)
    context.store.write(operands[0].place[0], computed);
  Value packaged = package(context, op, operands, result, computed);
  // A tensor of no elements is a common way to say "none".
  if (op.work == Work::kFactory &&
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
  // Arithmetic with a number turns a mask into numbers, which select nothing as an index.
  auto* tensor = result.as<Tensor>();
  const bool has_number =
      llvm::any_of(operands, [](const Operand& o) { return o.value.is<Scalar>(); });
  if (tensor != nullptr && tensor->dtype == Dtype::kBool && has_number && is_one_of(op, "+ - *")) {
    tensor->dtype = Dtype::kInteger;
  }
  return result;
}

}  // namespace trainlint::analysis
