#include "analyzer/analysis/facts/sizes.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/analysis/facts/calls.h"

namespace trainlint::analysis {

bool has_only_layers_under(const BatchLoop& loop, uint32_t width) {
  bool has_layer = false;
  for (const ModelCall& call : loop.model_calls) {
    for (const Operation* layer : call.layers) {
      if (!uses_tensor_cores(layer->layer()) && layer->layer() != torch::LayerKind::kScript)
        continue;
      const Computation& sizes = layer->computation();
      // The data gives the first layer its input.
      const uint32_t in = layer->input.is_activation ? sizes.in_size : 0;
      const bool is_sized =
          has_widths(layer->layer()) || layer->layer() == torch::LayerKind::kRecurrent;
      if (!is_sized || sizes.out_size == 0 || std::max(in, sizes.out_size) >= width) return false;

      has_layer = true;
    }
  }
  return has_layer;
}

bool is_tiny(const Tensor& tensor) {
  constexpr int64_t kMostElements = 256;
  return tensor.element_count().value_or(INT64_MAX) <= kMostElements;
}

LoopNest nest_around(const Facts& facts, ScopeId inner) {
  LoopNest nest{.passes = 1};
  const ScopeId function = call_around(facts, inner);
  for (ScopeId id = facts.loop_around(inner); id > function && !facts.role_of(id);
       id = facts.scope(id).above.loop) {
    ++nest.depth;
    const uint32_t passes = facts.scope(id).loop().most_passes;
    nest.passes = nest.passes && passes != 0 ? std::optional(*nest.passes * passes) : std::nullopt;
  }
  return nest;
}

bool is_done_once(const Facts& facts, ScopeId scope) {
  return !facts.run().entry.is_library && facts.batch_loop_around(scope) == 0 &&
         facts.loop_around(call_around(facts, scope)) == 0;
}

}  // namespace trainlint::analysis
