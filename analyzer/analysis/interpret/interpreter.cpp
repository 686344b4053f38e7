#include "analyzer/analysis/interpret/interpreter.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/library_values.h"
#include "analyzer/analysis/models/opencv.h"
#include "analyzer/analysis/shapes/shapes.h"
#include "analyzer/ir/queries.h"

namespace trainlint::analysis {
namespace {

/// Nodes evaluated per program. The largest public trainers need a small part of it.
constexpr size_t kEffortLimit = 40'000'000;

}  // namespace

Interpreter::Interpreter(Resolver& resolver, HostCode& host_code, Run& run)
    : Context(run), resolver_(resolver), host_code_(host_code), effort_left_(kEffortLimit) {}

void Interpreter::run_program() {
  Run& run = recorder.run();
  const FunctionRef entry = run.entry.function;
  run.has_named_steps = !resolver_.input().step_functions.empty();
  in_frame({.unit = entry.unit, .function = entry.entity}, [&] {
    Value self;
    if (entry->role != ir::FunctionRole::kFree) {
      if (const ClassRef owner = resolver_.record(entry->owner, *entry.unit))
        self = outside_object(owner);
    }
    const auto call = [&] {
      const Operands arguments = outside_arguments(entry);
      point_at(entry->body);
      invoke(entry, self, arguments);
    };
    point_at(entry->body);
    if (!run.entry.is_repeated) {
      call();
    } else {
      repeat_unseen(call);
    }
    return Value{};
  });
}

bool Interpreter::spend_effort() {
  if (effort_left_ == 0) {
    recorder.run().is_unfinished = true;
    return false;
  }
  --effort_left_;
  return true;
}

void Interpreter::point_at(const ir::Node& node) {
  recorder.site.unit = frame_->unit;
  recorder.site.function = frame_->function;
  if (node.at.line != 0) recorder.site.node = &node;
}

bool Interpreter::is_watched(const Site& site) const {
  const std::optional<SourceLine>& watched = resolver_.input().watched;
  return watched && site.node != nullptr && watched->holds(*site.unit, site.node->at);
}

Value Interpreter::in_frame(Frame frame, llvm::function_ref<Value()> evaluate) {
  Frame* const caller = std::exchange(frame_, &frame);
  const Site site = recorder.site;
  if (frame.unit != site.unit) recorder.site = {.unit = frame.unit, .function = frame.function};
  Value result = evaluate();
  recorder.site = site;
  frame_ = caller;
  return result;
}

Value Interpreter::in_the_past(llvm::function_ref<Value()> evaluate) {
  const CellId first_cell = store.next_cell();
  const ModeValues modes = recorder.get_all();
  const ScopeId scope = recorder.scope();
  recorder.resume(0);
  recorder.begin_exploring();
  Value result = evaluate();
  recorder.end_exploring();
  recorder.resume(scope);
  recorder.set_all(modes);
  store.backdate_from(first_cell);
  flow_ = Flow::kNormal;
  return result;
}

Value Interpreter::type_test(const ir::Node& node) {
  const Object* self = heap.first(frame_->self);
  if (self == nullptr || !self->record || frame_->function == nullptr) return Scalar{};
  llvm::StringRef arguments = self->record->name;
  if (!arguments.consume_front(frame_->function->owner + "<") || !arguments.consume_back(">") ||
      arguments.contains('<'))
    return Scalar{};
  llvm::SmallVector<llvm::StringRef> parts;
  arguments.split(parts, ", ");
  return node.slot() < parts.size() ? Value::number(parts[node.slot()] == node.signature ? 1 : 0)
                                    : Scalar{};
}

Operand Interpreter::global(const ir::Node& node) {
  if (const std::optional<Options> constant = torch::find_constant(node.name)) {
    if (constant->device == Device::kGpu) recorder.note_gpu_mentioned();
    if (constant->layout == Layout::kChannelsLast) recorder.run().mentions_channels_last = true;
    return {*constant};
  }
  if (torch::is_one_of(node.name, "at::indexing::None torch::indexing::None"))
    return {Text{kNewAxis}};
  if (torch::is_one_of(node.name, "at::indexing::Ellipsis torch::indexing::Ellipsis"))
    return {Text{kOtherAxes}};
  if (const auto code = node.has(ir::kUnresolved) ? matrix_type_named(node.name) : std::nullopt)
    return {Value::number(*code)};
  if (node.name == ir::kTypeTest) return {type_test(node)};
  const GlobalRef defined =
      node.has(ir::kLibrary) ? GlobalRef{} : resolver_.global(node.name, *frame_->unit);
  if (!defined) return {};
  // Each unit has its own copy of a header's variable; the entry's stands for them all.
  const GlobalRef shared = resolver_.global(node.name, *recorder.run().entry.function.unit);
  const GlobalRef variable = shared && shared.same_source(defined) ? shared : defined;
  if (const CellId known = statics_.lookup(variable.entity)) return at({known});
  CellId cell = 0;
  in_the_past([&] {
    cell = statics_[variable.entity] = store.allocate({});
    return in_frame({.unit = variable.unit}, [&] {
      const ir::Type& type = type_of(variable->type);
      const Value initial =
          variable->children.empty() ? default_value(type) : value(variable->children[0]);
      store.write(cell, adapt(initial, type));
      // A library's caller may have set it through any other function.
      if (!type.is_const && (recorder.run().entry.is_library || is_registered_flag(variable)))
        heap.forget(cell, 1);
      return Value{};
    });
  });
  return at({cell});
}

Value Interpreter::adapt(Value value, const ir::Type& type) {
  const Object* list = type.kind == ir::TypeKind::kClass ? heap.first(value) : nullptr;
  const bool is_bare_list = list != nullptr && list->library_class == kBareList;
  if (!is_bare_list) return adapt_to_library_type(std::move(value), type);
  Operands items;
  for (const Item& item : list->items) items.push_back({store.read(item.cell)});
  return construct(type, items);
}

}  // namespace trainlint::analysis
