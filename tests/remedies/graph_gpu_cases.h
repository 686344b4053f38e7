// What only CUDA's own capture can show.
#pragma once

#include <atomic>
#include <thread>

#include "graph_comparison.h"

namespace remedies {

#ifdef TRAINLINT_HAS_CUDA_GRAPHS

/// After a capture has failed, others must still work.
inline void expect_graphs_to_work() {
  compare_steps(8, 5, "", [](Run& run, Net& net, int) {
    c10::cuda::CUDACachingAllocator::emptyCache();
    run.train(*net, trainlint::graphed(net)(images()));
  });
}

struct WaitInBackward : torch::autograd::Function<WaitInBackward> {
  static Tensor forward(torch::autograd::AutogradContext* /*context*/, const Tensor& x) {
    return x * 2;
  }
  static Tensors backward(torch::autograd::AutogradContext* /*context*/, Tensors gradients) {
    return {gradients[0] / (1 + gradients[0].abs().max().item<float>())};
  }
};

CASE(gpu_waits_that_no_trace_shows) {
  if (!on_gpu()) return;
  compare_function(6, 0, "waits for the GPU", [](torch::nn::Linear& layer, const Tensor& x, int) {
    const Tensor hidden = torch::dropout(layer(x), 0.2, true);
    return hidden + hidden.masked_select(x > -100).mean();
  });
  compare_function(6, 0, "waits for the GPU", [](torch::nn::Linear& layer, const Tensor& x, int) {
    return WaitInBackward::apply(layer(x));
  });
  expect_graphs_to_work();
}

CASE(gpu_tensors_on_the_host) {
  if (!on_gpu()) return;
  compare_function(6, 0, "cpu", [](torch::nn::Linear& layer, const Tensor& x, int) {
    return layer(x) + torch::arange(3).to(x.device(), /*non_blocking=*/true);
  });
  compare_function(6, 0, "random numbers", [](torch::nn::Linear& layer, const Tensor& x, int) {
    return (torch::rand({}) < 0.9).item<bool>() ? layer(x) : layer(-x);
  });
  compare_function(8, 5, "", [](torch::nn::Linear& layer, const Tensor& x, int) {
    return layer(x) / torch::sqrt(torch::tensor(3.0));
  });
  compare(5, "", [](Run& run) {
    const Tensor temperature = torch::ones({});
    const auto call = trainlint::graphed([&](const Tensor& x) { return x * temperature; });
    for (int step = 0; step < 14; ++step) {
      if (step == 6) temperature.fill_(3);
      run.keep(call(noise({2})));
    }
    run.replays = call.replays();
  });
}

CASE(gpu_recurrent_attention_and_tuned_layers) {
  if (!on_gpu()) return;
  for (const bool in_fp16 : {false, true}) {
    compare(6, "", [&](Run& run) {
      torch::nn::LSTM lstm(torch::nn::LSTMOptions(8, 16).num_layers(2).dropout(0.2));
      lstm->to(test_device());
      for (int step = 0; step < 9; ++step) {
        trainlint::Autocast autocast(in_fp16, at::kHalf);
        const Tensor output = std::get<0>(trainlint::graphed(lstm)(noise({5, 4, 8})));
        autocast.end();
        run.train(*lstm, output);
      }
      run.replays = trainlint::graphed(lstm).replays();
    });
  }
  compare(6, "", [](Run& run) {
    torch::nn::TransformerEncoderLayer layer(
        torch::nn::TransformerEncoderLayerOptions(16, 2).dim_feedforward(32));
    torch::nn::Embedding table(50, 16);
    layer->to(test_device());
    table->to(test_device());
    // LibTorch's attention compares its query and key, which waits, unless they are one tensor.
    const auto call =
        trainlint::graphed([&](const Tensor& words) { return layer(table(words)); }, layer, table);
    for (int step = 0; step < 9; ++step) {
      run.train(*layer, call(torch::randint(50, {5, 4}, at::device(at::kCUDA).dtype(at::kLong))));
      run.update(*table);
    }
    run.replays = call.replays();
  });
  at::globalContext().setBenchmarkCuDNN(true);
  const Run tuned = run_once(
      [](Run& run) {
        Net net;
        for (int step = 0; step < 8; ++step) run.train(*net, trainlint::graphed(net)(images(11)));
        run.replays = trainlint::graphed(net).replays();
      },
      /*with_graphs=*/true);
  at::globalContext().setBenchmarkCuDNN(false);
  EXPECT(tuned.replays == 5 && tuned.notices.empty());
}

CASE(gpu_loader_threads_use_cuda_meanwhile) {
  if (!on_gpu()) return;
  std::atomic<bool> is_done{false};
  std::string error;
  std::thread loader([&] {
    error = error_of([&] {
      for (int64_t size = 1; !is_done; size = size % 5000 + 7) {
        const Tensor batch = torch::ones({size, 64}).pin_memory().to(at::kCUDA);
        const Tensor jitter = torch::rand({size, 64}, at::kCUDA);
        EXPECT((batch.mm(jitter.t())).min().item<float>() >= 0);
      }
    });
  });
  const auto stop = [&] {
    is_done = true;
    if (loader.joinable()) loader.join();
  };
  const auto stop_on_error = c10::make_scope_exit(stop);
  // The loader shares the generator, so here the model's numbers must not depend on it.
  const auto train = [](Run& run) {
    Net net;
    for (int step = 0; step < 40; ++step) {
      if (step % 5 == 0) trainlint::graphed(net).reset();
      net->dropout->options.p(1e-12);
      run.train(*net, trainlint::graphed(net)(torch::randn({6, 2, 4, 4}).to(at::kCUDA)));
    }
    run.replays = trainlint::graphed(net).replays();
  };
  Run eager = run_once(train, false);
  Run graphed = run_once(train, true);
  stop();
  TORCH_CHECK(error.empty() && graphed.replays == 16, error, graphed.notices);
  eager.kept.pop_back();
  graphed.kept.pop_back();
  expect_close(graphed.kept, eager.kept, 1e-5);
}

CASE(gpu_replays_do_not_wait) {
  if (!on_gpu()) return;
  compare_steps(5, 5, "", [](Run& run, Net& net, int step) {
    const auto train = [&] { run.train(*net, trainlint::graphed(net)(images())); };
    train();
    if (step == 4) EXPECT(!waits_for_gpu(train));
  });
}

CASE(gpu_program_runs_on_a_stream_of_its_own) {
  if (!on_gpu()) return;
  const c10::StreamGuard own(c10::cuda::getStreamFromPool());
  // The capture's stream comes from the same pool, so in time it is this one.
  for (int round = 0; round < 33; ++round) expect_graphs_to_work();
}

CASE(gpu_graphs_outlive_one_another) {
  if (!on_gpu()) return;
  compare(20, "", [](Run& run) {
    torch::nn::Linear lasting = linear(4096, 8);
    for (int round = 0; round < 3; ++round) {
      torch::nn::Linear passing = linear(4096, 8);
      for (int step = 0; step < 6; ++step) {
        run.train(*passing, trainlint::graphed(passing)(noise({8, 4096}) / 64));
        run.train(*lasting, trainlint::graphed(lasting)(noise({8, 4096}) / 64));
      }
      run.replays += trainlint::graphed(passing).replays();
      trainlint::graphed(passing).reset();
      c10::cuda::CUDACachingAllocator::emptyCache();
    }
    run.replays += trainlint::graphed(lasting).replays();
  });
}

CASE(gpu_has_too_little_memory) {
  if (!on_gpu()) return;
  namespace allocator = c10::cuda::CUDACachingAllocator;
  // A call needs 1 GiB. The ballast leaves room for it, but not for a graph as well.
  const LayerFunction hungry = [](torch::nn::Linear& layer, const Tensor& x, int) {
    Tensors parts;
    for (int i = 0; i < 16; ++i) parts.push_back(x.sum().expand({1 << 24}).contiguous());
    return layer(x) + parts.back().max();
  };
  allocator::setMemoryFraction(0.2, 0);
  const auto lift = c10::make_scope_exit([] { allocator::setMemoryFraction(1.0, 0); });
  for (const size_t spare_quarters : {5, 6}) {
    Tensors ballast;
    (void)error_of([&] {
      for (;;) ballast.push_back(torch::empty({1 << 26}, at::kCUDA));
    });
    ballast.resize(ballast.size() - spare_quarters);
    compare_function(8, 0, "too little memory", hungry);
  }
  expect_graphs_to_work();
}

// Last, since it leaves LibTorch in a state that the remedy has to mend.
CASE(gpu_capture_is_ruined_by_a_device_wait) {
  if (!on_gpu()) return;
  compare_function(6, 0, "runs without", [](torch::nn::Linear& layer, const Tensor& x, int) {
    const Tensor hidden = torch::dropout(layer(x), 0.2, true);
    torch::cuda::synchronize();
    return hidden * 2;
  });
  expect_graphs_to_work();
}

#endif

}  // namespace remedies
