#include "analyzer/analysis/models/tensors.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/autograd.h"

namespace trainlint::analysis {
namespace {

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

}  // namespace

Tensor current(Context& context, Tensor tensor) {
  if (context.reshaped.contains(tensor.origin)) tensor.forget_form();
  if (const auto change = context.shared_changes.find(tensor.origin);
      change != context.shared_changes.end() && tensor.owner == 0) {
    static_cast<Membership&>(tensor) = change->second;
    tensor.device = common(tensor.device, change->second.device);
  }
  if (tensor.owner == 0) return tensor;
  if (tensor.is_empty) tensor.set_shape({});  // A placeholder, which loading resizes.
  const Tensor& weights =
      *context.store.read(context.heap.module(tensor.owner).weights).as<Tensor>();
  if (weights.device != Device::kCpu) {
    tensor.device = weights.device;
    tensor.loan = 0;
  }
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

Tensor representative(Context& context, llvm::ArrayRef<Operand> operands) {
  const llvm::SmallVector<Tensor, 4> tensors = tensors_in(context, operands);
  Value joined = tensors.empty() ? Tensor{} : tensors.front();
  for (const Tensor& tensor : tensors) joined = join(joined, tensor);
  return *joined.as<Tensor>();
}

Operation operation_on(Context& context, std::string_view name, llvm::ArrayRef<Tensor> inputs) {
  Operation operation{.name = name};
  if (inputs.empty()) return operation;
  operation.input = inputs.front();
  operation.tensor_count = inputs.size();
  Tensor& result = operation.result;
  result = {{device_of(inputs), inputs.front().dtype, inputs.front().layout}};
  bool has_sized_operand = false;
  for (const Tensor& input : inputs) {
    // A 0-dim operand decides neither the shape nor the precision.
    if (input.rank != 0 && !std::exchange(has_sized_operand, true)) {
      result.dtype = input.dtype;
    } else if (input.rank != 0) {
      result.dtype = torch::promote(result.dtype, input.dtype);
    }
    context.buffers.note_use(input);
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
  if (inputs.size() == 1) result.set_shape(inputs.front().shape());
  if (result.device == Device::kCpu) result.pinning = Pinning::kPageable;
  result.needs_grad = result.needs_grad && context.recorder.modes().grad;
  return operation;
}

Tensor finish(Context& context, Operation operation, Launch launch) {
  Tensor result = operation.result;
  result.origin = context.recorder.record(std::move(operation), launch);
  return result;
}

void note_mixed_devices(Context& context, const Tensor& on_cpu, const Tensor& on_gpu) {
  Run& run = context.recorder.run();
  if (context.recorder.is_exploring() || context.open_guesses > 0) return;
  run.mixed_devices.push_back({static_cast<OpId>(run.operations.size()), on_cpu, on_gpu});
}

void note_part_written(Context& context, const Place& whole, const Tensor& written) {
  Run& run = context.recorder.run();
  for (const CellId cell : whole) {
    Value value = context.store.read(cell);
    auto* tensor = value.as<Tensor>();
    if (tensor == nullptr || tensor->role != TensorRole::kData) continue;
    if (written.origin != 0 && tensor->origin != 0) {
      run.confluences.push_back(
          {written.origin, tensor->origin, static_cast<OpId>(run.operations.size())});
    }
    if (whole.size() == 1 && tensor->origin != 0 && !is_whole(tensor->dtype) &&
        context.recorder.modes().grad)
      note_gathered(context, cell, *tensor, written);
    if (!written.needs_grad || tensor->needs_grad || is_whole(tensor->dtype)) continue;
    tensor->needs_grad = true;
    tensor->is_activation = written.is_activation;
    context.store.write(cell, value);
  }
}

std::vector<double> constants_in(Context& context, const Value& list) {
  std::vector<double> constants;
  for (const CellId cell : context.heap.elements(list)) {
    constants.push_back(context.store.read(cell).constant().value_or(-1));
  }
  return constants;
}

uint32_t size_of(const Value& number) {
  constexpr double kLargest = 1e9;
  const double size = number.constant().value_or(0);
  return size > 0 && size < kLargest ? static_cast<uint32_t>(size) : 0;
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
