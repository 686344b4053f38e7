#include "runtime_probe/verdicts/rules/rules.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "rules/rule_list.h"

namespace trainlint::probe {
namespace {

struct Entry {
  std::string_view rule;
  Judge judge = nullptr;
  std::vector<Wait> (*waits)(const Case&) = nullptr;  ///< For a rule that reports waits.
};

constexpr std::array kTable = {
    Entry{"sync-in-step", judge_sync_in_step, sync_in_step_waits},
    Entry{"unsynced-timer", judge_unsynced_timer},
    Entry{"missing-autocast", judge_missing_autocast},
    Entry{"fp32-cast-in-autocast", judge_fp32_cast_in_autocast},
    Entry{"conv-not-channels-last", judge_conv_not_channels_last},
    Entry{"redundant-sync", judge_redundant_sync, redundant_sync_waits},
    Entry{"elementwise-host-access", judge_elementwise_host_access, elementwise_host_access_waits},
    Entry{"blocking-transfer", judge_blocking_transfer, blocking_transfer_waits},
    Entry{"cpu-tensor-then-move", judge_cpu_tensor_then_move, cpu_tensor_then_move_waits},
    Entry{"empty-cache-in-step", judge_empty_cache_in_step, empty_cache_in_step_waits},
    Entry{"tf32-disabled", judge_tf32_disabled},
    Entry{"loader-no-workers", judge_loader_no_workers},
    Entry{"eval-without-no-grad", judge_eval_without_no_grad},
    Entry{"graph-retained-across-steps", judge_graph_retained_across_steps},
    Entry{"unfused-optimizer", judge_unfused_optimizer},
    Entry{"missing-cuda-graph", judge_missing_cuda_graph},
    Entry{"per-parameter-loop", judge_per_parameter_loop},
    Entry{"hand-written-attention", judge_hand_written_attention},
};

#define TRAINLINT_NAME(record, name, folder) name,
constexpr auto kRuleNames =
    std::to_array<std::string_view>({TRAINLINT_FOR_EACH_RULE(TRAINLINT_NAME)});
#undef TRAINLINT_NAME

constexpr bool names_a_rule(const Entry& entry) {
  return std::ranges::find(kRuleNames, entry.rule) != kRuleNames.end();
}
static_assert(std::ranges::all_of(kTable, names_a_rule), "a verdict is for no rule of the linter");

Entry entry_for(std::string_view rule) {
  const auto* entry = std::ranges::find(kTable, rule, &Entry::rule);
  return entry != kTable.end() ? *entry : Entry{};
}

}  // namespace

Judge judge_for(std::string_view rule) { return entry_for(rule).judge; }

std::vector<Wait> waits_explained_by(const Case& at) {
  const Entry entry = entry_for(at.finding().rule);
  return entry.waits != nullptr ? entry.waits(at) : std::vector<Wait>();
}

}  // namespace trainlint::probe
