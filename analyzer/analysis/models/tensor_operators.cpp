#include "analyzer/analysis/models/tensor_operators.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/tensor_results.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::is_one_of;
using torch::LayerKind;
using torch::Work;
using torch::Yields;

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
  return operation.op->is_sized_by_data ? Wait::kShape : Wait::kCheck;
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
  const Operation& source = context.recorder.run().operations[operation.input.origin];
  if (source.name == "unsqueeze" && !source.adds_batch) return false;
  if (operation.name == "repeat") return given[1] == 1 && given[2] == 1;
  return operation.input.rank == 2 || source.adds_batch ||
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

Launch launch_of(const Operation& operation) {
  if (operation.op->work == Work::kView || operation.name.find("empty") != std::string_view::npos ||
      operation.name == "from_blob") {
    return Launch::kNone;
  }
  const LayerKind layer = operation.layer();
  return uses_tensor_cores(layer) || layer == LayerKind::kScript ? Launch::kHeavy : Launch::kLight;
}

}  // namespace

Value apply_operator(Context& context, std::string_view name, llvm::ArrayRef<Operand> operands,
                     const ir::Type* result, llvm::function_ref<void(Operation&)> prepare) {
  static constexpr torch::Operator kUnlisted;
  const torch::Operator* op = torch::find_operator(name);
  const llvm::SmallVector<Tensor, 4> inputs = tensors_in(context, operands);
  Operation operation = operation_on(context, name, inputs);
  operation.op = op != nullptr ? op : &kUnlisted;
  operation.is_in_place =
      !operands.empty() && (name.ends_with('_') || asks_for_in_place(context, operands.back()));
  if (!operation.op->keeps_layout) operation.result.layout = Layout::kContiguous;
  if (operation.layer() == LayerKind::kProduct || operation.layer() == LayerKind::kLinear) {
    const bool adds_bias = name.find("add") != std::string_view::npos && inputs.size() > 1;
    operation.in_size = inputs.empty() ? 0 : inputs[adds_bias ? 1 : 0].last_size;
  }
  find_derived_weights(inputs, operation);
  if (prepare) prepare(operation);
  if (operands.empty()) return Tensor{};
  op = operation.op;
  describe_result(context, operands, operation);
  describe_arguments(context, operands, operation);
  if (is_one_of(name, "zero_ fill_ _foreach_zero_")) note_write(context, operation.input);
  if (name == "_amp_foreach_non_finite_check_and_unscale_" && operands.size() > 1) {
    note_overflow_flag(context, operands[1]);
  }
  if (operation.wait == Wait::kNone) operation.wait = wait_of(operation, operands);
  if (operation.is_in_place && !inputs.empty()) {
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
  const bool replaces_first = operation.is_in_place && operands[0].value.is<Tensor>();
  const Launch launch = launch_of(operation);
  const Tensor computed = finish(context, std::move(operation), launch);
  if (replaces_first && operands[0].place.size() == 1)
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
