#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/torch/runtime.h"

namespace trainlint::analysis {

using ir::Kind;

void Interpreter::execute(const ir::Node& node) {
  if (node.kind != Kind::kBlock && node.at.line != 0) recorder.site.statement = &node;
  const llvm::SaveAndRestore start(statement_start, heap.next_id());
  const size_t temporaries = buffers.temporary_count();
  switch (node.kind) {
    case Kind::kBlock:
      block(node);
      break;
    case Kind::kDeclare:
      declare(node);
      break;
    case Kind::kUnpack:
      unpack(node, value(node.children[0]));
      break;
    case Kind::kIf:
      if (node.children[0].at.line != 0) recorder.site.statement = node.children.data();
      branch(node, truth_of(operand(node.children[0])), [&](bool holds) {
        const size_t owned = frame_->owned.size();
        execute(node.children[holds ? 1 : 2]);
        if (flow_ == Flow::kNormal) destroy_owned(owned);
        frame_->owned.resize(owned);
        return Value{};
      });
      break;
    case Kind::kSwitch:
      switch_statement(node);
      break;
    case Kind::kLoop:
      counted_loop(node);
      break;
    case Kind::kForEach:
      range_loop(node);
      break;
    case Kind::kTry:
      try_statement(node);
      break;
    case Kind::kReturn:
      return_statement(node, temporaries);
      break;
    case Kind::kBreak:
      jump(frame_->on_break, Flow::kBreak);
      break;
    case Kind::kContinue:
      jump(frame_->on_continue, Flow::kContinue);
      break;
    case Kind::kThrow:
      operands(node.children);
      flow_ = Flow::kThrow;
      break;
    case Kind::kCase:
      break;
    default:
      if (!run_log_macro(node)) expression_statement(node);
  }
  buffers.end_temporaries(temporaries, {});
}

void Interpreter::return_statement(const ir::Node& node, size_t temporaries) {
  Operand returned = node.children.empty() ? Operand{} : operand(node.children[0]);
  if (frame_->returns_reference) refer_to(returned.place);
  buffers.end_temporaries(temporaries, returned.value);
  if (flow_ == Flow::kNormal)
    jump(frame_->on_return, Flow::kReturn,
         as_chosen(std::move(returned.value), recorder.scope(recorder.scope()).is_branch()));
}

Operand Interpreter::watching_for_guard(const ir::Node& node, const ir::Node& place) {
  if (node.kind != Kind::kConstruct || type_of(node.type).kind != ir::TypeKind::kClass)
    return operand(node);
  const Modes before = recorder.modes();
  const size_t operations = recorder.run().operations.size();
  Operand made = operand(node);
  const Object* object = heap.first(made.value);
  if (object == nullptr || recorder.is_exploring() ||
      recorder.run().operations.size() != operations)
    return made;
  const Modes after = recorder.modes();
  const bool switches_mode = before.autocast != after.autocast || before.grad != after.grad;
  const std::optional<torch::Guard> own = torch::find_guard(object->library_class);
  if (own ? own != torch::Guard::kExcludeKeys
          : switches_mode && object->record && resolver_.destructor(object->record)) {
    recorder.run().guards.push_back(
        {{frame_->unit, frame_->function, &place, &place}, recorder.scope()});
  }
  return made;
}

void Interpreter::expression_statement(const ir::Node& node) {
  const Modes before = recorder.modes();
  const Value result = watching_for_guard(node, node).value;
  // An unnamed guard ends with its statement.
  if (node.kind == Kind::kConstruct &&
      (recorder.modes().autocast != before.autocast || recorder.modes().grad != before.grad))
    destroy(result);
  Operation& last = recorder.run().operations.back();
  const bool is_call = node.kind == Kind::kCall || node.kind == Kind::kMethodCall;
  // `x.to(device)` on a receiver of unknown type may just as well move a module.
  const ir::TypeKind kind = type_of(node.type).kind;
  const bool is_tensors =
      kind == ir::TypeKind::kTensor || (kind == ir::TypeKind::kUnknown && last.input != Tensor{});
  if (is_call && is_tensors && result.is<Tensor>() && last.site.node == &node &&
      last.scope == recorder.scope()) {
    last.use = ResultUse::kDiscarded;
  }
}

void Interpreter::block(const ir::Node& node) {
  const size_t owned = frame_->owned.size();
  for (const ir::Node& statement : node.children) {
    execute(statement);
    if (flow_ != Flow::kNormal) break;
  }
  if (node.has(ir::kUnscoped)) return;
  if (flow_ == Flow::kNormal) destroy_owned(owned);
  frame_->owned.resize(owned);
}

void Interpreter::declare(const ir::Node& node) {
  const ir::Type& type = type_of(node.type);
  const auto initial = [&] {
    point_at(node);
    return node.children.empty() ? Operand{default_value(type)}
                                 : watching_for_guard(node.children[0], node);
  };
  if (node.has(ir::kStatic) && torch::find_guard(type.name)) {
    bind(node, initial());  // It never ends.
    return;
  }
  if (node.has(ir::kStatic)) {
    if (!statics_.contains(&node)) {
      in_the_past([&] {
        const CellId cell = store.allocate(adapt(initial().value, type));
        statics_[&node] = cell;
        return Value{};
      });
    }
    slot(node) = {statics_.lookup(&node)};
    return;
  }
  if (type.kind == ir::TypeKind::kFunction && !type.is_reference) {
    // A lambda that calls itself captures the variable before that has a value.
    const CellId cell = store.allocate({});
    slot(node) = {cell};
    store.write(cell, adapt(initial().value, type));
    return;
  }
  const Operand first_value = initial();
  bind(node, first_value);
  if (!type.is_reference) buffers.note_holder(first_value.value, slot(node).front());
  // A `shared_ptr<void>` is made for its deleter.
  const bool is_scope_guard = type.kind == ir::TypeKind::kVoid && !node.children.empty() &&
                              node.children[0].kind == ir::Kind::kConstruct;
  const bool owns = !type.is_reference && first_value.place.empty() &&
                    (type.wrapper != ir::Wrapper::kPointer || is_scope_guard) &&
                    type.wrapper != ir::Wrapper::kModuleHolder;
  const bool is_buffer =
      type.kind == ir::TypeKind::kSequence && !type.is_view && type.wrapper == ir::Wrapper::kNone &&
      llvm::all_of(first_value.value.objects(), [&](ObjectId id) { return id >= statement_start; });
  if (owns && (is_buffer || type.kind == ir::TypeKind::kClass ||
               type.kind == ir::TypeKind::kUnknown || is_scope_guard)) {
    frame_->owned.push_back({slot(node).front(), &node, is_buffer});
  }
}

void Interpreter::bind(const ir::Node& variable, const Operand& initial) {
  const ir::Type& type = type_of(variable.type);
  Value adapted = adapt(initial.value, type);
  const bool is_alias = type.is_reference && !initial.place.empty() && adapted == initial.value;
  auto* number = adapted.as<Scalar>();
  if (number != nullptr && type.kind == ir::TypeKind::kInteger && !number->constant &&
      number->symbol == 0)
    number->symbol = recorder.new_symbol();
  Place place = is_alias ? initial.place : Place{store.allocate(std::move(adapted))};
  slot(variable) = std::move(place);
}

void Interpreter::unpack(const ir::Node& node, const Value& whole) {
  for (const auto& [i, binding] : llvm::enumerate(llvm::drop_begin(node.children))) {
    Place part;
    for (const ObjectId id : whole.objects()) {
      const Object& object = heap[id];
      if (object.record && i < object.record->fields.size()) {
        part.push_back(heap.field(id, object.record->fields[i].name));
      } else {
        llvm::append_range(part,
                           heap.elements(Value::object(id), Value::number(static_cast<double>(i))));
      }
    }
    const Operand initial = whole.is<Tensor>() ? Operand{whole} : at(part);
    bind(binding, initial);
    if (type_of(node.type).is_reference && !initial.place.empty()) slot(binding) = initial.place;
  }
}

void Interpreter::destroy_owned(size_t keep, const Value& returned) {
  for (size_t i = frame_->owned.size(); i > keep; --i) {
    const Owned variable = frame_->owned[i - 1];
    const Value held = store.read(variable.cell);
    if (!held.is<Image>() && (!held.is<Objects>() || held.objects() == returned.objects()))
      continue;
    recorder.site.statement = variable.declaration;
    point_at(*variable.declaration);
    if (variable.owns_buffer || held.is<Image>()) {
      buffers.end_variable(variable.cell, returned);
    } else {
      destroy(held);
    }
  }
}

Interpreter::JumpTarget Interpreter::open_target() {
  return {
      .checkpoint = store.open(), .owned_count = frame_->owned.size(), .scope = recorder.scope()};
}

void Interpreter::jump(JumpTarget* target, Flow flow, Value value) {
  if (target == nullptr) return;
  destroy_owned(target->owned_count, value);
  Path path = store.path_since(target->checkpoint);
  path.value = std::move(value);
  // One pass of a search may well come on every call:
  //   for (int entry : wanted) {
  //     if (entry == kind) return true;
  //   }
  const Scope& rare = recorder.scope(recorder.surroundings().rare);
  const bool ends_search = flow == Flow::kReturn &&
                           rare.branch().frequency.reason == Reason::kOnePass &&
                           rare.above.loop > target->scope;
  path.is_rare = recorder.is_rare_within(target->scope) && !ends_search;
  target->paths.push_back(std::move(path));
  flow_ = flow;
}

Value Interpreter::close_target(JumpTarget& target) {
  frame_->owned.resize(target.owned_count);
  recorder.resume(target.scope);
  if (!target.paths.empty()) flow_ = Flow::kNormal;
  return store.merge(target.checkpoint, target.paths);
}

}  // namespace trainlint::analysis
