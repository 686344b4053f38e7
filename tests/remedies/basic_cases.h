// Autocast, layouts, clipping, running values, timers and uploads.
#pragma once

#include <cmath>
#include <limits>
#include <stdexcept>
#include <thread>
#include <vector>

#include "cases.h"

namespace remedies {

inline torch::nn::Sequential make_model() {
  torch::manual_seed(0);
  torch::nn::Sequential model(torch::nn::Conv2d(3, 8, 3), torch::nn::BatchNorm2d(8),
                              torch::nn::Flatten(), torch::nn::Linear(8 * 4 * 4, 5));
  model->to(test_device());
  return model;
}

inline Tensor make_images() {
  torch::manual_seed(1);
  return torch::randn({4, 3, 6, 6}).to(test_device());
}

CASE(late_reads_see_each_value_as_it_was_in_order) {
  constexpr int kSteps = 40;
  std::vector<float> seen;
  Tensor count = torch::zeros({}, test_device());
  const Tensor load = torch::randn({256, 256}, test_device());
  {
    trainlint::LateReads reads;
    for (int step = 0; step < kSteps; ++step) {
      count += 1 + (load.mm(load).sum() * 0);
      reads.later([&, value = reads.fetch(count)] { seen.push_back(value.item<float>()); });
      const auto done = static_cast<int>(seen.size());
      EXPECT(done <= step && done > step - 8);
      if (step != kSteps / 2) continue;
      reads.finish();
      EXPECT(seen.size() == static_cast<size_t>(step) + 1);
    }
  }
  EXPECT(seen.size() == kSteps);
  for (size_t i = 0; i < seen.size(); ++i) EXPECT(seen[i] == static_cast<float>(i + 1));
}

CASE(early_read_keeps_the_value_that_it_was_given) {
  const Tensor weight = torch::ones({4}, test_device()).requires_grad_();
  Tensor loss = (weight * 2).sum();
  const trainlint::EarlyRead early_loss(loss);
  loss.backward();
  loss.detach().add_(1);
  EXPECT(early_loss.get().is_cpu() && !early_loss.get().requires_grad());
  EXPECT(early_loss.get().item<float>() == 8);
  EXPECT(!trainlint::EarlyRead(Tensor()).get().defined());
}

CASE(autocast_nests_and_restores) {
  const at::DeviceType type = test_device().type();
  const Tensor a = torch::randn({8, 8}, test_device());
  const at::ScalarType dtype_before = trainlint::detail::autocast_state(type).dtype;
  {
    trainlint::Autocast outer(true, at::kBFloat16, type);
    EXPECT(a.mm(a).scalar_type() == at::kBFloat16);
    {
      const trainlint::Autocast off(false, at::kBFloat16, type);
      EXPECT(a.mm(a).scalar_type() == at::kFloat);
    }
    const Tensor product = a.mm(a);
    std::thread([&] { EXPECT(a.mm(a).scalar_type() == at::kFloat); }).join();
    outer.end();
    EXPECT(a.mm(a).scalar_type() == at::kFloat);
    EXPECT(product.equal(a.to(at::kBFloat16).mm(a.to(at::kBFloat16))));
  }
  try {
    const trainlint::Autocast guard(true, at::kBFloat16, type);
    throw std::runtime_error("out of the scope");
  } catch (const std::runtime_error&) {
    EXPECT(a.mm(a).scalar_type() == at::kFloat);
  }
  EXPECT(trainlint::detail::autocast_state(type).dtype == dtype_before);
}

CASE(autocast_sees_updated_weights) {
  const Tensor weights = torch::ones({8, 8}, test_device()).requires_grad_();
  const Tensor input = torch::ones({1, 8}, test_device());
  const auto forward = [&] {
    return trainlint::autocast([&] { return input.mm(weights); }, test_device().type());
  };
  EXPECT(forward().scalar_type() == at::kFloat && forward().sum().item<float>() == 64);
  forward().sum().backward();
  EXPECT(weights.grad().equal(torch::ones_like(weights)));
  weights.detach().mul_(2);
  EXPECT(forward().sum().item<float>() == 128);

  const auto [one, many] = trainlint::autocast(
      [&] { return std::tuple(input.mm(weights), std::vector{input.mm(weights), Tensor()}); },
      test_device().type());
  EXPECT(one.scalar_type() == at::kFloat && many[0].scalar_type() == at::kFloat);
}

CASE(default_autocast_leaves_the_cpu_alone) {
  const trainlint::Autocast guard;
  EXPECT(torch::eye(8).mm(torch::eye(8)).scalar_type() == at::kFloat);
}

CASE(channels_last_changes_no_result) {
  torch::nn::Sequential plain = make_model();
  torch::nn::Sequential converted = make_model();
  torch::optim::SGD plain_optimizer(plain->parameters(), 0.01);
  torch::optim::SGD optimizer(converted->parameters(), 0.01);
  trainlint::to_channels_last(converted);
  const Tensor weights = converted->parameters().front();
  EXPECT(weights.is_contiguous(at::MemoryFormat::ChannelsLast) && !weights.is_contiguous());
  const Tensor before = weights.clone();
  plain->forward(make_images()).square().mean().backward();
  converted->forward(trainlint::channels_last(make_images())).square().mean().backward();
  plain_optimizer.step();
  optimizer.step();
  EXPECT(!weights.equal(before) && weights.allclose(plain->parameters().front(), 1e-4, 1e-5));

  const auto format_of = [](at::IntArrayRef sizes) {
    return trainlint::channels_last(torch::zeros(sizes)).suggest_memory_format();
  };
  EXPECT(format_of({2, 1, 4, 4}) == at::MemoryFormat::ChannelsLast);
  EXPECT(format_of({2, 3, 4, 4, 4}) == at::MemoryFormat::ChannelsLast3d);
  EXPECT(format_of({2, 3}) == at::MemoryFormat::Contiguous);
}

CASE(clipping_matches_libtorch) {
  for (const double norm_type : {1.0, 2.0, std::numeric_limits<double>::infinity()}) {
    for (const double limit : {0.01, 1e6}) {
      torch::nn::Sequential model = make_model();
      model->forward(make_images()).square().sum().backward();
      std::vector<Tensor> ours = model->parameters();
      std::vector<Tensor> theirs;
      for (const Tensor& parameter : ours) {
        theirs.push_back(parameter.detach().clone().requires_grad_());
        theirs.back().mutable_grad() = parameter.grad().clone();
      }
      ours.push_back(torch::ones({2}, test_device()).requires_grad_());  // It has no gradient.
      const double expected = torch::nn::utils::clip_grad_norm_(theirs, limit, norm_type);
      const Tensor norm = trainlint::clip_grad_norm_(ours, limit, norm_type);
      EXPECT(norm.device().type() == test_device().type());
      EXPECT(std::abs(norm.item<double>() - expected) <= 1e-5 * expected);
      for (size_t i = 0; i < theirs.size(); ++i) {
        EXPECT(ours[i].grad().allclose(theirs[i].grad(), 1e-5, 1e-8));
      }
    }
  }
  EXPECT(trainlint::clip_grad_norm_({}, 1.0).item<double>() == 0);
}

CASE(running_values_match_the_host) {
  const Tensor values = torch::randn({200, 1}, test_device()).requires_grad_();
  trainlint::RunningMean mean;
  trainlint::RunningSum positives;
  EXPECT(std::isnan(mean.value()) && positives.value() == 0);
  double sum = 0;
  double weights = 0;
  for (int i = 0; i < values.size(0); ++i) {
    mean.add(values[i], i + 1);
    positives.add(values[i] > 0);
    sum += values[i].item<double>() * (i + 1);
    weights += i + 1;
  }
  EXPECT(std::abs(mean.value() - (sum / weights)) < 1e-12);
  int64_t count = 1;
  positives.flush_into(count);
  EXPECT(count == 1 + (values > 0).sum().item<int64_t>() && positives.value() == 0);
  mean.reset();
  mean.add(torch::full({}, 3.0, test_device()).to(at::kBFloat16));
  EXPECT(mean.value() == 3);
}

CASE(uploads_keep_their_values) {
  const Tensor batch = torch::randn({64, 32});
  for (const Tensor& view : {batch, batch.t(), batch[0].expand({4, 32}), batch.slice(0, 0, 0),
                             batch.slice(0, 7, 9), batch[3][5], batch.gt(0),
                             torch::complex(batch, batch).conj(), torch::randn({5, 1 << 20})}) {
    const Tensor source = view.clone();
    EXPECT(trainlint::upload(view, test_device()).cpu().equal(source));
  }
  if (!test_device().is_cuda()) return;
  const Tensor leaf = torch::ones({4}).requires_grad_();
  trainlint::upload(leaf, test_device()).sum().backward();
  EXPECT(leaf.grad().sum().item<float>() == 4);
  EXPECT(trainlint::upload(batch.t(), test_device()).strides() == batch.t().strides());
  const Tensor uploaded = trainlint::upload(batch, test_device());
  const Tensor expected = batch.clone();
  batch.zero_();
  EXPECT(uploaded.is_cuda() && uploaded.cpu().equal(expected));
}

CASE(the_timer_spans_its_interval) {
  trainlint::Timer timer;
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT(timer.elapsed_ms() >= 20);
}

CASE(autocast_widens_the_fp16_of_recurrent_layers) {
  const auto half = [] { return noise({2}).to(at::kHalf); };
  EXPECT(trainlint::autocast(half, test_device().type()).scalar_type() == at::kFloat);
  if (!on_gpu()) return;
  torch::nn::LSTM lstm(8, 8);
  lstm->to(test_device());
  const auto [outputs, state] = trainlint::autocast([&] { return lstm(noise({3, 2, 8})); });
  EXPECT(outputs.scalar_type() == at::kFloat && std::get<1>(state).scalar_type() == at::kFloat);
}

CASE(clipping_takes_sparse_gradients) {
  torch::nn::Embedding table(torch::nn::EmbeddingOptions(6, 3).sparse(true));
  table->to(test_device());
  const Tensor scale = noise({3}).requires_grad_();
  (table(torch::tensor({1, 4, 1}, at::kLong).to(test_device())) * scale).square().sum().backward();
  const Tensors before{table->weight.grad().to_dense(), scale.grad().clone()};
  const Tensor norm = torch::cat({before[0].flatten(), before[1]}).norm();
  expect_close({trainlint::clip_grad_norm_({table->weight, scale}, 0.1)}, {norm}, 1e-5);
  expect_close({table->weight.grad().to_dense(), scale.grad()},
               {before[0] * 0.1 / norm, before[1] * 0.1 / norm}, 1e-5);
}

CASE(only_readings_wait_for_the_gpu) {
  if (!on_gpu()) return;
  torch::nn::Sequential model = make_model();
  const torch::nn::Sequential average = make_model();
  const Tensor loss = model->forward(make_images()).sum();
  loss.backward();
  trainlint::RunningMean mean;
  const trainlint::Timer timer;
  const trainlint::EarlyRead early_loss(loss);
  const auto value = loss.item<float>();
  EXPECT(!waits_for_gpu([&] {
    const trainlint::EarlyRead unread(loss);
    EXPECT(early_loss.get().item<float>() == value);
    trainlint::clip_grad_norm_(model->parameters(), 1.0);
    trainlint::update_moving_average(average, model, 0.9);
    mean.add(loss);
    trainlint::upload(torch::randn({1024}), test_device());
  }));
  EXPECT(waits_for_gpu([&] { EXPECT(trainlint::EarlyRead(loss).get().item<float>() == value); }));
  EXPECT(waits_for_gpu([&] { EXPECT(timer.elapsed_ms() > 0); }));
  EXPECT(waits_for_gpu([] { trainlint::synchronize(test_device()); }));
  EXPECT(waits_for_gpu([] { const trainlint::SynchronizeOnExit wait; }));
}

CASE(soft_updates_match_a_loop) {
  const torch::nn::Sequential source = make_model();
  const torch::nn::Sequential target = make_model();
  trainlint::to_channels_last(*source.ptr());
  Tensors expected;
  for (size_t i = 0; i < source->parameters().size(); ++i) {
    const Tensor from = source->parameters()[i].detach();
    from.add_(torch::randn_like(from));
    expected.push_back(0.9 * (0.75 * target->parameters()[i].detach() + 0.25 * from) + 0.1 * from);
  }
  trainlint::soft_update(target, *source, 0.25);
  trainlint::update_moving_average(target->parameters(), source.ptr(), 0.9);
  expect_close(target->parameters(), expected, 1e-6);
}

CASE(soft_updates_take_odd_tensors) {
  const Tensor shared = noise({2});
  const Tensor before = shared.clone();
  const Tensor tied = torch::zeros({2}, test_device());
  const Tensor on_host = torch::zeros({2});
  const Tensor count = torch::zeros({2}, at::kLong);
  const Tensor ones = torch::ones({2}, test_device());
  trainlint::soft_update(Tensors{shared, tied, tied, on_host, count},
                         Tensors{shared, ones, ones, ones, count + 7}, 0.5);
  EXPECT(shared.equal(before) && tied.equal(ones / 2) && on_host.equal(ones.cpu() / 2));
  EXPECT(count.sum().item<int>() == 14);

  const Tensor unset = ones / 0;
  trainlint::soft_update(Tensors{unset}, Tensors{ones}, 1);
  EXPECT(unset.equal(ones));
  EXPECT(mentions(error_of([&] { trainlint::soft_update(Tensors{tied}, Tensors{}, 1); }), "has 1"));
  EXPECT(mentions(error_of([&] { trainlint::soft_update(Tensors{tied}, Tensors{ones[0]}, 1); }),
                  "has sizes [2]"));
}

}  // namespace remedies
