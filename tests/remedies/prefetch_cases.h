#pragma once

#include <atomic>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "cases.h"

namespace remedies {

CASE(a_prefetched_loader_gives_the_same_batches) {
  const Tensor rows = torch::randn({23, 4});
  const auto loader = torch::data::make_data_loader<torch::data::samplers::SequentialSampler>(
      torch::data::datasets::TensorDataset(rows).map(
          torch::data::transforms::Stack<torch::data::TensorExample>()),
      torch::data::DataLoaderOptions(5).workers(2));
  for (int epoch = 0; epoch < 2; ++epoch) {
    Tensors batches;
    for (auto& batch : trainlint::prefetch(*loader, test_device())) batches.push_back(batch.data);
    EXPECT(batches.size() == 5 && torch::cat(batches).equal(rows.to(test_device())));
  }
}

CASE(prefetching_copies_a_buffer_that_is_filled_again) {
  const Tensor buffer = on_gpu() ? torch::zeros({1 << 18}).pin_memory() : torch::zeros({64});
  const Tensor large = noise({on_gpu() ? 2048 : 2, on_gpu() ? 2048 : 2});
  int made = 0;
  auto batches = trainlint::prefetch_calls(
      [&] {
        buffer.fill_(made);
        return std::make_tuple(buffer, made++, Tensor());
      },
      test_device());
  Tensors errors;
  for (int step = 0; step < 100; ++step) {
    const auto [values, index, undefined] = batches.next();
    EXPECT(index == step && !undefined.defined());
    // The GPU falls behind, so the batch is freed long before it is read.
    (void)large.mm(large);
    errors.push_back((values - step).abs().max());
  }
  EXPECT(torch::stack(errors).max().item<float>() == 0);
}

CASE(prefetching_throws_in_order_and_stops_early) {
  std::atomic<int> made{0};
  const auto make = [&] {
    if (++made == 4) throw std::runtime_error("a broken file");
    return torch::ones({1});
  };
  auto failing = trainlint::prefetch_calls(make, test_device());
  for (int i = 0; i < 3; ++i) EXPECT(failing.next().item<float>() == 1);
  EXPECT(error_of([&] { failing.next(); }) == "a broken file");
  EXPECT(mentions(error_of([&] { failing.next(); }), "no batch left"));

  for (const Tensor& batch : trainlint::prefetch_calls(make, test_device(), /*depth=*/2)) {
    EXPECT(batch.device().type() == test_device().type());
    break;
  }
  EXPECT(made <= 4 + 3);
  Tensors none;
  auto empty = trainlint::prefetch(none, test_device());
  EXPECT(empty.begin() == empty.end());
}

}  // namespace remedies
