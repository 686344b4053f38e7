#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/tensor_operators.h"
#include "analyzer/analysis/models/tensor_transfers.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using ir::Kind;

/// Assigning to such a result copies into its memory; to any other call's, it rebinds a variable.
bool makes_view(const ir::Node& target) {
  if (target.kind == Kind::kIndex) return true;
  const std::string_view name = torch::leaf_of(target.name);
  return torch::find_operator(name) != nullptr || torch::is_one_of(name, "index grad mutable_grad");
}

/// Evaluating it again does nothing.
bool is_plain_name(const ir::Node& node) {
  if (node.kind == Kind::kField || (node.kind == Kind::kUnary && node.name == "*"))
    return is_plain_name(node.children[0]);
  return node.kind == Kind::kLocal || node.kind == Kind::kThis || node.kind == Kind::kGlobal;
}

/// Whether a variable's new value holds its old one:
///     total = total + loss;
///     history = torch::cat({history, loss});
bool extends(const ir::Node& value, const ir::Node& variable) {
  const auto is_variable = [&](const ir::Node& node) {
    return node.kind == variable.kind && node.name == variable.name;
  };
  if (value.kind == Kind::kBinary) return value.name == "+" && is_variable(value.children[0]);
  if (value.kind != Kind::kCall || value.children.empty() ||
      !torch::is_one_of(torch::leaf_of(value.name), "cat concat hstack vstack"))
    return false;
  const ir::Node* list = value.children.data();
  while (list->children.size() == 1) list = list->children.data();
  return llvm::any_of(list->children, [&](const ir::Node& part) {
    return is_variable(part.has(ir::kCopy) ? part.children[0] : part);
  });
}

/// `options.bias() = false` does what `options.bias(false)` does.
bool is_layer_option(const ir::Node& target) {
  return target.kind == Kind::kMethodCall && target.children.size() == 1 &&
         target.owner.starts_with("torch::nn::") && torch::is_settings_class(target.owner);
}

}  // namespace

Operand Interpreter::assignment(const ir::Node& node) {
  const Operand source = operand(node.children[1]);
  if (const ir::Node& getter = node.children[0]; is_layer_option(getter)) {
    const Value options = dereferenced(operand(getter.children[0])).value;
    call_method(options, getter.name, {node.name == "=" ? source : Operand{Scalar{}}});
    return {};
  }
  Operand target = operand(node.children[0]);
  point_at(node);
  const std::string_view op = node.name;
  if (op == "=") {
    const Object* tie = target.place.empty() ? heap.first(target.value) : nullptr;
    if (tie != nullptr && tie->is(ContainerKind::kTie)) {
      assign_through(*tie, source.value);
    } else if (target.place.empty() && target.value.is<Tensor>()) {
      if (makes_view(node.children[0]))
        note_written_into(node.children[0],
                          write_into_view(*this, *target.value.as<Tensor>(), source));
    } else {
      const bool copies = !source.place.empty() && target.type->wrapper == ir::Wrapper::kNone &&
                          is_object(target.type->kind);
      if (extends(node.children[1], node.children[0])) note_sum(target, source.value);
      // The variable may be a reference to a parameter's gradient.
      if (!source.value.or_default<Tensor>().from_gradient)
        note_write(*this, target.value.or_default<Tensor>());
      if (node.children[0].kind == Kind::kField) note_member_assigned(node, target, source.value);
      if (target.place.size() == 1 && target.value.is<Image>())
        buffers.end_variable(target.place.front(), source.value);
      target.value = as_chosen(adapt(copies ? heap.copy(source.value) : source.value, *target.type),
                               recorder.scope(recorder.scope()).is_branch());
      assign(target, target.value);
    }
    return target;
  }
  if (target.value.is<Tensor>() || source.value.is<Tensor>()) {
    if (!target.value.is<Tensor>()) target.value = source.value;
    const Value result = apply_tensor_operator(*this, op, {target, source});
    if (op == "+=") note_sum(target, result);
    if (target.place.empty()) note_written_into(node.children[0], result);
    target.value = result;
    return target;
  }
  target.value = apply_scalar_operator(*this, op.substr(0, op.size() - 1), target, source);
  if (op == "+=" && source.value.constant() == 1) {
    for (const CellId cell : target.place) store.write(cell, target.value);
  } else {
    assign(target, target.value);
  }
  return target;
}

