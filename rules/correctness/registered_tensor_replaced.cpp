#include <fmt/format.h>

#include "analyzer/ir/queries.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using analysis::TensorRole;

/// What still works on the old tensor: training, a move or saving.
Site later_use(const Facts& facts, const Operation& assignment) {
  const analysis::ObjectId module = assignment.subject();
  ScopeId outermost = facts.loop_around(assignment.scope);
  while (facts.scope(outermost).above.loop != 0) outermost = facts.scope(outermost).above.loop;
  const analysis::Tick since = outermost != 0 ? facts.scope(outermost).begin : assignment.tick;
  for (const Operation& later : facts.run().operations) {
    const bool trains = later.kind == OpKind::kUpdate && assignment.weights.needs_grad &&
                        facts.is_part_of(module, later.input.owner);
    const bool saves = later.kind == OpKind::kSave && facts.is_part_of(module, later.subject());
    if (later.tick > since && (trains || saves)) return later.site;
  }
  for (const analysis::WeightChange& move : facts.run().weight_changes) {
    const bool leaves_it_behind =
        move.change.device == torch::Device::kGpu && assignment.input.device == torch::Device::kCpu;
    if (move.tick > assignment.tick && leaves_it_behind && llvm::is_contained(move.modules, module))
      return move.site;
  }
  return {};
}

Silence judge(Reporter& reporter, const Operation& assignment) {
  const Facts& facts = reporter.facts();
  const analysis::Tensor& old = assignment.weights;
  const Operation* source = &facts.operation(assignment.input.origin);
  if (assignment.input.owner != 0 && !source->does(Work::kView))
    return "the new tensor is registered too";
  const bool is_in_forward = facts.scope(assignment.scope).above.model_call != 0 ||
                             facts.scope(assignment.scope).call().module != 0;
  const bool is_derived = source->tensor_count > 1;
  if (old.role == TensorRole::kParameter && is_in_forward && is_derived)
    return "it is computed from other parameters, as in weight normalization";
  // A conversion may return its operand, and a view or `detach` still shows the registered memory.
  while (
      source->kind != OpKind::kUpload &&
      (source->does(Work::kCopy) || source->does(Work::kView) || source->kind == OpKind::kOther)) {
    if (source->input.owner == old.owner)
      return "the new tensor may share the registered one's memory";
    source = &facts.operation(source->input.origin);
  }
  if (source->kind == OpKind::kUpload && source->input.owner == old.owner &&
      old.role == TensorRole::kBuffer)
    return "it is a copy of the same buffer on the GPU";
  const auto registers_it = [&](const ir::Node& node) {
    return node.kind == ir::Kind::kMethodCall && node.name.starts_with("register_") &&
           node.range.begin > assignment.site.node->range.begin;
  };
  if (assignment.site.function != nullptr &&
      ir::contains(assignment.site.function->body, registers_it))
    return "it may be registered anew";
  const Site later = later_use(facts, assignment);
  if (later.node == nullptr) return "the module is not trained, moved or saved afterwards";
  const std::string name = assignment.site.node->children[0].name;
  Finding& finding =
      reporter.report(assignment, 0,
                      fmt::format("'{}' is registered, and this only points the member at another "
                                  "tensor: the optimizer, 'to' and 'save' keep the old one",
                                  name),
                      fmt::format("write into it instead, under a 'torch::NoGradGuard': "
                                  "'{}.copy_(...)', or 'set_data' if its size changes",
                                  name));
  Reporter::note(finding, later, "this still works on the old tensor");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(is_a<OpKind::kReplaceWeight>, judge); }

}  // namespace

Rule registered_tensor_replaced() {
  return {.name = "registered-tensor-replaced",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .summary = "A registered parameter or buffer is assigned a new tensor",
          .check = check};
}

}  // namespace trainlint::rules
