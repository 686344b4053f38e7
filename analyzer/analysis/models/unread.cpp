#include "analyzer/analysis/models/unread.h"

#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/tensor_options.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

using ir::TypeKind;
using torch::is_one_of;

namespace {

bool registers_callback(llvm::StringRef function) {
  return llvm::any_of(llvm::split("subscri timer callback connect bind service", ' '),
                      [&](llvm::StringRef word) { return function.contains_insensitive(word); });
}

/// One that is registered outside any loop and updates weights is a step of the library's loop.
void run_callback(Context& context, std::string_view receiver, const Value& callback) {
  Recorder& recorder = context.recorder;
  const Site site = recorder.site;
  const auto first = static_cast<ScopeId>(recorder.run().scopes.size());
  context.call_value(callback, {});
  recorder.site = site;
  if (recorder.innermost_loop() != 0 || recorder.is_exploring() || !registers_callback(receiver))
    return;
  bool trains = false;
  for (const Scope& scope : llvm::drop_begin(recorder.run().scopes, first)) {
    if (scope.reaches_backward && scope.kind == ScopeKind::kLoop) return;
    trains = trains || (scope.reaches_backward && scope.reaches_update);
  }
  if (!trains) return;
  context.repeat([&] {
    recorder.scope(recorder.innermost_loop()).is_outside = true;
    context.call_value(callback, {});
  });
}

}  // namespace

Value call_plain(Context& context, const Call& call, llvm::ArrayRef<Operand> operands) {
  const bool writes_references =
      is_one_of(torch::leaf_of(call.name), "getline from_chars read fetch_add exchange");
  const bool formats = llvm::any_of(operands, [](const Operand& o) { return o.value.is<Text>(); });
  for (const Operand& operand : operands) {
    if (formats || call.name.ends_with("to_string")) note_shown(context, operand.value);
    if (const auto* pointer = operand.value.as<Pointer>()) {
      for (const CellId cell : pointer->target) context.heap.forget(cell);
    }
    for (const CellId cell : writes_references ? operand.place : Place{}) context.heap.forget(cell);
    const Object* object = context.heap.first(operand.value);
    if (object != nullptr && object->kind == ObjectKind::kFunction)
      run_callback(context, call.name, operand.value);
  }
  if (is_one_of(call.name,
                "cudaEventElapsedTime hipEventElapsedTime elapsed_time elapsed getElapsedTime "
                "getTimeMilli getTimeSec")) {
    context.recorder.run().other_timers.push_back(context.recorder.scope());
  }
  const Scalar derived = derived_from(operands);
  if (derived.interval != 0 && llvm::StringRef(call.name).contains_insensitive("sleep")) {
    context.recorder.run().intervals[derived.interval].is_compared = true;
  }
  const bool is_number = call.result_kind() == TypeKind::kInteger ||
                         call.result_kind() == TypeKind::kFloating ||
                         call.result_kind() == TypeKind::kUnknown;
  return derived.is_time() || (is_number && derived != Scalar{}) ? derived : Value{};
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

}  // namespace trainlint::analysis
