#include "analyzer/analysis/models/library.h"

#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/batches.h"
#include "analyzer/analysis/models/containers.h"
#include "analyzer/analysis/models/datasets.h"
#include "analyzer/analysis/models/modules.h"
#include "analyzer/analysis/models/opencv.h"
#include "analyzer/analysis/models/optimizers.h"
#include "analyzer/analysis/models/remedies.h"
#include "analyzer/analysis/models/runtime.h"
#include "analyzer/analysis/models/serialization.h"
#include "analyzer/analysis/models/standard_functions.h"
#include "analyzer/analysis/models/tensor_methods.h"
#include "analyzer/analysis/models/tensor_operators.h"
#include "analyzer/analysis/models/tensor_options.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/unread.h"
#include "analyzer/analysis/models/variants.h"
#include "analyzer/analysis/models/wrappers.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using ir::TypeKind;
using torch::is_one_of;

Modelled data_loader(Context& context, const Call& call) { return make_data_loader(context, call); }

Modelled data_parallel(Context& context, const Call& call) {
  if (call.arguments.size() < 2) return std::nullopt;
  return context.call_method(call.argument(0), "forward", call.arguments.slice(1, 1));
}

Modelled print(Context& context, const Call& call) {
  const auto* tensor = call.argument(0).as<Tensor>();
  if (tensor == nullptr) return std::nullopt;
  print_tensor(context, *tensor);
  return Value{};
}

Value call_libtorch_function(Context& context, const Call& call) {
  static const Models functions = {
      {data_loader, "make_data_loader"},
      {data_parallel, "data_parallel"},
      {print, "print"},
      {load, "load"},
      {save, "save pickle_save"},
      {freeze, "freeze optimize_for_inference"},
  };
  if (Modelled result = apply_model(functions, context, call)) return *result;
  const std::string_view name = torch::leaf_of(call.name);
  const bool has_tensors = !tensors_in(context, call.arguments).empty();
  if (!has_tensors) {
    if (Modelled options = apply_options_call(context, {call.name, {Options{}}, call.arguments})) {
      return *options;
    }
  }
  const torch::Operator* op = torch::find_function(call.name);
  const bool yields_tensors = call.result_kind() == TypeKind::kUnknown ||
                              call.result_kind() == TypeKind::kTensor ||
                              is_container_or_callable(call.result_kind());
  const bool is_factory = op != nullptr && op->work == torch::Work::kFactory;
  if (is_factory ||
      (has_tensors && (op != nullptr || yields_tensors || torch::is_in_place_form(name))) ||
      (op != nullptr && call.result_kind() == TypeKind::kTensor)) {
    return apply_operator(context, name, call.arguments, call.result, {.op = op});
  }
  // LibTorch's other functions may resize what they are given.
  for (const Operand& argument : has_tensors ? call.arguments : llvm::ArrayRef<Operand>()) {
    for (const CellId cell : argument.value.is<Tensor>() ? argument.place : Place{})
      context.heap.forget(cell);
  }
  return call_plain(context, call, call.arguments);
}

Modelled call_object_method(Context& context, ObjectId id, const Call& call) {
  const Object& object = context.heap[id];
  if (object.library_class == kBoundCall) return call_bound(context, id, call.arguments);
  Modelled result = call_autograd_context_method(context, id, call);
  if (!result) result = call_graphed(context, id, call);
  if (!result && object.module()) result = call_module_method(context, call);
  if (!result && torch::is_optimizer_class(object.library_class)) {
    result = call_optimizer_method(context, id, call);
  }
  if (!result && torch::is_settings_class(object.library_class)) {
    if (call.arguments.empty()) return context.heap.read_field(id, call.name);
    // On the paths that do not set it, the option is not known to have its default.
    const CellId first_new = context.store.next_cell();
    const CellId option = context.heap.field(id, call.name);
    if (!context.recorder.runs_once_since(object.born_in)) context.store.backdate_from(first_new);
    context.store.write(option, call.argument(0));
    return call.self.value;
  }
  if (!result && call.name == "map" && object.library_class.starts_with("torch::data::")) {
    note_transform(context, id, call.arguments.empty() ? nullptr : call.arguments[0].type);
    return add_transform(context, call);
  }
  const bool is_wrapped =
      call.self.type != nullptr && call.self.type->wrapper == ir::Wrapper::kOptional;
  if (!result && is_wrapped) result = call_wrapper_method(context, call);
  if (!result && !object.kind.is<Record>()) {
    result = call_container_method(context, call);
  }
  return result;
}

