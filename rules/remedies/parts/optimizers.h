#pragma once

#include <array>
#include <cmath>
#include <tuple>
#include <type_traits>

#include "basics.h"
#include "fused_optimizer.h"

namespace trainlint {
namespace detail {

struct SgdRule {
  using Optimizer = torch::optim::SGD;
  using Options = torch::optim::SGDOptions;
  using State = torch::optim::SGDParamState;

  static bool has_state(const Options& options) { return options.momentum() != 0; }
  /// Only the first step differs from the others.
  static int64_t steps(const State& state) { return state.momentum_buffer().defined() ? 1 : 0; }
  static void set_steps(State& /*state*/, int64_t /*steps*/) {}
  static std::array<torch::Tensor*, 3> buffers(State& state, const Options& /*options*/) {
    return {&state.momentum_buffer()};
  }
  static bool fits_kernel(const torch::Tensor& parameter) {
    return fits_fused_kernel(parameter, 4);
  }
  static bool can_skip(const torch::Tensor& parameter) { return parameter.is_floating_point(); }

  static void update(const UpdateBatch& batch, const Options& options) {
#if TRAINLINT_TORCH_AT_LEAST(2, 4)
    // Without dampening, the first step is like any other that starts from zero momentum.
    if (batch.fits_kernel && options.dampening() == 0 && options.momentum() >= 0) {
      at::_fused_sgd_(batch.parameters, batch.gradients, batch.buffers[0], options.weight_decay(),
                      options.momentum(), options.lr(), /*dampening=*/0,
                      options.nesterov() && has_state(options), /*maximize=*/false,
                      /*is_first_step=*/false, /*grad_scale=*/{}, if_defined(batch.overflowed));
      return;
    }
#endif
    update_unless_overflowed(batch, [&] {
      Tensors directions = with_weight_decay(batch, options.weight_decay());
      if (has_state(options)) {
        const Tensors& momenta = batch.buffers[0];
        at::_foreach_mul_(momenta, options.momentum());
        add_dampened(batch, directions, options.dampening());
        directions = options.nesterov() ? at::_foreach_add(directions, momenta, options.momentum())
                                        : momenta;
      }
      at::_foreach_add_(batch.parameters, directions, -options.lr());
    });
  }

  /// The first gradient enters the momentum whole.
  static void add_dampened(const UpdateBatch& batch, const Tensors& gradients, double dampening) {
#if TRAINLINT_TORCH_AT_LEAST(2, 1)
    if (batch.overflowed.defined() && dampening != 0) {
      const torch::Tensor is_later = batch.earlier_steps_on_device > 0;
      const torch::Tensor share = 1 - is_later.to(gradients.front().scalar_type()) * dampening;
      at::_foreach_add_(batch.buffers[0], at::_foreach_mul(gradients, share));
      return;
    }
#endif
    at::_foreach_add_(batch.buffers[0], gradients, batch.earlier_steps > 0 ? 1 - dampening : 1);
  }
};

/// For the optimizers whose state counts its steps.
template <typename OptimizerType, typename OptionsType, typename StateType>
struct CountingRule {
  using Optimizer = OptimizerType;
  using Options = OptionsType;
  using State = StateType;

  static bool has_state(const Options& /*options*/) { return true; }
  static int64_t steps(const State& state) { return state.step(); }
  static void set_steps(State& state, int64_t steps) { state.step(steps); }
};

template <typename Optimizer, typename Options, typename State>
struct AdamRule : CountingRule<Optimizer, Options, State> {
  static constexpr bool kIsAdamW = std::is_same<Optimizer, torch::optim::AdamW>::value;

  static std::array<torch::Tensor*, 3> buffers(State& state, const Options& options) {
    return {&state.exp_avg(), &state.exp_avg_sq(),
            options.amsgrad() ? &state.max_exp_avg_sq() : nullptr};
  }
  static bool fits_kernel(const torch::Tensor& parameter) {
    return fits_fused_kernel(parameter, 1);
  }
  static bool can_skip(const torch::Tensor& parameter) { return fits_kernel(parameter); }

