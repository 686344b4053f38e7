#include "analyzer/analysis/models/unread.h"

#include "analyzer/analysis/conventions.h"
#include "analyzer/analysis/models/raw_memory.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/tensor_options.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

using ir::TypeKind;

namespace {

/// A callback that is registered outside any loop and updates weights or runs a model is a pass of
/// a library's loop:
///     node.subscribe("batches", 1, [&](const Batch& batch) {
///       ...; loss.backward(); optimizer.step();
///     });
void run_callback(Context& context, std::string_view receiver, const Value& callback) {
  Recorder& recorder = context.recorder;
  const Site site = recorder.site;
  const auto first = static_cast<ScopeId>(recorder.run().scopes.size());
  context.call_value(callback, {});
  recorder.site = site;
  if (recorder.innermost_loop() != 0 || recorder.is_exploring() ||
      !follows(receiver, Convention::kRegistersCallback))
    return;
  bool is_pass = false;
  for (const Scope& scope : llvm::drop_begin(recorder.run().scopes, first)) {
    if (scope.reaches_backward && scope.is_loop()) return;
    const bool runs_model =
        scope.call().module != 0 && scope.computes && scope.call().role == CallRole::kPlain;
    is_pass = is_pass || runs_model || (scope.reaches_backward && scope.reaches_update);
  }
  if (!is_pass) return;
  context.repeat_unseen([&] { context.call_value(callback, {}); });
}

}  // namespace

Value call_plain(Context& context, const Call& call, llvm::ArrayRef<Operand> operands) {
  note_pointers_handed(context, call, operands);
  const bool writes_references = follows(call.name, Convention::kWritesArguments);
  const bool formats = follows(call.name, Convention::kFormats) ||
                       llvm::any_of(operands, [](const Operand& o) { return o.value.is<Text>(); });
  for (const Operand& operand : operands) {
    if (formats) note_shown(context, operand.value);
    if (const auto* pointer = operand.value.as<Pointer>()) {
      for (const CellId cell : pointer->target) context.heap.forget(cell);
    }
    for (const CellId cell : writes_references ? operand.place : Place{}) context.heap.forget(cell);
    const Object* object = context.heap.first(operand.value);
    if (object != nullptr && object->is_callable()) run_callback(context, call.name, operand.value);
  }
  if (follows(call.name, Convention::kReadsOtherTimer)) {
    context.recorder.run().other_timers.push_back(context.recorder.scope());
  }
  const Scalar derived = derived_from(operands);
  if (derived.duration != 0 && follows(call.name, Convention::kSleeps)) {
    context.recorder.run().durations[derived.duration].is_compared = true;
  }
  const bool is_number = call.result_kind() == TypeKind::kInteger ||
                         call.result_kind() == TypeKind::kFloating ||
                         call.result_kind() == TypeKind::kUnknown;
  return derived.is_time() || (is_number && derived != Scalar{}) ? derived : Value{};
}

void forget_receiver(Context& context, const Value& self, std::string_view signature) {
  if (signature.ends_with(" const")) return;
  for (const ObjectId id : self.objects()) {
    if (context.heap[id].module()) continue;
    for (const auto& field : context.heap[id].fields) context.heap.forget(field.second);
  }
}

Value call_unread(Context& context, std::string_view name, llvm::ArrayRef<Operand> operands,
                  const ir::Type* result) {
  context.recorder.note_host(HostAct::kRunsUnread);
  llvm::SmallVector<Tensor, 4> tensors = tensors_in(context, operands);
  const bool has_data = !tensors.empty();
  for (const Operand& operand : operands) {
    const bool is_const = operand.type != nullptr && operand.type->is_const;
    for (const CellId cell : is_const ? Place{} : operand.place) context.heap.forget(cell);
    context.buffers.give_away(operand.value);
    for (const ObjectId id : operand.value.objects()) {
      if (torch::is_optimizer_class(context.heap[id].library_class))
        tensors.push_back({Storage{}, Shape{}, Membership{.role = TensorRole::kParameter}});
      if (!context.heap[id].module()) continue;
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
  operation.result = {{.device = has_data ? operation.result.device : Device::kUnknown}};
  operation.result.is_unread = true;
  const Tensor output = finish(context, std::move(operation), Launch::kNone);
  return result != nullptr && result->kind == TypeKind::kTensor ? output : Value{};
}

}  // namespace trainlint::analysis
