// The fused optimizers and the loss scaler, step by step beside LibTorch's optimizers.
#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <sstream>
#include <vector>

#include "cases.h"

namespace remedies {

namespace optim = torch::optim;

/// Makes LibTorch's optimizer or the fused one, with the same options.
using MakeOptimizer = std::function<std::unique_ptr<optim::Optimizer>(bool fused, const Tensors&)>;

template <typename Plain, typename Fused, typename Options>
MakeOptimizer maker(const Options& options) {
  return [options](bool fused, const Tensors& parameters) -> std::unique_ptr<optim::Optimizer> {
    auto second = std::make_unique<Options>(options);
    second->lr(options.lr() / 3);
    std::vector<optim::OptimizerParamGroup> groups;
    groups.emplace_back(Tensors(parameters.begin() + 1, parameters.end()));
    groups.emplace_back(Tensors{parameters.front()}, std::move(second));
    if (fused) return std::make_unique<Fused>(groups, options);
    return std::make_unique<Plain>(groups, options);
  };
}

inline std::vector<MakeOptimizer> every_option() {
  const auto sgd = &maker<optim::SGD, trainlint::FusedSGD, optim::SGDOptions>;
  const auto adam = &maker<optim::Adam, trainlint::FusedAdam, optim::AdamOptions>;
  const auto adamw = &maker<optim::AdamW, trainlint::FusedAdamW, optim::AdamWOptions>;
  const auto rmsprop = &maker<optim::RMSprop, trainlint::FusedRMSprop, optim::RMSpropOptions>;
  return {sgd(optim::SGDOptions(0.1)),
          sgd(optim::SGDOptions(0.1).weight_decay(0.1).dampening(0.5)),
          sgd(optim::SGDOptions(0.1).momentum(0.9)),
          sgd(optim::SGDOptions(0.1).momentum(0.9).nesterov(true).weight_decay(0.1)),
          sgd(optim::SGDOptions(0.1).momentum(0.8).dampening(0.3).weight_decay(0.1)),
          adam(optim::AdamOptions(0.1)),
          adam(optim::AdamOptions(0.1).betas({0.5, 0.6}).eps(0.01).weight_decay(0.2).amsgrad(true)),
          adamw(optim::AdamWOptions(0.1)),
          adamw(optim::AdamWOptions(0.1).betas({0.0, 0.6}).weight_decay(0.3).amsgrad(true)),
          rmsprop(optim::RMSpropOptions(0.01)),
          rmsprop(optim::RMSpropOptions(0.01).alpha(0.8).eps(0.01).momentum(0.7)),
          rmsprop(optim::RMSpropOptions(0.01).centered(true).weight_decay(0.2).momentum(0.5))};
}

/// Of several dtypes, layouts and ranks. A strided one fits no fused kernel.
inline Tensors make_parameters(bool with_strided = true) {
  torch::manual_seed(2);
  Tensors parameters{noise({5}),
                     noise({3, 70}),
                     noise({}),
                     noise({0}),
                     noise({4, 2}).to(at::kDouble),
                     trainlint::channels_last(noise({2, 3, 2, 2})),
                     trainlint::channels_last(noise({2, 3, 1, 1}))};
  if (with_strided) parameters.push_back(noise({4, 6}).slice(1, 0, 6, 2));
  for (const Tensor& parameter : parameters) parameter.requires_grad_();
  return parameters;
}

/// Each parameter misses some steps, so that their counts drift apart.
inline void set_gradients(const Tensors& parameters, int step, double scale = 1) {
  torch::manual_seed(step);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Tensor gradient = torch::randn(parameters[i].sizes(), parameters[i].options()) * scale;
    parameters[i].mutable_grad() = (step + i) % 5 == 4 ? Tensor() : gradient;
  }
}

inline void copy_checkpoint(const optim::Optimizer& from, optim::Optimizer& to) {
  std::stringstream checkpoint;
  torch::save(from, checkpoint);
  torch::load(to, checkpoint);
}

