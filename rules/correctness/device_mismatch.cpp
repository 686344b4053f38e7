#include <fmt/format.h>

#include <utility>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/placement.h"
#include "rules/fixes/syntax.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

/// The outermost call of a model that is given the tensor, if the operation is in one.
analysis::Birth place_for(const Facts& facts, const Operation& operation,
                          const analysis::Tensor& tensor) {
  const analysis::Scope& scope = facts.scope(operation.scope);
  const ScopeId outermost = scope.above.model_call != 0 || scope.call().module == 0
                                ? scope.above.model_call
                                : operation.scope;
  const analysis::Scope& call = facts.scope(outermost);
  const Operation* source = &facts.operation(tensor.origin);
  while (source->tick > call.begin && source->input.origin != 0 && !source->does(Work::kFactory) &&
         source->input.device == source->result.device) {
    source = &facts.operation(source->input.origin);
  }
  const bool is_member =
      source->site.node != nullptr && (facts.scope(call_around(facts, source->scope)).call().role ==
                                           analysis::CallRole::kConstructor ||
                                       fixes::path_to(source->site).empty());
  const bool is_argument = outermost != 0 && tensor.owner == 0 && source->tick < call.begin &&
                           !is_member && !facts.trains(outermost) && call.site.statement != nullptr;
  return is_argument ? analysis::Birth{call.site, call.parent}
                     : analysis::Birth{operation.site, operation.scope};
}

Silence judge(Reporter& reporter, const analysis::MixedDevices& mixed, bool& has_blamed_model) {
  const Facts& facts = reporter.facts();
  const Operation& operation = facts.operation(mixed.operation);
  if (facts.run().entry.is_test()) return "a test may expect it to throw";
  const std::optional<analysis::Birth> on_cpu =
      proven_placement(facts, mixed.on_cpu, operation.scope, operation.tick);
  const std::optional<analysis::Birth> on_gpu =
      proven_placement(facts, mixed.on_gpu, operation.scope, operation.tick);
  if (!on_cpu || !on_gpu)
    return "the operands are not known to be on different devices on one and the same path";
  const bool is_model_behind = mixed.on_cpu.owner != 0;
  const analysis::Birth place =
      place_for(facts, operation, is_model_behind ? mixed.on_gpu : mixed.on_cpu);
  if (is_model_behind && std::exchange(has_blamed_model, true))
    return "the model that was left on the CPU is reported already";
  Finding& finding = reporter.report(
      place.site, place.scope, 0,
      fmt::format("'{}' gets {} on the CPU and a tensor on the GPU, and throws", operation.name,
                  is_model_behind ? "weights" : "a tensor"),
      is_model_behind ? "move the model too: 'model->to(device);'"
                      : "move the CPU tensor with 'x = x.to(device);', or make it on the device");
  Reporter::note(finding, operation.site, "the two meet here");
  Reporter::note(finding, on_cpu->site, "this is on the CPU");
  Reporter::note(finding, on_gpu->site, "this is on the GPU");
  finding.cause = position_of(on_cpu->site);
  return kReported;
}

void check(Reporter& reporter) {
  bool has_blamed_model = false;
  for (const analysis::MixedDevices& mixed : reporter.facts().run().mixed_devices) {
    reporter.remark(reporter.facts().operation(mixed.operation).site,
                    judge(reporter, mixed, has_blamed_model));
  }
}

}  // namespace

Rule device_mismatch() {
  return {.name = "device-mismatch",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .summary = "An operation mixes a CPU tensor with a GPU tensor",
          .check = check};
}

}  // namespace trainlint::rules
