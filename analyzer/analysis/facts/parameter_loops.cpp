#include "analyzer/analysis/facts/parameter_loops.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/host_values.h"
#include "analyzer/analysis/models/remedies.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::Work;

/// The tensors of a parameter group, or of an unknown model, are not known to be parameters.
bool goes_over_parameters(const Scope& loop) {
  const ir::Node* node = loop.site.node;
  if (node == nullptr || node->kind != ir::Kind::kForEach) return false;
  const ir::Node& range = node->children[1];
  return range.kind == ir::Kind::kMethodCall && range.signature.empty() &&
         torch::is_one_of(range.name, "params parameters named_parameters");
}

bool launches(const Operation& operation) {
  if (operation.op == nullptr || operation.does(Work::kView) || operation.does(Work::kRawAccess) ||
      operation.has(torch::kUninitialized | torch::kReadsElement)) {
    return false;
  }
  const bool changes = operation.is_in_place || operation.result.dtype != operation.input.dtype;
  return !operation.does(Work::kCopy) || changes;
}

/// A model may keep its weights in a list too.
bool is_forward_pass(const Operation& operation) {
  return operation.layer() != torch::LayerKind::kNone ||
         (operation.input.is_activation && !operation.is_in_place && operation.input.rank != 0 &&
          operation.has_weights);
}

}  // namespace

std::vector<ParameterLoop> find_parameter_loops(const Facts& facts, const BatchLoop& step) {
  std::set<ScopeId> scopes;
  for (const HostEvent& event : host_events_in(facts, step.scope)) {
    if (event.act == HostAct::kPicksWeights) scopes.insert(facts.loop_around(event.scope));
  }
  for (const Operation* operation : step.operations) {
    const ScopeId loop = facts.loop_around(operation->scope);
    if (goes_over_parameters(facts.scope(loop))) scopes.insert(loop);
  }
  std::vector<ParameterLoop> loops;
  for (const ScopeId id : scopes) {
    const Site& site = facts.scope(id).site;
    if (facts.role_of(id) || facts.batch_loop_around(id) != step.scope ||
        site.function == nullptr || is_remedy(*site.unit, *site.function) ||
        std::ranges::any_of(operations_in(facts, id), is_forward_pass)) {
      continue;
    }
    ParameterLoop& loop = loops.emplace_back(id);
    for (const Operation& operation : operations_in(facts, id)) {
      if (launches(operation) && facts.run().may_be_on_gpu(operation.result) &&
          facts.loop_around(operation.scope) == id &&
          facts.runs_on_every_pass(operation, step.scope)) {
        loop.launches.push_back(&operation);
      }
    }
  }
  return loops;
}

}  // namespace trainlint::analysis
