#pragma once

#include "rules/reporter.h"

// Each is defined in the file of its name and listed in catalogue.cpp.
namespace trainlint::rules {

void sync_in_step(Reporter& reporter);
void unsynced_timer(Reporter& reporter);
void missing_autocast(Reporter& reporter);
void fp32_cast_in_autocast(Reporter& reporter);
void conv_not_channels_last(Reporter& reporter);
void redundant_sync(Reporter& reporter);
void elementwise_host_access(Reporter& reporter);
void blocking_transfer(Reporter& reporter);
void cpu_tensor_then_move(Reporter& reporter);
void empty_cache_in_step(Reporter& reporter);
void loop_invariant_tensor(Reporter& reporter);
void benchmark_without_warmup(Reporter& reporter);
void eval_without_no_grad(Reporter& reporter);
void loader_no_workers(Reporter& reporter);
void debug_mode_in_training(Reporter& reporter);
void unaligned_dims(Reporter& reporter);
void conv_bias_before_norm(Reporter& reporter);
void repeat_before_matmul(Reporter& reporter);
void tf32_disabled(Reporter& reporter);
void cudnn_benchmark_off(Reporter& reporter);
void stale_autocast_cache(Reporter& reporter);
void backward_in_autocast(Reporter& reporter);
void fp16_without_scaling(Reporter& reporter);
void clip_before_unscale(Reporter& reporter);
void autocast_unsafe_op(Reporter& reporter);
void missing_zero_grad(Reporter& reporter);
void graph_retained_across_steps(Reporter& reporter);
void rebuilt_in_loop(Reporter& reporter);
void train_in_eval_mode(Reporter& reporter);
void discarded_tensor_result(Reporter& reporter);
void unregistered_module(Reporter& reporter);

}  // namespace trainlint::rules
