#pragma once

#include <string_view>
#include <vector>

#include "runtime_probe/verdicts/case.h"

// One verdict for each rule that a trace can show. To add one, write its file, declare it here and
// enter it in the table of rules.cpp.
namespace trainlint::probe {

using Judge = Judgement (*)(const Case&);

/// Null for a rule that has no verdict.
Judge judge_for(std::string_view rule);

Judgement judge_sync_in_step(const Case& at);
Judgement judge_unsynced_timer(const Case& at);
Judgement judge_missing_autocast(const Case& at);
Judgement judge_fp32_cast_in_autocast(const Case& at);
Judgement judge_conv_not_channels_last(const Case& at);
Judgement judge_redundant_sync(const Case& at);
Judgement judge_elementwise_host_access(const Case& at);
Judgement judge_blocking_transfer(const Case& at);
Judgement judge_cpu_tensor_then_move(const Case& at);
Judgement judge_empty_cache_in_step(const Case& at);
Judgement judge_tf32_disabled(const Case& at);
Judgement judge_loader_no_workers(const Case& at);
Judgement judge_eval_without_no_grad(const Case& at);
Judgement judge_graph_retained_across_steps(const Case& at);
Judgement judge_unfused_optimizer(const Case& at);
Judgement judge_missing_cuda_graph(const Case& at);
Judgement judge_per_parameter_loop(const Case& at);
Judgement judge_hand_written_attention(const Case& at);

/// The steps of those of LibTorch's optimizers that have a fused counterpart.
std::vector<const HostEvent*> unfused_updates(const Run& run);

/// The waits of the timed steps that a finding accounts for.
std::vector<Wait> waits_explained_by(const Case& at);
std::vector<Wait> sync_in_step_waits(const Case& at);
std::vector<Wait> redundant_sync_waits(const Case& at);
std::vector<Wait> elementwise_host_access_waits(const Case& at);
std::vector<Wait> blocking_transfer_waits(const Case& at);
std::vector<Wait> cpu_tensor_then_move_waits(const Case& at);
std::vector<Wait> empty_cache_in_step_waits(const Case& at);

}  // namespace trainlint::probe
