#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/analysis/facts/sizes.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

bool touches_element(const Operation& access) {
  const bool puts_number = access.detail.is<analysis::Indexing>() && access.is_in_place &&
                           access.wait == Wait::kHostIndex;
  const bool fills_element =
      access.has(torch::kFills) && access.is_in_place && access.input.rank <= 0;
  return access.has(torch::kReadsElement) || access.kind == OpKind::kDownload || puts_number ||
         fills_element;
}

Silence judge(Reporter& reporter, const Operation& access) {
  const Facts& facts = reporter.facts();
  if (access.input.device != torch::Device::kGpu) return "the tensor is not known to be on a GPU";
  if (!facts.is_per_element(access)) return "no loop over the tensor's elements picks this one";
  if (!facts.runs_on_every_pass(access, access.input.element_of)) return kNotEveryPass;
  const auto reads_element = [&](analysis::OpId id) {
    return facts.operation(id).has(torch::kReadsElement);
  };
  const bool downloads = access.kind == OpKind::kDownload;
  if (downloads &&
      (facts.users(access).empty() || !llvm::all_of(facts.users(access), reads_element)))
    return "it copies more than one element";
  const bool reads = downloads || access.has(torch::kReadsElement);
  Finding& finding =
      reporter.report(access, 0,
                      reads ? "this loop reads a GPU tensor one element at a time"
                            : "this loop writes a GPU tensor one element at a time",
                      reads ? "copy it once, 'auto host = x.cpu();', and read the copy"
                            : "fill a CPU tensor, best through an accessor, and move it once");
  const Site& loop = facts.scope(access.input.element_of).site;
  Reporter::note(finding, loop, "once per pass of this loop");
  finding.cause = position_of(loop);
  constexpr double kFewElements = 4;
  const bool is_short = nest_around(facts, access.scope).depth > 0 &&
                        nest_around(facts, access.scope).passes.value_or(INFINITY) <= kFewElements;
  if (is_done_once(facts, access.input.element_of) ||
      (is_short && facts.batch_loop_around(access.scope) == 0))
    finding.level = Level::kAdvice;
  return kReported;
}

void check(Reporter& reporter) {
  const auto on_host_data = functions_on_host_data(reporter.facts());
  reporter.judge_operations(touches_element, [&](Reporter& same, const Operation& access) {
    if (!on_host_data.contains(access.site.function)) return judge(same, access);
    return Silence("the function takes a host accessor, so its tensors are on the CPU");
  });
}

}  // namespace

Rule elementwise_host_access() {
  return {.name = "elementwise-host-access",
          .level = Level::kWarning,
          .category = Category::kWaits,
          .roles = kAnywhere,
          .summary = "A loop reads or writes a GPU tensor one element at a time",
          .check = check};
}

}  // namespace trainlint::rules
