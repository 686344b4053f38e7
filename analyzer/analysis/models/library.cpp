#include "analyzer/analysis/models/library.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/containers.h"
#include "analyzer/analysis/models/datasets.h"
#include "analyzer/analysis/models/modules.h"
#include "analyzer/analysis/models/runtime.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/standard_functions.h"
#include "analyzer/analysis/models/tensor_methods.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/torch/name_table.h"
#include "analyzer/torch/runtime.h"

namespace trainlint::analysis {
namespace {

using ir::TypeKind;
using torch::is_one_of;

constexpr Options kChosenAtRunTime{.device = Device::kGpu};

/// `device(...)`, `dtype(...)` and the rest, as methods of TensorOptions or as free functions.
std::optional<Value> apply_options_call(const Options& self, std::string_view name,
                                        const Call& call) {
  if (call.arguments.empty()) {
    if (name == "device" || name == "type")
      return Options{.device = self.device.value_or(Device::kCpu)};
    if (name == "dtype" || name == "toScalarType") return Options{.dtype = self.dtype};
    if (name == "str")
      return Text{self.device == Device::kCpu ? std::optional("cpu") : std::nullopt};
    if (is_one_of(name, "is_cuda is_cpu is_mps")) {
      const bool on_host = self.device == Device::kCpu;
      return Value::number(name != "is_mps" && on_host == (name == "is_cpu") ? 1 : 0);
    }
    if (name == "requires_grad") return self.with({.requires_grad = true});
    return std::nullopt;
  }
  const Options given = options_in(call.arguments);
  const bool flag = call.argument(0).constant().value_or(1) != 0;
  if (name == "device") {
    const Device unnamed = call.argument(0).is<Text>() ? Device::kGpu : Device::kUnknown;
    return self.with({.device = given.device.value_or(unnamed)});
  }
  if (name == "dtype") return self.with({.dtype = given.dtype.value_or(Dtype::kUnknown)});
  if (name == "pinned_memory") return self.with({.pinned = flag});
  if (name == "requires_grad") return self.with({.requires_grad = flag});
  if (is_one_of(name, "memory_format layout device_index")) return self.with(given);
  return std::nullopt;
}

/// What any library call may do: write through pointers, and call what it is given.
Value call_plain(Context& context, const Call& call, llvm::ArrayRef<Operand> operands) {
  const bool writes_references =
      is_one_of(torch::leaf_of(call.name), "getline from_chars read fetch_add exchange");
  for (const Operand& operand : operands) {
    if (const auto* pointer = operand.value.as<Pointer>()) {
      for (const CellId cell : pointer->target) context.heap.forget(cell);
    }
    for (const CellId cell : writes_references ? operand.place : Place{}) context.heap.forget(cell);
    const Object* object = context.heap.first(operand.value);
    if (object != nullptr && object->kind == ObjectKind::kFunction)
      context.call_value(operand.value, {});
  }
  const Scalar derived = derived_from(operands);
  const bool is_number = call.result_kind() == TypeKind::kInteger ||
                         call.result_kind() == TypeKind::kFloating ||
                         call.result_kind() == TypeKind::kUnknown;
  return derived.is_time() || (is_number && derived != Scalar{}) ? derived : Value{};
}

Value call_libtorch_function(Context& context, const Call& call) {
  const std::string_view name = torch::leaf_of(call.name);
  const bool has_tensors = !tensors_in(context, call.arguments).empty();
  if (name == "make_data_loader") return make_data_loader(context, call);
  const Object* loaded = name == "load" ? context.heap.first(call.argument(0)) : nullptr;
  if (loaded != nullptr && loaded->module) {
    context.recorder.record(
        {.kind = OpKind::kLoadModel, .subject = call.argument(0).objects().front(), .name = name},
        Launch::kNone);
  }
  if (call.name == "torch::jit::load") {
    context.recorder.record({.kind = OpKind::kLoadModel, .name = name}, Launch::kNone);
    return make_script_module(context,
                              options_in(call.arguments).device.value_or(Device::kUnknown));
  }
  if (is_one_of(name, "save pickle_save")) {
    Operation saving = operation_on(context, name, tensors_in(context, call.arguments));
    saving.kind = OpKind::kOther;
    saving.wait = Wait::kUnseen;
    context.recorder.record(std::move(saving), Launch::kNone);
    return {};
  }
  if (name == "load" && !call.arguments.empty() && !call.argument(0).is<Objects>()) {
    const Device device = options_in(call.arguments.drop_front()).device.value_or(Device::kCpu);
    context.assign(call.arguments.front(), Tensor{.device = device});
    return {};
  }
  if (!has_tensors) {
    if (std::optional<Value> options = apply_options_call({}, name, call)) return *options;
  }
  const torch::Operator* op = torch::find_operator(name);
  const bool yields_tensors = call.result_kind() == TypeKind::kUnknown ||
                              call.result_kind() == TypeKind::kTensor ||
                              call.result_kind() > TypeKind::kClass;
  const bool is_factory = op != nullptr && op->work == torch::Work::kFactory;
  if (is_factory || (has_tensors && (op != nullptr || yields_tensors)) ||
      (op != nullptr && call.result_kind() == TypeKind::kTensor)) {
    return apply_operator(context, name, call.arguments, call.result);
  }
  return call_plain(context, call, call.arguments);
}

std::optional<Value> call_object_method(Context& context, ObjectId id, const Call& call) {
  const Object& object = context.heap[id];
  std::optional<Value> result = call_autograd_context_method(context, id, call);
  if (!result && object.module) result = call_module_method(context, id, call);
  if (!result && torch::is_optimizer_class(object.library_class)) {
    result = call_optimizer_method(context, id, call);
  }
  if (!result && torch::is_settings_class(object.library_class)) {
    if (call.arguments.empty()) return context.heap.read_field(id, call.name);
    context.store.write(context.heap.field(id, call.name), call.argument(0));
    return call.self.value;
  }
  if (!result && call.name == "map" && object.library_class.starts_with("torch::data::")) {
    return call.self.value;
  }
  const bool is_wrapped =
      call.self.type != nullptr && call.self.type->wrapper == ir::Wrapper::kOptional;
  if (!result && is_wrapped) result = call_wrapper_method(context, call);
  if (!result && (object.kind != ObjectKind::kRecord || object.module)) {
    result = call_container_method(context, call);
  }
  return result;
}

/// A receiver of which nothing is known but, at best, the class that declares the method.
std::optional<Value> call_on_unknown(Context& context, const Call& call) {
  const std::string_view owner = call.node != nullptr ? call.node->owner : std::string_view();
  const bool may_be_libtorch = owner.empty() || torch::is_libtorch_name(owner);
  if (!may_be_libtorch) return std::nullopt;
  if (owner.empty() && implies_tensor(call)) {
    Call on_tensor = call;
    on_tensor.self = {Tensor{}};
    return call_tensor_method(context, on_tensor);
  }
  if (call.name == "zero_grad") return call_optimizer_method(context, 0, call);
  if (call.name == "step" &&
      (owner.empty() ? call.arguments.empty() : torch::is_optimizer_class(owner))) {
    return call_optimizer_method(context, 0, call);
  }
  const bool runs_model = call.name == "forward" || (call.name == "operator()" && !owner.empty());
  if (runs_model && !tensors_in(context, call.arguments).empty()) {
    return context.call_value(make_script_module(context, Device::kUnknown), call.arguments);
  }
  return std::nullopt;
}

bool is_unread(const Call& call, std::string_view name) {
  if (call.node == nullptr || !call.node->has(ir::kLibrary)) return true;
  return name.find("::") != std::string_view::npos && !name.starts_with("std::") &&
         !name.starts_with("__") && !torch::is_libtorch_name(name);
}

}  // namespace

Value call_library_function(Context& context, const Call& call) {
  if (std::optional<Value> result = call_runtime_function(context, call)) return *result;
  if (std::optional<Value> result = call_autograd_function(context, call)) return *result;
  if (std::optional<Value> result = call_standard_function(context, call)) return *result;
  // An unqualified call with a tensor argument finds LibTorch's function.
  const bool by_argument = call.argument(0).is<Tensor>() &&
                           call.name.find(':') == std::string_view::npos &&
                           torch::find_operator(call.name) != nullptr;
  if (by_argument || torch::is_libtorch_name(call.name))
    return call_libtorch_function(context, call);
  return is_unread(call, call.name) ? call_unread(context, call.name, call.arguments, call.result)
                                    : call_plain(context, call, call.arguments);
}

Value call_library_method(Context& context, const Call& call) {
  const Value& self = call.self.value;
  const std::string_view owner = call.node != nullptr ? call.node->owner : std::string_view();
  if (const auto* tensor = self.as<Tensor>(); tensor != nullptr && call.name == "reset")
    note_write(context, *tensor);
  if (self.is<Tensor>() && call.name != "reset" && call.name != "emplace") {
    return call_tensor_method(context, call);
  }
  std::optional<Value> result;
  if (const auto* options = self.as<Options>())
    result = apply_options_call(*options, call.name, call);
  if (self.is<Objects>()) result = call_object_method(context, self.objects().front(), call);
  if (self.is<Text>() && is_one_of(call.name, "c_str data")) result = self;
  if (!result) result = call_wrapper_method(context, call);
  if (!result && call.name == "synchronize" && call.arguments.empty()) {
    record_synchronize(context, owner.ends_with("Event") ? "cudaEventSynchronize" : call.name);
    result = Value{};
  }
  if (!result && (owner.empty() || owner == "at::Context")) {
    const std::string qualified = "at::Context::" + std::string(call.name);
    result =
        call_runtime_function(context, {qualified, {}, call.arguments, call.node, call.result});
  }
  if (!result && (self.is<Unknown>() || self.is<Null>())) result = call_on_unknown(context, call);
  if (result) return *result;

  if (self.is<Text>() && !call.self.place.empty() &&
      is_one_of(call.name, "append assign clear insert replace")) {
    context.assign(call.self, Text{});
  }
  Operands operands(call.arguments.begin(), call.arguments.end());
  if (self.is<Scalar>()) operands.push_back(call.self);
  return is_unread(call, owner) ? call_unread(context, call.name, operands, call.result)
                                : call_plain(context, call, operands);
}

void initialize_library_base(Context& context, ObjectId id, std::string_view class_name,
                             llvm::ArrayRef<Operand> arguments) {
  if (!torch::is_libtorch_name(class_name)) return;
  context.heap[id].library_class = class_name;
  if (const std::optional<torch::ModuleInfo> module = torch::find_module(class_name)) {
    initialize_module(context, id, *module, arguments);
  } else if (torch::is_optimizer_class(class_name)) {
    initialize_optimizer(context, id, arguments);
  } else if (torch::is_settings_class(class_name)) {
    for (const Operand& argument : arguments) context.heap.append(id, argument.value);
  } else {
    enter_guard(context, id, arguments);
  }
}

Value construct_library_value(Context& context, const ir::Type& type,
                              llvm::ArrayRef<Operand> arguments, bool is_braced) {
  Value first = arguments.empty() ? Value{} : arguments.front().value;
  switch (type.kind) {
    case TypeKind::kSequence:
    case TypeKind::kMap:
    case TypeKind::kTuple:
      return construct_container(context, type, arguments, is_braced);
    case TypeKind::kTensor:
    case TypeKind::kFunction:
      return arguments.empty() ? Null{} : adapt_to_library_type(first, type);
    case TypeKind::kOptions:
      return arguments.empty() ? Options{} : adapt_to_library_type(first, type);
    case TypeKind::kText:
      return arguments.empty() ? Text{""} : adapt_to_library_type(first, type);
    case TypeKind::kBool:
    case TypeKind::kInteger:
    case TypeKind::kFloating:
      return arguments.empty() ? Value::number(0) : adapt_to_library_type(first, type);
    case TypeKind::kDevice:
      return first.is<Unknown>() ? kChosenAtRunTime : adapt_to_library_type(first, type);
    case TypeKind::kClass:
      break;
    default:
      if (arguments.size() == 1) return adapt_to_library_type(first, type);
      return call_unread(context, "a constructor", arguments, nullptr);
  }
  const std::string_view name = type.name;
  if (name == "std::thread" || name == "std::jthread") {
    run_on_new_thread(context, arguments);
    return {};
  }
  if (name == "torch::data::Example") {
    if (arguments.size() == 1 && first.is<Objects>()) return context.heap.copy(first);
    return make_example(context, first, arguments.size() > 1 ? arguments[1].value : Value{});
  }
  const bool has_model = torch::find_module(name) || torch::is_optimizer_class(name) ||
                         torch::is_settings_class(name) || torch::find_guard(name) ||
                         name == "torch::optim::OptimizerParamGroup";
  if (has_model && name != "torch::optim::OptimizerParamGroup") {
    const Object* same = arguments.size() == 1 ? context.heap.first(first) : nullptr;
    if (same != nullptr && same->library_class == name && !same->record) return first;
    const ObjectId id = context.heap.create(ObjectKind::kRecord);
    initialize_library_base(context, id, name, arguments);
    return Value::object(id);
  }
  // Durations, IValues, indices and the like just carry their argument.
  const bool carries =
      has_model ||
      (arguments.size() == 1 && name != "at::indexing::Slice" &&
       (torch::is_libtorch_name(name) || name.starts_with("std::chrono") || first.is<Pointer>()));
  return carries ? first : Value{};
}

Value call_unread(Context& context, std::string_view name, llvm::ArrayRef<Operand> operands,
                  const ir::Type* result) {
  llvm::SmallVector<Tensor, 4> tensors = tensors_in(context, operands);
  const bool has_data = !tensors.empty();
  for (const Operand& operand : operands) {
    const bool is_const = operand.type != nullptr && operand.type->is_const;
    for (const CellId cell : is_const ? Place{} : operand.place) context.heap.forget(cell);
    for (const ObjectId id : operand.value.objects()) {
      if (torch::is_optimizer_class(context.heap[id].library_class))
        tensors.push_back({.role = TensorRole::kParameter});
      if (!context.heap[id].module) continue;
      change_weights(context, id, [](Tensor& weights) { weights.is_unread = true; });
      tensors.push_back(parameters_of(context, id));
    }
  }
  const Value plain = call_plain(context, {.name = name, .result = result}, operands);
  if (tensors.empty())
    return result != nullptr && result->kind == TypeKind::kDevice ? kChosenAtRunTime : plain;
  Operation operation = operation_on(context, name, tensors);
  operation.kind = OpKind::kUnread;
  operation.wait = Wait::kUnseen;
  operation.input.device = operation.result.device;
  operation.result = {.device = has_data ? operation.result.device : Device::kUnknown,
                      .is_unread = true};
  const Tensor output = finish(context, std::move(operation), Launch::kNone);
  return result != nullptr && result->kind == TypeKind::kTensor ? output : Value{};
}

Value adapt_to_library_type(Value value, const ir::Type& type) {
  const bool is_unknown = value.is<Unknown>();
  switch (type.kind) {
    case TypeKind::kTensor:
      if (!is_unknown) return value;
      value = Tensor{};
      value.may_be_null = true;
      return value;
    case TypeKind::kDevice:
    case TypeKind::kOptions:
      if (const auto* text = value.as<Text>()) {
        return Options{.device =
                           text->constant ? torch::parse_device(*text->constant) : Device::kGpu};
      }
      if (!is_unknown) return value;
      return Options{
          .device = Device::kUnknown,
          .dtype = type.kind == TypeKind::kOptions ? std::optional(Dtype::kUnknown) : std::nullopt};
    case TypeKind::kDtype:
      return is_unknown ? Options{.dtype = Dtype::kUnknown} : value;
    case TypeKind::kText:
      return is_unknown ? Text{} : value;
    case TypeKind::kInteger:
      if (auto* number = value.as<Scalar>(); number != nullptr && number->constant) {
        number->constant = std::trunc(*number->constant);
      }
      [[fallthrough]];
    case TypeKind::kBool:
    case TypeKind::kFloating:
      return is_unknown && type.wrapper == ir::Wrapper::kNone ? Scalar{} : value;
    default:
      return value;
  }
}

}  // namespace trainlint::analysis
