#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/analysis/facts/training.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

bool is_in_training_mode(const Facts& facts, const Operation& layer, analysis::ObjectId model) {
  const analysis::CallScope& call = facts.scope(layer.scope).call();
  const bool is_module = call.module != 0 && !call.callee;
  return depends_on_mode(facts, layer) &&
         (!is_module || (!call.in_eval_mode && facts.is_part_of(call.module, model)));
}

/// Whether the program looks at the result, as opposed to timing the call or asking for its sizes.
bool is_result_used(const Facts& facts, const ModelCall& call) {
  const analysis::Operations own = operations_in(facts, call);
  return llvm::any_of(own, [&](const Operation& inside) {
    return llvm::any_of(facts.users(inside), [&](analysis::OpId id) {
      return facts.operation(id).tick > own.back().tick;
    });
  });
}

Silence judge(Reporter& reporter, const ModelCall& call,
              llvm::DenseSet<analysis::ObjectId>& reported) {
  const Facts& facts = reporter.facts();
  const analysis::Run& run = facts.run();
  if (call.model == 0 || call.in_eval_mode) return "it calls no module in training mode";
  if (facts.step_around(call.scope) != 0) return "it is part of a step";
  const auto layer = llvm::find_if(call.layers, [&](const Operation* one) {
    return is_in_training_mode(facts, *one, call.model);
  });
  if (layer == call.layers.end() || std::ranges::none_of(call.layers, &Operation::has_weights))
    return "it is no model with dropout or batch norm";
  // Scope 1 is the entry point's own.
  const auto is_made_in_sight = [&](analysis::ObjectId module) {
    return module != 0 && (!run.entry.is_library || facts.is_inside(run.births[module].scope, 1));
  };
  if (!is_made_in_sight(call.model) || run.entry.is_test())
    return "unseen code may have called eval(), or it is a test";
  const bool trains = !facts.steps().empty();
  const analysis::Tick start = call.layers.front()->tick;
  analysis::Tick last_backward = 0;
  for (const Operation& earlier : run.operations) {
    if (earlier.kind == OpKind::kBackward && earlier.tick < start) last_backward = earlier.tick;
  }
  const bool has_mode_set = llvm::any_of(run.operations, [&](const Operation& other) {
    const analysis::ObjectId subject = other.subject();
    const bool is_related =
        facts.is_part_of(call.model, subject) || facts.is_part_of(subject, call.model);
    // A module that a call on an unknown object made up stands for any.
    const bool may_be_any = subject == 0 || !facts.is_inside(run.births[subject].scope, 1) ||
                            run.births[subject].site.node == other.site.node;
    if (other.kind == OpKind::kEvalMode) return is_related || may_be_any;
    // A `train()` since the last step is meant for this call.
    return other.kind == OpKind::kTrainMode && is_related && other.tick < start &&
           other.tick > last_backward;
  });
  if (has_mode_set) return "the program chooses this model's mode";
  if (llvm::any_of(call.layers, [](const Operation* one) { return one->weights.is_unread; }))
    return "unread code is given the model";
  if (is_graph_used(facts, call) || (run.entry.is_library && call.layers.back()->modes.grad))
    return "its result may be differentiated";
  if (!is_result_used(facts, call))
    return "its result is not used, as in a warm-up or a recalibration";
  if (!reported.insert(call.model).second) return "an earlier call of this model is reported";
  Finding& finding = reporter.report(
      call,
      (*layer)->layer() == LayerKind::kDropout
          ? "this model is still in training mode, so its dropout makes the result random"
          : "this model is still in training mode, so its batch norm uses and learns this batch's "
            "statistics",
      fmt::format("call '{}->eval();' first{}", object_name(call.site, "model"),
                  trains ? ", and 'train()' before training goes on" : ""));
  Reporter::note(finding, (*layer)->site, "the layer runs here");
  return kReported;
}

void check(Reporter& reporter) {
  llvm::DenseSet<analysis::ObjectId> reported;
  for (const ModelCall& call : reporter.facts().model_calls())
    reporter.remark(call.site, judge(reporter, call, reported));
}

}  // namespace

Rule inference_in_train_mode() {
  return {.name = "inference-in-train-mode",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .summary = "A model with dropout or batch norm is evaluated in training mode",
          .check = check};
}

}  // namespace trainlint::rules
