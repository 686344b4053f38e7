// Workloads whose every change can be switched at run time, for tests/gpu/worth.py. The program
// runs one as written, for the probe to record, and then times each change in turn with it.
// Tests find lines by the "site:" comments.

#include <torch/torch.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models.h"
#include "support.h"
#include "trainlint_remedies.h"

namespace {

using Step = std::function<void()>;
using torch::Tensor;
namespace nn = torch::nn;

constexpr int kRecordedSteps = 80;
constexpr int kRounds = 15;
constexpr double kBlockMs = 60;

torch::Device device_for(const std::string& change) {
  return change == "cpu-may-be-faster" ? torch::kCPU : torch::kCUDA;
}

std::unique_ptr<torch::optim::Optimizer> make_optimizer(const std::vector<Tensor>& parameters,
                                                        bool uses_adam, bool is_fused) {
  const torch::optim::AdamOptions adam(1e-4);
  const auto sgd = torch::optim::SGDOptions(1e-3).momentum(0.9);
  if (uses_adam && is_fused) {
    return std::make_unique<trainlint::FusedAdam>(parameters, adam);
  }
  if (uses_adam) {
    return std::make_unique<torch::optim::Adam>(parameters, adam);
  }
  if (is_fused) {
    return std::make_unique<trainlint::FusedSGD>(parameters, sgd);
  }
  return std::make_unique<torch::optim::SGD>(parameters, sgd);
}

/// A model, and the changes that any model can take. A change is named as its rule is.
class Learner {
 public:
  Learner(nn::Sequential model, bool uses_adam, std::string change)
      : model_(std::move(model)), change_(std::move(change)) {
    model_->to(device_for(change_));
    optimizer_ = make_optimizer(model_->parameters(), uses_adam, has("unfused-optimizer"));
    if (has("conv-not-channels-last")) {
      trainlint::to_channels_last(model_);
    }
  }

  [[nodiscard]] bool has(std::string_view change) const { return change_ == change; }
  [[nodiscard]] std::vector<Tensor> parameters() const { return model_->parameters(); }

  Tensor predict(Tensor inputs) {
    at::globalContext().setAllowTF32CuBLAS(has("tf32-disabled"));
    if (has("conv-not-channels-last")) {
      inputs = inputs.contiguous(torch::MemoryFormat::ChannelsLast);
    }
    std::optional<Autocast> autocast;
    if (has("missing-autocast")) {
      autocast.emplace();
    }
    return has("missing-cuda-graph") ? graphed_(inputs) : model_->forward(inputs);
  }

  void train(const Tensor& inputs) {
    optimizer_->zero_grad();
    const Tensor outputs = predict(inputs);  // site: model
    outputs.to(torch::kFloat).square().mean().backward();
    optimizer_->step();
  }

 private:
  nn::Sequential model_;
  std::string change_;
  std::unique_ptr<torch::optim::Optimizer> optimizer_;
  std::function<Tensor(const Tensor&)> graphed_ =
      trainlint::graphed([this](const Tensor& inputs) { return model_->forward(inputs); }, model_);
};

Step training(const nn::Sequential& model, bool uses_adam, torch::IntArrayRef shape,
              const std::string& change) {
  return [learner = std::make_shared<Learner>(model, uses_adam, change),
          inputs = torch::randn(shape, device_for(change))] { learner->train(inputs); };
}

Step inference(nn::Sequential model, torch::IntArrayRef shape, const std::string& change) {
  model->eval();
  return [learner = std::make_shared<Learner>(model, false, change),
          inputs = torch::randn(shape, device_for(change))] {
    const torch::NoGradGuard no_grad;
    const Tensor outputs = learner->predict(inputs);
    std::ignore = outputs.argmax(1).cpu();
  };
}

nn::Sequential deep_conv() {
  nn::Sequential model(ConvBlock(3, 32, 1));
  for (int block = 1; block < 20; ++block) {
    model->push_back(ConvBlock(32, 32, block % 7 == 0 ? 2 : 1));
  }
  return model;
}

struct AttentionImpl : nn::Module {
  explicit AttentionImpl(bool fused) : fused(fused) { register_module("project", project); }

  Tensor forward(const Tensor& tokens) {
    const std::vector<Tensor> parts =
        project(tokens).view({tokens.size(0), -1, 3, 4, 64}).transpose(1, 3).unbind(2);
    if (fused) {
      return torch::scaled_dot_product_attention(parts[0], parts[1], parts[2])
          .transpose(1, 2)
          .flatten(2);
    }
    const Tensor scores = parts[0].matmul(parts[1].transpose(2, 3)) / 8;
    const Tensor weights = scores.softmax(-1);  // site: hand-written-attention
    return weights.matmul(parts[2]).transpose(1, 2).flatten(2);
  }