/// A receiver of which nothing is known but, at best, the class that declares the method.
Modelled call_on_unknown(Context& context, const Call& call) {
  const std::string_view owner = call.node != nullptr ? call.node->owner : std::string_view();
  const bool may_be_libtorch = owner.empty() || torch::is_libtorch_name(owner);
  if (!may_be_libtorch) return std::nullopt;
  if (owner.empty() && implies_tensor(call)) {
    Call on_tensor = call;
    on_tensor.self = {Tensor{}};
    return call_tensor_method(context, on_tensor);
  }
  if (owner.ends_with("PackedSequence") && call.name == "batch_sizes")
    return Tensor{{.device = Device::kCpu}};
  if (owner.starts_with("torch::optim::") && torch::is_settings_class(owner) &&
      call.arguments.size() == 1) {
    context.recorder.record({.kind = OpKind::kSetOption, .name = call.name}, Launch::kNone);
    return Value{};
  }
  if (call.name == "eval" && call.arguments.empty()) context.recorder.note(OpKind::kEvalMode);
  if (call.name == "zero_grad") return call_optimizer_method(context, 0, call);
  if (call.name == "step" &&
      (owner.empty() ? call.arguments.empty() : torch::is_optimizer_class(owner))) {
    return call_optimizer_method(context, 0, call);
  }
  const ir::Type* type = call.self.type;
  if (type != nullptr && type->name == "torch::data::transforms::Normalize" &&
      call.argument(0).is<Tensor>()) {
    return apply_operator(context, "sub", call.arguments);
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
  if (Modelled result = call_search_for_pass(context, call)) return *result;
  if (Modelled result = call_runtime_function(context, call)) return *result;
  if (Modelled result = call_opencv_function(context, call)) return *result;
  if (Modelled result = call_autograd_function(context, call)) return *result;
  for (const Operand& argument : call.arguments) context.buffers.note_holder(argument.value, 0);
  if (Modelled result = call_variant_function(context, call)) return *result;
  if (Modelled result = call_standard_function(context, call)) return *result;
  // An unqualified call with a tensor argument finds LibTorch's function.
  const torch::Operator* op =
      call.argument(0).is<Tensor>() ? torch::find_operator(call.name) : nullptr;
  const bool by_argument =
      op != nullptr && op->work != torch::Work::kCopy && op->work != torch::Work::kRawAccess;
  if (by_argument || torch::is_libtorch_name(call.name))
    return call_libtorch_function(context, call);
  return is_unread(call, call.name) ? call_unread(context, call.name, call.arguments, call.result)
                                    : call_plain(context, call, call.arguments);
}

Value call_library_method(Context& context, const Call& call) {
  if (Modelled result = call_variant_method(context, call)) return *result;
  const Value& self = call.self.value;
  const std::string_view owner = call.node != nullptr ? call.node->owner : std::string_view();
  if (const auto* tensor = self.as<Tensor>(); tensor != nullptr && call.name == "reset")
    note_write(context, *tensor);
  if (self.is<Tensor>() && call.name != "reset" && call.name != "emplace") {
    return call_tensor_method(context, call);
  }
  if (self.is<Image>()) return call_matrix_method(context, call);
  for (const Operand& argument : call.arguments) context.buffers.note_holder(argument.value, 0);
  if (Modelled test = call_search_for_pass(context, call)) return *test;
  Modelled result;
  if (self.is<Options>()) result = apply_options_call(context, call);
  if (self.is<Objects>()) result = call_object_method(context, self.objects().front(), call);
  if (self.is<Text>() && is_one_of(call.name, "c_str data")) result = self;
  if (!result) result = call_wrapper_method(context, call);
  if (!result && call.name == "synchronize" && call.arguments.empty()) {
    record_synchronize(context, call.name, {.is_for_event = owner.ends_with("Event")});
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

}  // namespace trainlint::analysis
