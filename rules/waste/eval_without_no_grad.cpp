#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/ir/queries.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using namespace fixes;

/// The first statement of the call's batch loop that runs a model, or else the call's own.
Statement first_guarded(Editor& editor, const ModelCall& call) {
  const Facts& facts = editor.facts();
  if (call.loop == 0 || facts.scope(call.loop).is_unseen_loop())
    return editor.statement_of(call.site);
  const Site site = seen_from(facts, call.loop, call.site, call.scope);
  const ir::Node& body = facts.scope(call.loop).site.node->children.back();
  const auto holds_call = [&](const ir::Node& part) { return lies_in(site, moved_to(site, part)); };
  const auto statement = llvm::find_if(body.children, holds_call);
  const bool is_direct = body.kind == ir::Kind::kBlock && statement != body.children.end();
  return editor.statement_of(is_direct ? moved_to(site, *statement) : site);
}

void add_no_grad_guard(Editor& editor, const ModelCall& call) {
  editor.describe("Switch gradients off for this forward pass", Changes::kNothing);
  const Facts& facts = editor.facts();
  const Statement first = first_guarded(editor, call);
  // The guard lasts to the end of the block, whoever calls it.
  const uint32_t end = first.block != nullptr ? first.block->range.end : first.end;
  for (const Operation& operation : llvm::drop_begin(facts.run().operations)) {
    const bool trains = operation.kind == OpKind::kBackward || operation.kind == OpKind::kGrad ||
                        (operation.result.needs_grad && facts.step_around(operation.scope) != 0 &&
                         operation.has_weights);
    if (trains && runs_between(facts.run(), operation, file_of(first.site), first.begin, end)) {
      withhold("training code would be under the guard too", operation.site);
    }
  }
  const std::string name = editor.new_name(first.site, "no_grad");
  editor.surround(first, fmt::format("const torch::NoGradGuard {};", name), "");
}

bool feeds_loss(const Facts& facts, const ModelCall& call) {
  const auto is_loss = [](const Operation& user) { return user.layer() == LayerKind::kLoss; };
  return facts.reaches(*call.layers.back(), is_loss, analysis::keeps_graph);
}

Silence judge(Reporter& reporter, const ModelCall& call, bool only_runs_models,
              llvm::DenseSet<ScopeId>& reported_loops) {
  const Facts& facts = reporter.facts();
  if (facts.step_around(call.scope) != 0) return "a step may differentiate later what it collects";
  if (call.model == 0) return "it is a loose layer and no model";
  if (call.site.statement == nullptr) return "the call is made by unseen code, which may guard it";
  const bool in_batch_loop =
      (facts.role_of(call.loop).value_or(kEpochs) & (kEvaluation | kServing)) != 0;
  const analysis::EntryPoint& entry = facts.run().entry;

  if (!call.in_eval_mode && !in_batch_loop && !only_runs_models)
    return "it follows no eval(), is in no batch loop, and the program trains";
  const bool is_script = call.layers.front()->layer() == LayerKind::kScript;
  const bool is_result_used = !facts.users(*call.layers.back()).empty();
  const auto asks_for_method = [](const ir::Node& node) { return node.name == "get_method"; };
  if (is_script && !is_result_used && ir::contains(*call.site.node, asks_for_method))
    return "a script's method that gives no tensor is a setter";
  const bool returns_nothing =
      ir::is_plain(entry.function.unit->types[entry.function->result].kind);
  if (!call.in_eval_mode && entry.is_library && !is_script &&
      !(returns_nothing && only_runs_models))
    return "an unseen caller may train by its result";
  if (!call.in_eval_mode && entry.is_library && call.layers.back()->result.is_unread)
    return "unread code is given the model";
  const analysis::Tensor& input = call.layers.front()->input;
  if (is_script && input.role == analysis::TensorRole::kParameter && input.owner == 0)
    return "its input asks for a gradient, which the script may compute";
  if (!call.in_eval_mode && entry.is_library && !returns_nothing && feeds_loss(facts, call))
    return "it computes a loss, by which an unseen caller may train";
  const auto builds_graph = [](const Operation* layer) {
    return layer->has_weights && layer->result.needs_grad;
  };
  if (llvm::none_of(call.layers, builds_graph)) return "it builds no graph";
  if (is_graph_used(facts, call)) return "a backward pass may use its graph";
  if (call.loop != 0 && !reported_loops.insert(call.loop).second) {
    return "an earlier call in this loop is reported, and one guard mends both";
  }
  Finding& finding = reporter.report(
      call, "this forward pass keeps its activations for a backward pass that never comes",
      "declare 'torch::NoGradGuard no_grad;' before it");
  // A single trial whose result is dropped costs its memory once.
  if (call.loop == 0 && !is_result_used) finding.level = Level::kAdvice;
  reporter.fix(add_no_grad_guard, call);
  return kReported;
}

void check(Reporter& reporter) {
  const analysis::Run& run = reporter.facts().run();
  const bool only_runs_models = llvm::none_of(run.operations, is_a<OpKind::kBackward>) &&
                                llvm::none_of(run.operations, is_a<OpKind::kGrad>) &&
                                !run.entry.is_test();
  llvm::DenseSet<ScopeId> reported_loops;
  for (const ModelCall& call : reporter.facts().model_calls()) {
    reporter.remark(call.site, judge(reporter, call, only_runs_models, reported_loops));
  }
}

}  // namespace

Rule eval_without_no_grad() {
  return {.name = "eval-without-no-grad",
          .level = Level::kWarning,
          .category = Category::kWaste,
          .roles = kAnywhere,
          .fix = FixKind::kUnsafe,
          .summary = "A forward pass builds a graph that is never used",
          .check = check};
}

}  // namespace trainlint::rules