  bool fused;
  nn::Linear project{256, 3 * 256};
};
TORCH_MODULE(Attention);

Step attention(const std::string& change) {
  const bool fused = change == "hand-written-attention";
  return training(nn::Sequential(Attention(fused), Attention(fused)), true, {32, 512, 256}, change);
}

struct Images : torch::data::datasets::Dataset<Images> {
  torch::data::Example<> get(size_t index) override {
    return {torch::rand({1024}).sin().mul(2).sub(1), torch::tensor(static_cast<int64_t>(index))};
  }
  [[nodiscard]] std::optional<size_t> size() const override { return 1'000'000; }
};

Step loading(const std::string& change) {
  const auto options =
      torch::data::DataLoaderOptions(256).workers(change == "loader-no-workers" ? 4 : 0);
  const std::shared_ptr loader = torch::data::make_data_loader(  // site: loader-no-workers
      Images().map(torch::data::transforms::Stack<>()), options);
  return [learner = std::make_shared<Learner>(nn::Sequential(Mlp(1024, 256, 2)), false, change),
          loader, batch = loader->begin()]() mutable {
    learner->train(batch->data.to(torch::kCUDA));
    ++batch;
  };
}

Step averaging(const std::string& change) {
  const auto learner = std::make_shared<Learner>(nn::Sequential(Mlp(256, 256, 12)), false, change);
  std::vector<Tensor> means;
  for (const Tensor& parameter : learner->parameters()) {
    means.push_back(parameter.detach().clone());
  }
  return [=, parameters = learner->parameters(), inputs = torch::randn({256, 256}, torch::kCUDA)] {
    learner->train(inputs);
    const torch::NoGradGuard no_grad;
    if (learner->has("per-parameter-loop")) {
      at::_foreach_lerp_(means, parameters, 0.01);
      return;
    }
    for (size_t index = 0; index < means.size(); ++index) {
      const Tensor& now = parameters[index];
      means[index].copy_((0.99 * means[index]) + (0.01 * now));  // site: per-parameter-loop
    }
  };
}

/// A step that the GPU bounds, with one fault in what it does with its inputs.
Step with_inputs(const std::string& change, const std::function<Tensor(bool mended)>& inputs) {
  return
      [=, learner = std::make_shared<Learner>(nn::Sequential(Mlp(1024, 1024, 4)), false, change)] {
        learner->train(inputs(change != "none"));
      };
}

Step noise(const std::string& change) {
  return with_inputs(change, [](bool mended) {
    if (mended) {
      return torch::randn({2048, 1024}, torch::kCUDA);
    }
    return torch::randn({2048, 1024}).to(torch::kCUDA);  // site: cpu-tensor-then-move
  });
}

Step upload(const std::string& change) {
  return with_inputs(change, [batch = torch::randn({8192, 1024})](bool mended) {
    if (mended) {
      return trainlint::upload(batch, torch::kCUDA);
    }
    return batch.to(torch::kCUDA);  // site: blocking-transfer
  });
}

Step elements(const std::string& change) {
  return with_inputs(change, [batch = torch::randn({2048, 1024}, torch::kCUDA)](bool mended) {
    const Tensor row = mended ? batch[0].cpu() : batch[0];
    for (int64_t index = 0; index < 100; ++index) {
      if (mended) {
        std::ignore = row.data_ptr<float>()[index];
      } else {
        std::ignore = row[index].item<float>();  // site: elementwise-host-access
      }
    }
    return batch;
  });
}

Step make_step(const std::string& workload, const std::string& change) {
  const std::map<std::string, std::function<Step()>> workloads = {
      {"conv",
       [&] { return training(nn::Sequential(ConvNet()), false, {128, 3, 160, 160}, change); }},
      {"deep-conv", [&] { return training(deep_conv(), true, {100, 3, 32, 32}, change); }},
      {"wide-mlp",
       [&] { return training(nn::Sequential(Mlp(2048, 2048, 6)), true, {4096, 2048}, change); }},
      {"small-mlp",
       [&] { return training(nn::Sequential(Mlp(256, 256, 6)), true, {256, 256}, change); }},
      {"middle-mlp",
       [&] { return training(nn::Sequential(Mlp(1024, 1024, 8)), true, {2048, 1024}, change); }},
      {"tiny-mlp", [&] { return training(nn::Sequential(Mlp(8, 16, 2)), true, {32, 8}, change); }},
      {"conv-inference",
       [&] { return inference(nn::Sequential(ConvNet()), {128, 3, 160, 160}, change); }},
      {"small-inference", [&] { return inference(deep_conv(), {1, 3, 32, 32}, change); }},
      {"attention", [&] { return attention(change); }},
      {"loading", [&] { return loading(change); }},
      {"averaging", [&] { return averaging(change); }},
      {"noise", [&] { return noise(change); }},
      {"upload", [&] { return upload(change); }},
      {"elements", [&] { return elements(change); }}};
  return workloads.at(workload)();
}

double ms_per_step(const Step& step, int steps) {
  torch::cuda::synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int index = 0; index < steps; ++index) {
    step();
  }
  torch::cuda::synchronize();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return time.count() / steps;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: choices WORKLOAD [CHANGE...]\n";
    return 2;
  }
  torch::manual_seed(0);
  std::map<std::string, Step> steps = {{"none", make_step(argv[1], "none")}};
  ms_per_step(steps.at("none"), kRecordedSteps);
  for (int index = 2; index < argc; ++index) {
    ms_per_step(steps[argv[index]] = make_step(argv[1], argv[index]), 8);
  }
  for (int round = 0; round < kRounds; ++round) {
    for (const auto& [change, step] : steps) {
      // The first steps also use up what a loader's workers have stored meanwhile.
      const int count = std::max(8, static_cast<int>(kBlockMs / ms_per_step(step, 8)));
      std::cout << change << " ms/step " << ms_per_step(step, count) << '\n';
    }
  }
}
