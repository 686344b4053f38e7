#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/tensors.h"

namespace trainlint::analysis {
namespace {

/// A function is entered this often under the same facts; then its summary is used. So the cost
/// of a program grows with its code, however many paths its calls have.
constexpr unsigned kEntriesPerContext = 48;
constexpr unsigned kDeepestCall = 4000;

}  // namespace

Value Interpreter::invoke(FunctionRef function, const Value& self,
                          llvm::ArrayRef<Operand> arguments) {
  entered_.insert(function.entity);
  return activate({.unit = function.unit, .function = function.entity, .self = self},
                  function->body, function->parameters, arguments,
                  &function.unit->types[function->result]);
}

size_t Interpreter::context_key(const void* code, llvm::ArrayRef<Operand> arguments) {
  ScopeId loop = 0;
  ObjectId model = 0;
  bool found_step = false;
  bool is_rare = false;
  bool rare_in_loop = false;
  for (ScopeId id = recorder.scope(); id != 0; id = recorder.scope(id).parent) {
    const Scope& scope = recorder.scope(id);
    is_rare = is_rare || scope.is_rare || scope.resets_its_test;
    if (scope.module != 0) model = scope.module;
    if (scope.kind != ScopeKind::kLoop || found_step) continue;
    loop = id;
    rare_in_loop = is_rare;
    found_step = scope.reaches_backward;
  }
  const Modes modes = recorder.modes();
  llvm::hash_code key = llvm::hash_combine(code, loop, model, rare_in_loop, recorder.is_exploring(),
                                           modes.autocast, modes.grad);
  for (const Tensor& tensor : tensors_in(*this, arguments)) {
    key = llvm::hash_combine(key, tensor.device, tensor.dtype, tensor.layout);
  }
  for (const Operand& argument : arguments) {
    const auto* options = argument.value.as<Options>();
    if (options != nullptr) key = llvm::hash_combine(key, options->device, options->dtype);
  }
  return key;
}

Value Interpreter::reuse(const Summary& summary) {
  for (size_t i = 0; i < kModeCount; ++i) {
    if (summary.before[i] == summary.after[i]) continue;
    if (const auto* queue = summary.after[i].as<Queue>()) {
      recorder.replay(*summary.before[i].as<Queue>(), *queue);
    } else {
      recorder.set(static_cast<Mode>(i), summary.after[i]);
    }
  }
  Value result = summary.result;
  // Constants were not part of the key, so this call's may differ.
  if (auto* number = result.as<Scalar>()) number->constant.reset();
  if (auto* text = result.as<Text>()) text->constant.reset();
  if (auto* tensor = result.as<Tensor>()) tensor->origin = 0;
  return result.is<Null>() ? Value{} : result;
}

Value Interpreter::activate(Frame frame, const ir::Node& body, llvm::ArrayRef<ir::Node> parameters,
                            llvm::ArrayRef<Operand> arguments, const ir::Type* result_type) {
  const Object* receiver = heap.first(frame.self);
  const ObjectId self = receiver != nullptr ? frame.self.objects().front() : 0;
  const bool is_function = frame.function != nullptr && &body == &frame.function->body;
  const bool constructs = is_function && frame.function->role == ir::FunctionRole::kConstructor;
  if (call_depth_ >= kDeepestCall) recorder.run().is_unfinished = true;
  if (active_.lookup({&body, self}) > 0 || call_depth_ >= kDeepestCall || effort_left_ == 0) {
    // A recursive call does what the outer one does, and most likely returns what it is given.
    const llvm::SmallVector<Tensor, 4> given = tensors_in(*this, arguments);
    const bool returns_tensor =
        result_type != nullptr && result_type->kind == ir::TypeKind::kTensor;
    return returns_tensor && !given.empty() ? given.front() : Value{};
  }
  Summary& summary = summaries_[context_key(&body, arguments)];
  if (!constructs && summary.times_entered >= kEntriesPerContext) return reuse(summary);
  const bool is_last_entry = ++summary.times_entered == kEntriesPerContext;
  if (is_last_entry) summary.before = summary.after = recorder.get_all();

  const ScopeId id = recorder.enter(ScopeKind::kCall);
  if (is_function) {
    Scope& scope = recorder.scope(id);
    if (receiver != nullptr && receiver->module) scope.module = self;
    scope.is_dataset = receiver != nullptr && receiver->library_class.starts_with("torch::data::");
    scope.is_named_step =
        llvm::is_contained(resolver_.symbols().input().step_functions, frame.function->name);
  }
  ++call_depth_;
  ++active_[{&body, self}];
  Value result = in_frame(std::move(frame), [&] {
    Value returned = run_body(body, parameters, arguments);
    return result_type != nullptr ? adapt(std::move(returned), *result_type) : returned;
  });
  --active_[{&body, self}];
  --call_depth_;
  recorder.leave(id);
  if (is_last_entry) {
    summary.result = result;
    summary.after = recorder.get_all();
  }
  return result;
}

Value Interpreter::run_body(const ir::Node& body, llvm::ArrayRef<ir::Node> parameters,
                            llvm::ArrayRef<Operand> arguments) {
  for (const auto& [i, parameter] : llvm::enumerate(parameters)) {
    if (i < arguments.size()) {
      bind(parameter, arguments[i]);
    } else {
      bind(parameter, parameter.children.empty() ? Operand{} : operand(parameter.children[0]));
    }
  }
  const ir::Function* function = frame_->function;
  const Object* self = heap.first(frame_->self);
  if (self != nullptr && function != nullptr && &body == &function->body &&
      function->role == ir::FunctionRole::kConstructor) {
    const ObjectId id = frame_->self.objects().front();
    // An instance's constructor may be the template's, whose class has no arguments.
    const bool is_own =
        without_template_arguments(self->record ? self->record->name : "") == function->owner;
    const ClassRef record =
        is_own ? self->record : resolver_.record(function->owner, *frame_->unit);
    if (record) initialize_members(id, record, function->initializers);
    if (self->module) recorder.scope(recorder.scope()).module = id;
  }
  JumpTarget exit = open_target();
  frame_->on_return = &exit;
  flow_ = Flow::kNormal;
  execute(body);
  if (flow_ == Flow::kNormal) jump(&exit, Flow::kReturn);
  Value result = close_target(exit);
  // Only a function that does nothing but fail is trusted never to return.
  if (frame_->has_branched) flow_ = Flow::kNormal;
  return result;
}

}  // namespace trainlint::analysis