void Interpreter::note_member_assigned(const ir::Node& assignment, const Operand& member,
                                       const Value& given) {
  Value before = member.value;
  if (member.place.size() == 1) {
    const CellId cell = member.place.front();
    buffers.note_member(given, cell);
    // A loop's earlier pass has replaced it already.
    if (before.or_default<Tensor>().owner != 0) replaced_weights_[cell] = *before.as<Tensor>();
    if (replaced_weights_.contains(cell)) before = replaced_weights_.at(cell);
  }
  if (before.or_default<Tensor>().owner == 0) return;
  const ir::Node& object = assignment.children[0].children[0];
  const Value holder = is_plain_name(object) ? dereferenced(operand(object)).value : Value{};
  point_at(assignment);
  note_replaced(*this, holder, before, given);
}

void Interpreter::note_written_into(const ir::Node& part, const Value& written) {
  const ir::Node* whole = &part;
  while (whole->kind == Kind::kIndex || whole->kind == Kind::kMethodCall)
    whole = whole->children.data();
  if (is_plain_name(*whole))
    note_part_written(*this, operand(*whole).place, written.or_default<Tensor>());
}

Value Interpreter::as_chosen(Value value, bool is_conditional) const {
  auto* options = value.as<Options>();
  if (options != nullptr && options->device == Device::kGpu && is_conditional &&
      recorder.has_asked_for_gpu())
    options->may_be_cpu = true;
  return value;
}

void Interpreter::assign_through(const Object& tie, const Value& whole) {
  for (const auto& [i, item] : llvm::enumerate(tie.items)) {
    const Place cells = heap.elements(whole, Value::number(static_cast<double>(i)));
    const Value part = whole.is<Tensor>() ? whole : store.read(cells);
    const Object* nested = heap.first(store.read(item.cell));
    if (nested != nullptr && nested->is(ContainerKind::kTie) && nested != &tie) {
      assign_through(*nested, part);
    } else {
      assign({.place = {item.cell}}, part);
    }
  }
}

void Interpreter::assign(const Operand& target, Value value) {
  if (target.place.size() == 1) {
    const CellId cell = target.place.front();
    recorder.note_reset(cell);
    const auto* count = store.read(cell).as<Scalar>();
    const bool counts_passes = count != nullptr && count->counter_of != 0 &&
                               count->counter_of == recorder.innermost_loop();
    if (counts_passes && value.constant() == 0) recorder.note_fresh_start(cell);
  }
  buffers.note_holder(value, target.place.size() == 1 ? target.place.front() : 0);
  const auto* tensor = value.as<Tensor>();
  // Of several cells only one is written; but a list that is moved to the host is moved whole.
  const bool replaces =
      target.place.size() == 1 || (tensor != nullptr && tensor->device == Device::kCpu);
  for (const CellId cell : target.place) {
    Value written = replaces ? value : join(store.read(cell), value);
    if (auto* one_of_several = written.as<Tensor>();
        one_of_several != nullptr && target.place.size() > 1)
      one_of_several->forget_form();
    store.write(cell, std::move(written));
  }
}

void Interpreter::note_sum(const Operand& sum, const Value& total) {
  const auto* before = sum.value.as<Tensor>();
  if (before == nullptr || !total.is<Tensor>() || sum.place.size() != 1) return;
  note_gathered(*this, sum.place.front(), *before, *total.as<Tensor>());
}

}  // namespace trainlint::analysis
