#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/analysis/interpret/interpreter.h"

namespace trainlint::analysis {

void Interpreter::mark_if_leaving(ScopeId arm) {
  auto* branch = recorder.scope(arm).kind.as<BranchScope>();
  if (branch == nullptr) return;
  if (flow_ == Flow::kThrow) branch->leaves = BranchScope::kEveryLoop;
  if (flow_ == Flow::kReturn) branch->leaves = frame_->outermost_loop;
  if (flow_ == Flow::kBreak) branch->leaves = frame_->on_break->loop;
}

Value Interpreter::branch(const ir::Node& node, const Scalar& test,
                          llvm::function_ref<Value(bool)> arm) {
  frame_->has_branched = true;
  if (test.constant) {
    const bool holds = *test.constant != 0;
    const ScopeId outer = recorder.scope();
    const ScopeId scope = recorder.enter(BranchScope{{Rate::kAlways}});
    Value result = arm(holds);
    // A check that always fails means that something was missed, not that the program ends here.
    if (flow_ == Flow::kThrow) {
      mark_if_leaving(scope);
      flow_ = Flow::kNormal;
    }
    if (recorder.scope() == scope) recorder.resume(outer);
    return result;
  }
  const ScopeId outer = recorder.scope();
  const Store::Checkpoint checkpoint = store.open();
  llvm::SmallVector<Path, 2> paths;
  Flow weakest_jump = Flow::kThrow;
  ScopeId survivor = outer;
  ScopeId first_arm = 0;
  for (const bool holds : {true, false}) {
    recorder.resume(outer);
    point_at(node);
    BranchScope taken{.frequency = Frequency::of_arm(test.rarity, holds, recorder.site),
                      .other_arm = first_arm};
    if (test.when_missing ? test.when_missing == holds : taken.frequency.rate != Rate::kUsually) {
      taken.tested = test.sources;
    }
    const ScopeId id = recorder.enter(taken);
    if (holds) {
      first_arm = id;
    } else {
      recorder.scope(first_arm).kind.get<BranchScope>().other_arm = id;
    }
    const Scope& scope = recorder.scope(id);
    Value result = arm(holds);
    if (flow_ == Flow::kNormal) {
      paths.push_back(store.path_since(checkpoint));
      paths.back().value = std::move(result);
      paths.back().is_rare = scope.is_rare() || scope.is_on_interval();
      // A single pass is usually the last, so no step follows a mode that it sets.
      for (auto& [cell, after] : paths.back().changes) {
        if (taken.frequency.reason == Reason::kOnePass &&
            store.merge_of(cell) == Merge::kScheduledSetting)
          after = Scalar{};
      }
      survivor = recorder.scope();
    } else {
      mark_if_leaving(id);
      weakest_jump = std::min(weakest_jump, flow_);
      flow_ = Flow::kNormal;
    }
    store.rewind(checkpoint);
  }
  // After an early `continue` or `return`, what follows runs only as often as the other arm.
  const bool is_guard = paths.size() == 1 && weakest_jump != Flow::kThrow;
  recorder.resume(is_guard ? survivor : outer);
  if (paths.empty()) flow_ = weakest_jump;
  return store.merge(checkpoint, paths);
}

Value Interpreter::each_of(size_t count, llvm::function_ref<Value(size_t)> alternative) {
  if (count == 1) return alternative(0);
  const llvm::SaveAndRestore guessing(open_guesses, open_guesses + 1);
  const Store::Checkpoint checkpoint = store.open();
  const Site site = recorder.site;
  std::vector<Path> paths;
  for (size_t i = 0; i < count; ++i) {
    Value result = alternative(i);
    if (std::exchange(flow_, Flow::kNormal) == Flow::kNormal) {
      paths.push_back(store.path_since(checkpoint));
      paths.back().value = std::move(result);
    }
    store.rewind(checkpoint);
    recorder.site = site;
  }
  return store.merge(checkpoint, paths);
}

void Interpreter::switch_statement(const ir::Node& node) {
  frame_->has_branched = true;
  const Value tested = value(node.children[0]);
  const auto cases = llvm::ArrayRef(node.children).drop_front();
  const auto has_label = [](const ir::Node& option, const auto& matches) {
    return llvm::any_of(option.children[0].children, matches);
  };
  const auto is_default = [](const ir::Node& label) { return label.kind == ir::Kind::kEmpty; };
  const auto* chosen = llvm::find_if(cases, [&](const ir::Node& option) {
    return tested.constant() && has_label(option, [&](const ir::Node& label) {
             return value(label).constant() == tested.constant();
           });
  });
  const auto may_match = [&](const ir::Node& label) {
    return !tested.constant() || is_default(label) || !value(label).constant();
  };
  const auto* scalar = tested.as<Scalar>();
  JumpTarget end = open_target();
  JumpTarget* const outer = std::exchange(frame_->on_break, &end);
  Flow weakest_jump = Flow::kThrow;
  bool has_default = false;
  for (const ir::Node& option : cases) {
    if (chosen != cases.end() ? &option != chosen : !has_label(option, may_match)) continue;
    has_default = has_default || &option == chosen || has_label(option, is_default);
    const Rate rate = cases.size() == 1 && has_default ? Rate::kAlways : Rate::kUnknown;
    const ScopeId arm = scalar != nullptr && scalar->form == Form::kRemainder
                            ? recorder.enter_rare(Reason::kRemainder)
                            : recorder.enter(BranchScope{{rate}});
    execute(option.children[1]);
    if (flow_ == Flow::kNormal) jump(&end, Flow::kBreak);
    mark_if_leaving(arm);
    weakest_jump = std::min(weakest_jump, std::exchange(flow_, Flow::kNormal));
    store.rewind(end.checkpoint);
    recorder.resume(end.scope);
  }
  if (!has_default) jump(&end, Flow::kBreak);
  frame_->on_break = outer;
  flow_ = weakest_jump;
  close_target(end);
}

void Interpreter::try_statement(const ir::Node& node) {
  execute(node.children[0]);
  const Flow after_body = std::exchange(flow_, Flow::kNormal);
  const ScopeId scope = recorder.scope();
  for (const ir::Node& handler : llvm::drop_begin(node.children)) {
    // What a handler does is recorded, but the program is taken to go on without it.
    const Store::Checkpoint checkpoint = store.open();
    point_at(handler);
    recorder.enter_rare(Reason::kFailure);
    execute(handler);
    flow_ = Flow::kNormal;
    recorder.resume(scope);
    store.merge(checkpoint, {});
  }
  if (after_body != Flow::kThrow) flow_ = after_body;
}

}  // namespace trainlint::analysis
