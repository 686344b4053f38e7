#include <fmt/format.h>

#include "analyzer/analysis/facts/placement.h"
#include "analyzer/analysis/facts/pointers.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using analysis::Access;
using analysis::PointerUse;

Silence judge(Reporter& reporter, const Access& access, const PointerUse& use) {
  const Facts& facts = reporter.facts();
  if (use.kind == PointerUse::Kind::kHandOver)
    return "what is given the pointer may run on the GPU";
  if (use.kind == PointerUse::Kind::kUseImage) return "the matrix is judged where it is made";
  if (access.tensor.device != torch::Device::kGpu || access.operation == 0)
    return "the tensor is not known to be on a GPU";
  if (is_in_callback(facts, access, use)) return "it is in a lambda, which may run on the GPU";
  const std::optional<analysis::Birth> placed =
      proven_placement(facts, access.tensor, use.scope, facts.operation(access.operation).tick);
  if (!placed) return "the tensor may be on the CPU whenever this runs";
  Finding& finding = reporter.report(
      use.site, use.scope, 0, "the host touches the memory of a GPU tensor here, which crashes",
      fmt::format("copy it to the host first, 'auto host = {}.cpu().contiguous();', and take the "
                  "pointer from that",
                  object_name(access.site, "tensor")));
  Reporter::note(finding, access.site, "the pointer is taken here");
  Reporter::note(finding, placed->site, "this puts the tensor on the GPU");
  finding.cause = position_of(access.site);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_pointer_uses(judge); }

}  // namespace

Rule host_read_of_gpu_pointer() {
  return {.name = "host-read-of-gpu-pointer",
          .level = Level::kError,
          .category = Category::kMemory,
          .roles = kAnywhere,
          .summary = "Host code reads or writes a GPU tensor's memory",
          .check = check,
          .is_local = true};
}

}  // namespace trainlint::rules
