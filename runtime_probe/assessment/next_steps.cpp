#include "runtime_probe/assessment/next_steps.h"

#include <algorithm>
#include <array>
#include <utility>

namespace trainlint::probe {
namespace {

constexpr auto kRemedies = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"blocking-transfer", "pin the batch and upload it with non_blocking"},
    {"conv-not-channels-last", "make the model's weights and its input channels-last"},
    {"cpu-may-be-faster", "try the program on the CPU"},
    {"cpu-tensor-then-move", "make the tensor on the GPU"},
    {"elementwise-host-access", "copy the tensor once and use it on the host"},
    {"empty-cache-in-step", "leave the allocator's cache alone"},
    {"fp32-cast-in-autocast", "remove the cast to fp32"},
    {"hand-written-attention", "use scaled_dot_product_attention"},
    {"loader-no-workers", "give the loader workers"},
    {"missing-autocast", "run the forward pass under bf16 autocast, and check the losses"},
    {"missing-cuda-graph",
     "replay the call as a CUDA graph (trainlint::graphed), unless it has effects on the host"},
    {"per-parameter-loop", "update all parameters with at::_foreach_* calls"},
    {"redundant-sync", "remove the synchronize"},
    {"starved-loader", "prepare batches ahead, with more workers or trainlint::prefetch"},
    {"sync-in-step", "remove the wait"},
    {"tf32-disabled", "allow TF32 with at::globalContext().setAllowTF32CuBLAS(true)"},
    {"unfused-optimizer", "use a fused optimizer, such as trainlint::FusedAdam"},
});

/// The rule that would report such a wait.
std::string rule_for(WaitKind kind) {
  switch (kind) {
    case WaitKind::kUpload:
      return "blocking-transfer";
    case WaitKind::kSynchronize:
      return "redundant-sync";
    case WaitKind::kFree:
      return "empty-cache-in-step";
    case WaitKind::kReadBack:
      break;
  }
  return "sync-in-step";
}

NextStep step_for(const std::string& rule, Frame place, const Range& saving) {
  return {rule, std::string(remedy_for(rule)), {std::move(place)}, saving};
}

}  // namespace

std::string_view remedy_for(std::string_view rule) {
  const auto* entry = std::ranges::find(kRemedies, rule, [](const auto& row) { return row.first; });
  return entry != kRemedies.end() ? entry->second : "mend the finding";
}

std::vector<NextStep> rank_next_steps(const Assessment& assessment) {
  std::vector<NextStep> steps;
  for (const Judged& judged : assessment.in_order(Standing::kListed)) {
    const std::optional<Range> worth = judged.judgement->worth();
    if (judged.judgement->verdict == Verdict::kConfirmed && worth) {
      steps.push_back(
          step_for(judged.finding->rule, {judged.finding->file, judged.finding->line}, *worth));
    }
  }
  for (const UnreportedWait& wait : assessment.unreported_waits) {
    // What pinning would cost is not in an upload's saving.
    const double least = wait.kind == WaitKind::kUpload ? wait.saving_ms / 2 : wait.saving_ms;
    steps.push_back(step_for(rule_for(wait.kind), {wait.file, wait.line}, {least, wait.saving_ms}));
  }
  if (const JointWaits& joint = assessment.joint_waits; joint.places.size() > 1) {
    std::erase_if(steps, [&](const NextStep& step) {
      return step.saving.low == step.saving.high &&
             std::ranges::count(joint.places, step.places.front()) > 0;
    });
    steps.push_back({"sync-in-step",
                     "remove these waits together, since each hides the others",
                     joint.places,
                     {joint.saving_ms, joint.saving_ms}});
  }
  std::erase_if(steps, [&](const NextStep& step) { return !assessment.pays(step.saving); });
  std::ranges::stable_sort(steps, {}, [](const NextStep& step) { return -step.saving.middle(); });
  return steps;
}

}  // namespace trainlint::probe
