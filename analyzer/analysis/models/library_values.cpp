#include "analyzer/analysis/models/library_values.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "analyzer/analysis/models/containers.h"
#include "analyzer/analysis/models/datasets.h"
#include "analyzer/analysis/models/modules.h"
#include "analyzer/analysis/models/opencv.h"
#include "analyzer/analysis/models/optimizers.h"
#include "analyzer/analysis/models/raw_memory.h"
#include "analyzer/analysis/models/runtime.h"
#include "analyzer/analysis/models/standard_functions.h"
#include "analyzer/analysis/models/tensor_options.h"
#include "analyzer/analysis/models/unread.h"
#include "analyzer/analysis/shapes/shapes.h"
#include "analyzer/torch/name_table.h"
#include "analyzer/torch/runtime.h"

namespace trainlint::analysis {

using ir::TypeKind;

namespace {

/// LibTorch's classes that take sizes or values in braces.
bool holds_numbers(std::string_view class_name) {
  return torch::is_one_of(class_name,
                          "torch::ExpandingArray torch::ExpandingArrayWithOptionalElem "
                          "c10::OptionalArrayRef torch::detail::TensorDataContainer");
}

}  // namespace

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
  if (name == kMatrixClass) return construct_matrix(context, arguments);
  if (name == "at::indexing::Slice") return Text{arguments.empty() ? kWholeAxis : kPartOfAxis};
  if (is_braced && holds_numbers(name)) {
    const auto value_of = [](const Operand& argument) { return argument.value; };
    return context.heap.make(ContainerKind::kSequence,
                             llvm::to_vector(llvm::map_range(arguments, value_of)));
  }
  if (name == "std::thread" || name == "std::jthread") {
    run_on_new_thread(context, arguments);
    return {};
  }
  if (name == "torch::data::Example") {
    if (arguments.size() == 1 && first.is<Objects>()) return context.heap.copy(first);
    return make_example(context, first, arguments.size() > 1 ? arguments[1].value : Value{});
  }
  if (Modelled dataset = make_library_dataset(context, name)) return *dataset;
  if (name == "torch::optim::OptimizerParamGroup") return first;
  if (torch::find_module(name) || torch::is_optimizer_class(name) ||
      torch::is_settings_class(name) || torch::find_guard(name)) {
    const Object* same = arguments.size() == 1 ? context.heap.first(first) : nullptr;
    if (same != nullptr && same->library_class == name && !same->record) return first;
    const ObjectId id = context.heap.create(Record{});
    initialize_library_base(context, id, name, arguments);
    return Value::object(id);
  }
  // Durations, IValues, indices and the like just carry their argument.
  const bool carries =
      arguments.size() == 1 && (torch::is_libtorch_name(name) || name == "std::variant" ||
                                name.starts_with("std::chrono") || first.is<Pointer>());
  if (carries) return first;
  note_pointers_handed(context, {}, arguments);
  return {};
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
        return Options{
            .device = text->constant ? torch::parse_device(*text->constant) : Device::kGpu,
            .may_be_cpu = !text->constant};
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