CASE(fused_optimizers_follow_libtorch_and_its_scheduler) {
  for (const MakeOptimizer& make : every_option()) {
    const Tensors theirs = make_parameters();
    const Tensors ours = make_parameters();
    const auto plain = make(false, theirs);
    const auto fused = make(true, ours);
    optim::StepLR plain_schedule(*plain, 3, 0.5);
    optim::StepLR fused_schedule(*fused, 3, 0.5);
    for (int step = 0; step < 10; ++step) {
      set_gradients(theirs, step);
      plain->step();
      const Tensor loss = fused->step([&] {
        set_gradients(ours, step);
        return ours[0].sum();
      });
      plain_schedule.step();
      fused_schedule.step();
      EXPECT(loss.requires_grad());
      expect_close(ours, theirs, 1e-5);
      for (size_t i = 0; i < ours.size(); ++i)
        expect_close({ours[i].grad()}, {theirs[i].grad()}, 0);
    }
  }
}

CASE(checkpoints_pass_both_ways) {
  for (const MakeOptimizer& make : every_option()) {
    const Tensors theirs = make_parameters();
    const Tensors ours = make_parameters();
    auto plain = make(false, theirs);
    auto changing = make(true, ours);
    for (int step = 0; step < 9; ++step) {
      if (step % 3 == 2) {
        auto next = make(step == 5, ours);
        copy_checkpoint(*changing, *next);
        changing = std::move(next);
      }
      set_gradients(theirs, step);
      set_gradients(ours, step);
      plain->step();
      changing->step();
      expect_close(ours, theirs, 1e-5);
    }
  }
}

CASE(optimizer_state_follows_a_change_of_layout) {
  for (const MakeOptimizer& make : every_option()) {
    const Tensors theirs = make_parameters();
    const Tensors ours = make_parameters();
    const auto plain = make(false, theirs);
    const auto fused = make(true, ours);
    for (int step = 0; step < 4; ++step) {
      if (step == 2) ours[5].set_data(ours[5].detach().contiguous());
      set_gradients(theirs, step);
      set_gradients(ours, step);
      plain->step();
      fused->step();
    }
    expect_close(ours, theirs, 1e-5);
  }
}

CASE(tied_weights_and_sparse_gradients_step_as_in_libtorch) {
  const auto train = [](bool fused, bool sparse) {
    torch::manual_seed(0);
    const Tensor table = noise({6, 2}).requires_grad_();
    const Tensors parameters = sparse ? Tensors{noise({1}), table} : Tensors{table, table, table};
    const auto optimizer = every_option()[sparse ? 0 : 5](fused, parameters);
    for (int step = 0; step < 3; ++step) {
      optimizer->zero_grad();
      const Tensor rows = torch::arange(3, at::device(test_device()).dtype(at::kLong));
      torch::embedding(table, rows, -1, false, sparse).square().sum().backward();
      optimizer->step();
    }
    return table;
  };
  expect_close({train(true, false), train(true, true)}, {train(false, false), train(false, true)},
               0);
}

CASE(a_fused_step_may_come_between_two_backward_passes) {
  const Tensor weights = noise({3}).requires_grad_();
  trainlint::FusedSGD optimizer({weights}, 0.1);
  const Tensor loss = weights.square().sum();
  loss.backward({}, /*retain_graph=*/true);
  optimizer.step();
  EXPECT(error_of([&] { loss.backward(); }).empty());
}

