#include "analyzer/analysis/facts/construction.h"
#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/support/paths.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

constexpr uint32_t kWideOutput = 1000;

bool is_unaligned(uint32_t size) { return size > 16 && size % 8 != 0; }

bool is_autocast_remedy(analysis::FunctionRef function) {
  return function->owner == "trainlint::Autocast" &&
         paths::name(function.file()) == fixes::kRemediesHeader;
}

bool is_sized_layer(const Operation& layer) {
  return has_widths(layer.layer()) && layer.computation().built_layer != 0;
}

/// On any of its calls.
bool takes_data(const Facts& facts, const Operation& layer) {
  return !layer.input.is_activation ||
         llvm::any_of(facts.run().operations, [&](const Operation& other) {
           return other.computation().built_layer == layer.computation().built_layer &&
                  !other.input.is_activation;
         });
}

Silence judge(Reporter& reporter, const Operation& layer) {
  const Facts& facts = reporter.facts();
  if (!torch::is_half(layer.result.dtype)) return "the layer does not run in half precision";
  if (!facts.run().may_be_on_gpu(layer.result)) return kOnCpu;
  // The data gives the first layer its input, and the task gives the last its few outputs.
  const analysis::Computation& sizes = layer.computation();
  const bool bad_input = is_unaligned(sizes.in_size) && !takes_data(facts, layer);
  const bool bad_output = is_unaligned(sizes.out_size) &&
                          (sizes.out_size >= kWideOutput || feeds_another_layer(facts, layer));
  if (!bad_input && !bad_output) return "its widths are aligned, unknown, or given by the data";
  const uint32_t size = bad_output ? sizes.out_size : sizes.in_size;
  const analysis::Birth place =
      where_size_is_given(facts, facts.run().layers[sizes.built_layer], bad_output);
  Finding& finding =
      reporter.report(place.site, place.scope, 0,
                      fmt::format("a width of {} is no multiple of 8, so this half-precision layer "
                                  "misses the fastest kernels",
                                  size),
                      fmt::format("round it up to {}", (size + 7) / 8 * 8));
  // A fix must bring no new warning, and the model gains from it all the same.
  if (llvm::any_of(facts.run().entered, is_autocast_remedy)) finding.level = Level::kAdvice;
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(is_sized_layer, judge); }

}  // namespace

Rule unaligned_dims() {
  return {.name = "unaligned-dims",
          .level = Level::kWarning,
          .category = Category::kKernels,
          .roles = kAnywhere,
          .summary = "A half-precision layer's width is no multiple of 8",
          .check = check};
}

}  // namespace trainlint::rules
