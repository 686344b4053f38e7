#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/data_flow.h"
#include "rules/checks.h"
#include "rules/fixes/fixes.h"

namespace trainlint::rules {

void eval_without_no_grad(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  llvm::DenseSet<ScopeId> reported;  // one guard mends a whole loop
  for (const ModelCall& call : facts.model_calls()) {
    // A step may differentiate later what it collects, and a library's caller may hold the guard.
    const bool in_batch_loop = call.loop != 0 && !facts.scope(call.loop).reaches_backward;
    const bool evaluates = call.in_eval_mode || (in_batch_loop && !facts.run().entry.is_library);
    if (!evaluates || call.model == 0 || facts.step_around(call.scope) != 0) continue;
    const auto builds_graph = [](const Operation* layer) {
      return layer->has_weights && layer->result.needs_grad;
    };
    if (llvm::none_of(call.layers, builds_graph) || is_graph_used(facts, call)) continue;
    if (call.loop != 0 && !reported.insert(call.loop).second) continue;
    reporter.report(call,
                    "this forward pass keeps its activations for a backward pass that never comes",
                    "declare 'torch::NoGradGuard no_grad;' before it");
    reporter.fix(fixes::add_no_grad_guard, call);
  }
}

}  // namespace trainlint::rules
