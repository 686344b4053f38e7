#include <fmt/format.h>

#include "analyzer/analysis/facts/construction.h"
#include "analyzer/analysis/facts/data_flow.h"
#include "rules/checks.h"

namespace trainlint::rules {
namespace {

constexpr uint32_t kWideOutput = 1000;

bool is_unaligned(uint32_t size) { return size > 16 && size % 8 != 0; }

}  // namespace

void unaligned_dims(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const Operation& layer : facts.run().operations) {
    if (!has_widths(layer.layer()) || layer.built_layer == 0 || !torch::is_half(layer.result.dtype))
      continue;
    if (!facts.run().may_be_on_gpu(layer.result)) continue;
    // The data gives the first layer its input, and the task gives the last its few outputs.
    const bool bad_input = is_unaligned(layer.in_size) && layer.input.is_activation;
    const bool bad_output = is_unaligned(layer.out_size) &&
                            (layer.out_size >= kWideOutput || feeds_another_layer(facts, layer));
    if (!bad_input && !bad_output) continue;
    const uint32_t size = bad_output ? layer.out_size : layer.in_size;
    const analysis::Birth place =
        where_size_is_given(facts, facts.run().layers[layer.built_layer], bad_output);
    reporter.report(place.site, place.scope, 0,
                    fmt::format("a width of {} is no multiple of 8, so this half-precision layer "
                                "misses the fastest kernels",
                                size),
                    fmt::format("round it up to {}", (size + 7) / 8 * 8));
  }
}

}  // namespace trainlint::rules
