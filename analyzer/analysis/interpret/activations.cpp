#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/module_calls.h"
#include "analyzer/analysis/models/remedies.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/ir/queries.h"

namespace trainlint::analysis {
namespace {

/// Under the same facts a function is entered this often, and further while it has cost little;
/// then its summary is used. So a program's cost grows with its code, not with its paths.
constexpr unsigned kFewestEntries = 6;
constexpr size_t kEffortPerContext = 2'000;
/// Skipping code that builds a model would leave layers out of it.
constexpr size_t kEffortPerBuildingContext = 50'000;
constexpr unsigned kDeepestCall = 4000;

CallRole role_of(const ir::Function& function, const Object* receiver) {
  if (function.role == ir::FunctionRole::kConstructor) return CallRole::kConstructor;
  const bool is_dataset =
      receiver != nullptr && receiver->library_class.starts_with("torch::data::");
  return is_dataset ? CallRole::kDataset : CallRole::kPlain;
}

}  // namespace

Value Interpreter::invoke(FunctionRef function, const Value& self,
                          llvm::ArrayRef<Operand> arguments) {
  if (Modelled result = call_remedy(*this, function, self, arguments)) return *result;
  if (skips(function, self, arguments)) return skip_call(function, self, arguments);
  // A loader's trial of a dataset records nothing, so the method is still to be checked.
  const bool is_trial =
      recorder.is_exploring() && role_of(*function.entity, heap.first(self)) == CallRole::kDataset;
  if (!is_trial && entered_.insert(function.entity).second)
    recorder.run().entered.push_back(function);
  return activate({.unit = function.unit, .function = function.entity, .self = self},
                  function->body, function->parameters, arguments,
                  &function.unit->types[function->result]);
}

size_t Interpreter::context_key(const void* code, llvm::ArrayRef<Operand> arguments) {
  const llvm::SmallVector<Tensor, 4> tensors = tensors_in(*this, arguments);
  const Surroundings around = recorder.surroundings();
  const ScopeId model_call = around.model_call;
  ScopeId loop = around.loop;
  while (!recorder.scope(loop).reaches_backward && recorder.scope(loop).above.loop != 0) {
    loop = recorder.scope(loop).above.loop;
  }
  const bool rare_in_loop = loop != 0 && around.rare > loop;
  // Where a model's call is not being recorded for a loop, all models of its class share summaries.
  const Object& outermost = heap[recorder.scope(model_call).call().module];
  const void* model = &outermost;
  const bool is_recorded = !recorder.is_exploring() && loop != 0 && loop < model_call;
  if (model_call != 0 && !is_recorded && !tensors.empty()) {
    model = outermost.record.entity;
    loop = 0;
  }
  const Modes modes = recorder.modes();
  llvm::hash_code key = llvm::hash_combine(code, loop, model, rare_in_loop, recorder.is_exploring(),
                                           modes.autocast, modes.grad);
  for (const Tensor& tensor : tensors) {
    key = llvm::hash_combine(key, tensor.device, tensor.dtype, tensor.layout);
  }
  for (const Operand& argument : arguments) {
    key = llvm::hash_combine(key, argument.value.is<Null>());
    if (const Object* object = heap.first(argument.value)) {
      key = llvm::hash_combine(key, object->closure() ? object->closure()->code.node : nullptr);
    }
    const auto* options = argument.value.as<Options>();
    if (options != nullptr) key = llvm::hash_combine(key, options->device, options->dtype);
  }
  return key;
}

Value Interpreter::reuse(const Summary& summary, llvm::ArrayRef<Operand> arguments) {
  const auto& [before, after] = *summary.modes;
  for (size_t i = 0; i < kModeCount; ++i) {
    if (before[i] == after[i]) continue;
    if (const auto* queue = after[i].as<Queue>()) {
      recorder.replay(*before[i].as<Queue>(), *queue);
    } else {
      recorder.set(static_cast<Mode>(i), after[i]);
    }
  }
  Value result = summary.result;
  // Constants were not part of the key, so this call's may differ.
  if (auto* number = result.as<Scalar>()) number->constant.reset();
  if (auto* text = result.as<Text>()) text->constant.reset();
  if (auto* tensor = result.as<Tensor>()) tensor->origin = 0;
  const CellId held = store.allocate(result);
  if (result.is<Tensor>() || result.is<Image>() ||
      (heap.first(result) != nullptr && !heap.first(result)->is_instance()))
    heap.forget(held);
  result = store.read(held);
  note_stand_ins(*this, result);
  buffers.give_away(result);
  for (const Operand& argument : arguments) {
    const bool may_change =
        argument.value.is<Tensor>() && (argument.type == nullptr || !argument.type->is_const);
    for (const CellId cell : may_change ? argument.place : Place{}) heap.forget(cell);
  }
  // A null result stays only for a null argument, as from a helper that moves a tensor if defined.
  const bool passes_it_on = !arguments.empty() && arguments.front().value.is<Null>();
  return result.is<Null>() && !passes_it_on ? Value{} : result;
}

bool Interpreter::recurses_to_train(ScopeId call) {
  const auto is_training_loop = [](const Scope& inner) {
    return inner.is_loop() && inner.reaches_backward;
  };
  return recorder.scope(call).reaches_backward && recorder.innermost_loop() < call &&
         llvm::none_of(llvm::drop_begin(recorder.run().scopes, call), is_training_loop);
}

void Interpreter::repeat_recursion(const Frame& frame, const ir::Node& body,
                                   llvm::ArrayRef<ir::Node> parameters,
                                   llvm::ArrayRef<Operand> arguments) {
  repeated_bodies_.insert(&body);
  repeat([&] {
    Operands changing(arguments.begin(), arguments.end());
    for (Operand& argument : changing) {
      const bool is_computed = argument.value.is<Scalar>() && argument.place.empty();
      if (is_computed) argument.value = Scalar{.counter_of = recorder.innermost_loop()};
    }
    activate(frame, body, parameters, changing, nullptr);
  });
  repeated_bodies_.erase(&body);
}

Value Interpreter::activate(Frame frame, const ir::Node& body, llvm::ArrayRef<ir::Node> parameters,
                            llvm::ArrayRef<Operand> arguments, const ir::Type* result_type) {
  const Object* receiver = heap.first(frame.self);
  const ObjectId self = receiver != nullptr ? frame.self.objects().front() : 0;
  const bool is_function = frame.function != nullptr && &body == &frame.function->body;
  const bool constructs = is_function && frame.function->role == ir::FunctionRole::kConstructor;
  if (open_calls.size() >= kDeepestCall) recorder.run().is_unfinished = true;
  if (const ScopeId outer = running_bodies_.lookup({&body, self});
      outer != 0 && !repeated_bodies_.contains(&body) && recurses_to_train(outer)) {
    running_bodies_.erase({&body, self});
    repeat_recursion(frame, body, parameters, arguments);
    running_bodies_[{&body, self}] = outer;
  }
  if (running_bodies_.contains({&body, self}) || open_calls.size() >= kDeepestCall ||
      effort_left_ == 0) {
    // A recursive call does what the outer one does, and most likely returns what it is given.
    llvm::SmallVector<Tensor, 4> given = tensors_in(*this, arguments);
    for (Tensor& tensor : given) tensor.forget_form();
    const bool returns_tensor =
        result_type != nullptr && result_type->kind == ir::TypeKind::kTensor;
    return returns_tensor && !given.empty() ? given.front() : Value{};
  }
  Summary& summary = summaries_[context_key(&body, arguments)];
  if (summary.modes) return reuse(summary, arguments);
  const bool may_be_last = !constructs && ++summary.times_entered >= kFewestEntries;
  const std::optional<ModeValues> before =
      may_be_last ? std::optional(recorder.get_all()) : std::nullopt;
  const size_t effort_before = effort_left_;
  const unsigned modules_before = modules_made;

  CallScope call;
  if (is_function) {
    call = {.callee = {frame.unit, frame.function},
            .receiver = self,
            .role = role_of(*frame.function, receiver),
            .is_named_step =
                llvm::is_contained(resolver_.input().step_functions, frame.function->name)};
  }
  const ScopeId id = recorder.enter(call);
  if (is_function && receiver != nullptr && receiver->module()) {
    note_module_call(*this, self, arguments);
  }
  open_calls.push_back({id, arguments});
  running_bodies_[{&body, self}] = id;
  frame.returns_reference = result_type != nullptr && result_type->is_reference;
  Value result = in_frame(std::move(frame), [&] {
    Value returned = run_body(body, parameters, arguments);
    return result_type != nullptr ? adapt(std::move(returned), *result_type) : returned;
  });
  running_bodies_.erase({&body, self});
  open_calls.pop_back();
  recorder.leave(id);
  summary.effort += effort_before - effort_left_;
  summary.builds = summary.builds || modules_made != modules_before;
  if (before && summary.effort > (summary.builds ? kEffortPerBuildingContext : kEffortPerContext)) {
    summary.result = result;
    summary.modes =
        std::make_unique<std::array<ModeValues, 2>>(std::array{*before, recorder.get_all()});
  }
  return result;
}

ObjectId Interpreter::buffer_of_number(const ir::Node& name) {
  const ir::Type& type = type_of(name.type);
  if (name.kind != ir::Kind::kLocal || !is_number(type.kind) || type.wrapper != ir::Wrapper::kNone)
    return 0;
  return frame_->addressed.emplace_back(&name, heap.create(Record{})).second;
}

void Interpreter::end_addressed_numbers(const ir::Node& body, llvm::ArrayRef<ir::Node> parameters,
                                        const Value& returned) {
  for (const auto& [name, buffer] : frame_->addressed) {
    if (!buffers.is_lent(buffer)) continue;
    const auto end_if_declared = [&](const ir::Node& node) {
      if (node.kind != ir::Kind::kDeclare || node.slot() != name->slot() || node.has(ir::kStatic) ||
          type_of(node.type).is_reference)
        return;
      recorder.site.statement = &node;
      point_at(node);
      buffers.end(buffer, returned);
    };
    llvm::for_each(parameters, end_if_declared);
    ir::walk(body, end_if_declared);
  }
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
    const ClassRef record =
        self->record ? resolver_.ancestor(self->record, function->owner) : ClassRef{};
    if (record) initialize_members(id, record, function->initializers);
    if (self->module()) recorder.scope(open_calls.back().scope).kind.get<CallScope>().module = id;
  }
  JumpTarget exit = open_target();
  frame_->on_return = &exit;
  flow_ = Flow::kNormal;
  execute(body);
  if (flow_ == Flow::kNormal) jump(&exit, Flow::kReturn);
  Value result = close_target(exit);
  for (const auto& [parameter, argument] : llvm::zip(parameters, arguments)) {
    const ir::Type& type = type_of(parameter.type);
    const bool is_own_copy = type.kind == ir::TypeKind::kSequence && !type.is_reference &&
                             !type.is_view && type.wrapper == ir::Wrapper::kNone &&
                             argument.node != nullptr &&
                             argument.node->kind == ir::Kind::kConstruct;
    if (!is_own_copy) continue;
    recorder.site.statement = &parameter;
    point_at(parameter);
    buffers.end_variable(slot(parameter).front(), result);
  }
  end_addressed_numbers(body, parameters, result);
  // Only a function that does nothing but fail is trusted never to return.
  if (frame_->has_branched) flow_ = Flow::kNormal;
  return result;
}

}  // namespace trainlint::analysis