  static void update(const UpdateBatch& batch, const Options& options) {
    const double beta1 = std::get<0>(options.betas());
    const double beta2 = std::get<1>(options.betas());
    const Tensors& means = batch.buffers[0];
    const Tensors& squares = batch.buffers[1];
    const Tensors& largest_squares = batch.buffers[2];
#if TRAINLINT_TORCH_AT_LEAST(2, 1)
    if (batch.fits_kernel) {
      const torch::Tensor step =
          batch.overflowed.defined()
              ? (batch.earlier_steps_on_device + 1).to(at::kFloat)
              : torch::full({}, batch.earlier_steps + 1, means.front().options().dtype(at::kFloat));
      const Tensors steps(means.size(), step);
      if (kIsAdamW) {
        at::_fused_adamw_(batch.parameters, batch.gradients, means, squares, largest_squares, steps,
                          options.lr(), beta1, beta2, options.weight_decay(), options.eps(),
                          options.amsgrad(), /*maximize=*/false, {}, if_defined(batch.overflowed));
      } else {
        at::_fused_adam_(batch.parameters, batch.gradients, means, squares, largest_squares, steps,
                         options.lr(), beta1, beta2, options.weight_decay(), options.eps(),
                         options.amsgrad(), /*maximize=*/false, {}, if_defined(batch.overflowed));
      }
      return;
    }
#endif
    if (kIsAdamW && options.weight_decay() != 0) {
      at::_foreach_mul_(batch.parameters, 1 - (options.lr() * options.weight_decay()));
    }
    const Tensors gradients = with_weight_decay(batch, kIsAdamW ? 0 : options.weight_decay());
    at::_foreach_mul_(means, beta1);
    at::_foreach_add_(means, gradients, 1 - beta1);
    at::_foreach_mul_(squares, beta2);
    at::_foreach_addcmul_(squares, gradients, gradients, 1 - beta2);
    for (size_t i = 0; i < largest_squares.size(); ++i) largest_squares[i].clamp_min_(squares[i]);
    const auto step = static_cast<double>(batch.earlier_steps + 1);
    const Tensors spreads = at::_foreach_sqrt(options.amsgrad() ? largest_squares : squares);
    at::_foreach_div_(spreads, std::sqrt(1 - std::pow(beta2, step)));
    at::_foreach_add_(spreads, options.eps());
    at::_foreach_addcdiv_(batch.parameters, means, spreads,
                          -options.lr() / (1 - std::pow(beta1, step)));
  }
};

struct RmspropRule : CountingRule<torch::optim::RMSprop, torch::optim::RMSpropOptions,
                                  torch::optim::RMSpropParamState> {
  static std::array<torch::Tensor*, 3> buffers(State& state, const Options& options) {
    return {&state.square_avg(), options.momentum() > 0 ? &state.momentum_buffer() : nullptr,
            options.centered() ? &state.grad_avg() : nullptr};
  }
  /// LibTorch has no fused kernel for it.
  static bool fits_kernel(const torch::Tensor& /*parameter*/) { return false; }
  static bool can_skip(const torch::Tensor& parameter) { return parameter.is_floating_point(); }

  static void update(const UpdateBatch& batch, const Options& options) {
    const Tensors& squares = batch.buffers[0];
    const Tensors& momenta = batch.buffers[1];
    const Tensors& means = batch.buffers[2];
    update_unless_overflowed(batch, [&] {
      const Tensors gradients = with_weight_decay(batch, options.weight_decay());
      at::_foreach_mul_(squares, options.alpha());
      at::_foreach_addcmul_(squares, gradients, gradients, 1 - options.alpha());
      Tensors spreads;
      if (options.centered()) {
        at::_foreach_mul_(means, options.alpha());
        at::_foreach_add_(means, gradients, 1 - options.alpha());
        spreads = at::_foreach_addcmul(squares, means, means, -1);
        at::_foreach_sqrt_(spreads);
      } else {
        spreads = at::_foreach_sqrt(squares);
      }
      at::_foreach_add_(spreads, options.eps());
      if (momenta.empty()) {
        at::_foreach_addcdiv_(batch.parameters, gradients, spreads, -options.lr());
        return;
      }
      at::_foreach_mul_(momenta, options.momentum());
      at::_foreach_addcdiv_(momenta, gradients, spreads);
      at::_foreach_add_(batch.parameters, momenta, -options.lr());
    });
  }
};

}  // namespace detail

/// Each derives from the optimizer of torch::optim that it replaces, and takes the same arguments.
using FusedSGD = detail::FusedOptimizer<detail::SgdRule>;
using FusedAdam = detail::FusedOptimizer<
    detail::AdamRule<torch::optim::Adam, torch::optim::AdamOptions, torch::optim::AdamParamState>>;
using FusedAdamW =
    detail::FusedOptimizer<detail::AdamRule<torch::optim::AdamW, torch::optim::AdamWOptions,
                                            torch::optim::AdamWParamState>>;
using FusedRMSprop = detail::FusedOptimizer<detail::RmspropRule>;

}  // namespace trainlint