CASE(the_scaler_skips_just_the_steps_that_overflow) {
  const double infinity = std::numeric_limits<double>::infinity();
  for (const MakeOptimizer& make : every_option()) {
    for (const int kind : {0, 1, 2}) {  // LibTorch's, fused, and fused with a strided tensor.
      const Tensors theirs = make_parameters(kind == 2);
      const Tensors ours = make_parameters(kind == 2);
      const auto plain = make(false, theirs);
      auto scaled = make(kind > 0, ours);
      trainlint::GradScaler scaler(
          trainlint::GradScalerOptions().init_scale(64).growth_interval(3));
      (void)scaler.scale(noise({}));
      const std::vector<double> scales{64, 32, 16, 16, 16, 32, 16, 16, 16, 32, 32};
      for (int step = 0; step < static_cast<int>(scales.size()); ++step) {
        EXPECT(scaler.get_scale() == scales[step]);
        set_gradients(theirs, step);
        set_gradients(ours, step, scales[step]);
        if (step == 0 || step == 1 || step == 5) {
          ours[1].grad()[0].fill_(step == 1 ? infinity : std::nan(""));
        } else {
          plain->step();
        }
        if (step % 2 == 0) scaler.unscale_(*scaled);
        scaler.step(*scaled);
        scaler.update();
        expect_close(ours, theirs, 1e-5);
        // A checkpoint holds only the steps that were taken.
        if (step != 0 && step != 7) continue;
        const auto between = make(false, ours);
        copy_checkpoint(*scaled, *between);
        EXPECT(between->state().size() == plain->state().size());
        copy_checkpoint(*between, *scaled);
      }
    }
  }
}

CASE(the_scaler_is_saved_and_names_misuse) {
  const Tensor weights = noise({3}).requires_grad_();
  trainlint::FusedAdam optimizer({weights}, 0.1);
  trainlint::GradScaler scaler(trainlint::GradScalerOptions().init_scale(8).growth_interval(1));
  scaler.scale(weights.sum()).backward();
  EXPECT(weights.grad().mean().item<float>() == 8);
  scaler.unscale_(optimizer);
  EXPECT(weights.grad().mean().item<float>() == 1);
  EXPECT(mentions(error_of([&] { scaler.unscale_(optimizer); }), "unscaled already"));
  scaler.step(optimizer);
  EXPECT(mentions(error_of([&] { scaler.step(optimizer); }), "call update()"));
  scaler.update();

  std::stringstream checkpoint;
  torch::save(scaler, checkpoint);
  trainlint::GradScaler loaded;
  torch::load(loaded, checkpoint);
  EXPECT(loaded.get_scale() == 16);
  trainlint::GradScaler off(trainlint::GradScalerOptions().enabled(false));
  EXPECT(off.scale(weights).is_same(weights));
}

CASE(a_recurrent_model_learns_in_fp16_without_waiting) {
  if (!on_gpu()) return;
  // Gives the first loss, the last loss and the last scale.
  const auto train = [](const MakeOptimizer& make, bool fused) {
    torch::manual_seed(0);
    torch::nn::LSTM lstm(16, 16);
    lstm->to(test_device());
    const auto optimizer = make(fused, lstm->parameters());
    trainlint::GradScaler scaler(trainlint::GradScalerOptions().init_scale(1 << 26));
    const Tensor input = noise({5, 8, 16});
    Tensors losses;
    const auto step = [&] {
      const Tensor output =
          trainlint::autocast([&] { return std::get<0>(lstm(input)); }, at::kHalf);
      const Tensor loss = (output - 0.5).square().mean();
      optimizer->zero_grad();
      scaler.scale(loss).backward();
      scaler.step(*optimizer);
      scaler.update();
      losses.push_back(loss.detach());
    };
    for (int i = 0; i < 150; ++i) step();
    EXPECT(waits_for_gpu(step) == !fused);
    return Tensors{losses.front(), losses.back(), torch::full({}, scaler.get_scale())};
  };
  for (const size_t choice : {2, 4, 5, 7, 10}) {
    const Tensors fused = train(every_option()[choice], true);
    expect_close(fused, train(every_option()[choice], false), 1e-4);
    EXPECT((fused[1] < fused[0] / 2).item<bool>() && fused[2].item<float>() < (1 << 26));
  }
}

}  // namespace remedies
