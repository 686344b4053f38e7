#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <array>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/containers.h"
#include "analyzer/analysis/models/datasets.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/ir/queries.h"

namespace trainlint::analysis {
namespace {

/// A value that holds on any pass, given those before and after the first.
Value widened(const Value& before, const Value& after, ScopeId loop) {
  Value result = join(before, after);
  if (auto* tensor = result.as<Tensor>(); tensor != nullptr && before != after)
    tensor->is_carried = true;
  auto* number = result.as<Scalar>();
  if (number == nullptr || number->constant || number->is_time()) return result;
  const std::optional<double> first = before.constant();
  const std::optional<double> later = after.constant();
  // A flag that the first pass flips stays flipped:
  //   for (...) {
  //     if (first) { ...; first = false; }
  //   }
  if (first && later && *first + *later == 1)
    number->rarity = {Reason::kFirstPassFlag, *later == 0};
  if (number->read_by == 0) number->counter_of = loop;
  return result;
}

bool may_have_effects(const ir::Node& root) {
  return ir::contains(root, [](const ir::Node& node) {
    return node.kind == ir::Kind::kUnary || node.kind == ir::Kind::kAssign || is_call(node.kind) ||
           is_statement(node.kind);
  });
}

/// Whether the loop goes over a few constants that its body only compares. Each gets its own pass:
///     for (const std::string phase : {"train", "val"}) {
///       if (phase == "train") loss.backward();
///     }
bool lists_phases(Context& context, const ir::Node& loop, const Value& range) {
  constexpr size_t kMostPhases = 3;
  const ir::Node& variable = loop.children[0];
  const Object* list = context.heap.first(range);
  if (list == nullptr || !list->has_exact_items || list->items.empty() ||
      list->items.size() > kMostPhases) {
    return false;
  }
  const auto is_phase = [&](const Item& item) {
    const Value& value = context.store.read(item.cell);
    if (const auto* text = value.as<Text>()) return text->constant.has_value();
    return context.type_of(variable.type).kind == ir::TypeKind::kBool && value.constant();
  };
  const auto looks_inside = [&](const ir::Node& use) {
    const bool may_parse = use.kind == ir::Kind::kMethodCall || use.kind == ir::Kind::kIndex ||
                           (use.kind == ir::Kind::kCall && use.has(ir::kLibrary));
    return may_parse && !use.children.empty() && use.children[0].kind == ir::Kind::kLocal &&
           use.children[0].slot() == variable.slot();
  };
  return llvm::all_of(list->items, is_phase) && !ir::contains(loop.children[2], looks_inside);
}

}  // namespace

void Interpreter::explore(ScopeId loop, llvm::function_ref<void()> body) {
  const Store::Checkpoint checkpoint = store.open();
  recorder.begin_exploring();
  body();
  recorder.end_exploring();
  Path path = store.path_since(checkpoint);
  store.rewind(checkpoint);
  for (auto& [cell, after] : path.changes) {
    if (store.merge_of(cell) == Merge::kJoin) after = widened(store.read(cell), after, loop);
  }
  store.merge(checkpoint, {path});
}

void Interpreter::run_pass(llvm::function_ref<void()> body) {
  JumpTarget next = open_target();
  JumpTarget* const outer = std::exchange(frame_->on_continue, &next);
  body();
  if (flow_ == Flow::kNormal) {
    jump(&next, Flow::kContinue);
  } else {
    mark_if_leaving(recorder.scope());
  }
  frame_->on_continue = outer;
  close_target(next);
  flow_ = Flow::kNormal;
}

void Interpreter::loop(llvm::function_ref<void(int)> pass, int recorded_passes,
                       const ir::Node* increment) {
  frame_->has_branched = true;
  JumpTarget exit = open_target();
  const ScopeId id = exit.loop = recorder.enter(LoopScope{.first_cell = store.next_cell()});
  JumpTarget* const outer_break = std::exchange(frame_->on_break, &exit);
  const ScopeId outer_loop = frame_->outermost_loop;
  if (outer_loop == 0) frame_->outermost_loop = id;
  const auto whole_pass = [&](int number) {
    run_pass([&] { pass(number); });
    if (increment != nullptr) operand(*increment);
    flow_ = Flow::kNormal;
  };

  // The counter first, so that exploring does not take its first value for its only one.
  if (increment != nullptr) explore(id, [&] { operand(*increment); });
  const size_t returns = frame_->on_return != nullptr ? frame_->on_return->paths.size() : 0;
  explore(id, [&] { whole_pass(-1); });
  const bool is_paced = recorder.queue().wait > recorder.scope(id).begin;
  recorder.scope(id).kind.get<LoopScope>().is_paced = is_paced;
  if (!recorder.is_exploring()) {
    exit.paths.clear();
    if (frame_->on_return != nullptr) frame_->on_return->paths.resize(returns);
    for (int number = 0; number < recorded_passes; ++number) whole_pass(number);
  }

  recorder.leave(id);
  jump(&exit, Flow::kBreak);
  frame_->outermost_loop = outer_loop;
  frame_->on_break = outer_break;
  close_target(exit);
  if (is_paced) {
    Queue queue = recorder.queue();
    queue.paced_loop = id;
    recorder.set(Mode::kQueue, queue);
  }
}

void Interpreter::repeat(llvm::function_ref<void()> body) {
  const Site site = recorder.site;
  loop([&](int /*number*/) {
    recorder.site = site;
    body();
  });
}

/// Also notes the bound of a loop such as `for (int i = 0; i < 3; ++i)`.
void Interpreter::test_condition(const ir::Node& condition) {
  if (condition.at.line != 0) recorder.site.statement = &condition;
  if (condition.kind != ir::Kind::kBinary || !torch::is_one_of(condition.name, "< <=")) {
    operand(condition);
    return;
  }
  const std::array sides = {operand(condition.children[0]), operand(condition.children[1])};
  point_at(condition);
  if (sides[0].value.is<Tensor>() || sides[1].value.is<Tensor>()) return;
  apply_scalar_operator(*this, condition.name, sides[0], sides[1]);
  const uint32_t limit =
      sides[0].value.or_default<Scalar>().counter_of != 0 ? size_of(sides[1].value) : 0;
  recorder.scope(recorder.innermost_loop()).kind.get<LoopScope>().most_passes =
      limit + (limit != 0 && condition.name == "<=" ? 1 : 0);
}

void Interpreter::counted_loop(const ir::Node& node) {
  const ir::Node& condition = node.children[0];
  if (!may_have_effects(condition) && value(condition).constant() == 0) return;
  point_at(node);
  const ScopeId outer = recorder.innermost_loop();
  const bool may_drain = outer != 0 && node.children[1].kind == ir::Kind::kEmpty;
  const Site site = recorder.site;
  const ScopeId around = may_drain ? recorder.enter(BranchScope{{Rate::kAlways}}) : 0;
  ObjectId tested = 0;
  loop(
      [&](int /*number*/) {
        last_tested_container = 0;
        test_condition(condition);
        tested = last_tested_container;
        execute(node.children[2]);
      },
      1, &node.children[1]);
  if (around == 0) return;
  recorder.leave(around);
  // A queue that the outer loop does not fill is empty on most of its passes:
  //   while (!requests.empty()) {
  //     serve(requests.front()); requests.pop_front();
  //   }
  const Object& queue = heap[tested];
  if (queue.last_popped > recorder.scope(around).begin && queue.born_in < outer &&
      queue.last_filled < recorder.scope(outer).begin) {
    recorder.scope(around).kind.get<BranchScope>().frequency.add_evidence(Reason::kQueuedWork,
                                                                          site);
  }
}

Place Interpreter::range_items(const Operand& range) {
  if (range.value.is<Tensor>()) return {store.allocate(range.value)};
  const Object* object = heap.first(range.value);
  if (object == nullptr || !object->record || !object->items.empty()) {
    return iterated_items(*this, range.value);
  }
  const Value iterator = call_method(range.value, "begin", {});
  if (const auto* pointer = iterator.as<Pointer>()) return pointer->target;
  return {
      store.allocate(iterator.is<Objects>() ? call_method(iterator, "operator*", {}) : Value{})};
}

void Interpreter::range_loop(const ir::Node& node) {
  const ir::Node& variable = node.children[0];
  const Operand range = dereferenced(operand(node.children[1]));
  point_at(node);
  const Place items = range_items(range);
  const Object* container = heap.first(range.value);
  const bool is_loader = container != nullptr && container->library_class == kLoaderClass;
  // Layers run one after another, each on the output of the last.
  const bool holds_modules = !items.empty() && llvm::all_of(items, [&](CellId cell) {
    const Object* item = heap.first(store.read(cell));
    return item != nullptr && item->module();
  });
  const bool holds_phases = !in_phase_ && lists_phases(*this, node, range.value);
  const llvm::SaveAndRestore only_outermost(in_phase_, in_phase_ || holds_phases);
  const bool is_unrolled = holds_modules || holds_phases;
  loop(
      [&](int number) {
        Operand item = at(is_unrolled && number >= 0 ? Place{items[number]} : items);
        auto& scope = recorder.scope(recorder.innermost_loop()).kind.get<LoopScope>();
        if (holds_modules) scope.passes = Passes::kModules;
        if (container != nullptr && container->has_exact_items)
          scope.most_passes = container->items.size();
        if (is_loader) {
          item = {heap.copy(item.value)};
          scope.loader = container->kind.or_default<Container>().made_by;
        }
        if (item.value.is<Unknown>() && type_of(variable.type).name == "torch::data::Example") {
          item = {outside_value(type_of(variable.type), *frame_->unit)};
        }
        item.value = adapt(item.value, type_of(variable.type));
        if (auto* counter = item.value.as<Scalar>();
            counter != nullptr && !counter->is_time() && !holds_phases) {
          item = {Scalar{.counter_of = recorder.innermost_loop()}};
        }
        if (variable.kind == ir::Kind::kUnpack) {
          unpack(variable, item.value);
        } else if (variable.kind == ir::Kind::kDeclare) {
          bind(variable, item);
        }
        execute(node.children[2]);
      },
      is_unrolled ? static_cast<int>(items.size()) : 1);
}

}  // namespace trainlint::analysis
