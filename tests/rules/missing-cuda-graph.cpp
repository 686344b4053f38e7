// RUN: %check{missing-cuda-graph}
// RUN: %inputs/check-why %trainlint

//--- main.cpp
#include <torch/torch.h>

#include <iostream>
#include <random>
namespace nn = torch::nn;
using torch::Tensor;

struct Base : nn::Module {
  nn::Linear in = register_module("in", nn::Linear(8, 8));
  nn::Linear out = register_module("out", nn::Linear(8, 8));
  nn::Dropout drop = register_module("drop", nn::Dropout(0.1));
  Tensor body(const Tensor& x) { return out(drop(in(x))); }
};

struct Plain : Base {
  explicit Plain(double given) : gain(given) { register_buffer("offset", offset); }
  Tensor forward(const Tensor& x, double more = 1) {
    TORCH_CHECK(x.size(0) > 0, "an empty batch");
    std::vector<Tensor> parts;
    for (int i = 0; i < 2; ++i) parts.push_back(body(x) * gain * more / std::sqrt(x.size(1)));
    return offset.exp() + torch::cat(parts);
  }
  Tensor offset = torch::zeros({8});
  double gain;
};
struct Counting : Base {
  Tensor forward(const Tensor& x) { return body(x) / ++calls; }
  int calls = 0;
};
struct Skipping : Base {
  Tensor forward(const Tensor& x) { return coin(engine) ? x : body(x); }
  std::mt19937 engine;
  std::bernoulli_distribution coin;
};
struct Keeping : Base {
  Tensor forward(const Tensor& x) { return last = body(x); }
  Tensor last;
};
struct Listing : Base {
  Tensor forward(const Tensor& x) { return sizes.push_back(x.size(0)), body(x); }
  std::vector<int64_t> sizes;
};
struct Uploading : Base {
  Tensor forward(const Tensor& x) { return body(x) + torch::ones({8}).to(x.device()); }
};
struct Selecting : Base {
  Tensor forward(const Tensor& x) { return body(x).masked_select(x > 0); }
};
Tensor elsewhere(const Tensor&);
struct Unread : Base {
  Tensor forward(const Tensor& x) { return elsewhere(body(x)); }
};

Tensor batch() { return torch::randn({4, 8}, torch::kCUDA); }

template <typename Model>
void blocked() {
  Model model;
  model.to(torch::kCUDA);
  for (int step = 0; step < 100; ++step) {
    model.forward(batch()).mean().backward();  // WHY: draws a host random number
  }
}

void replayable(double gain) {
  Plain model(gain);
  model.to(torch::kCUDA);
  model.gain *= 2;
  nn::MSELoss criterion;
  Tensor input;
  for (int epoch = 0; epoch < 10; ++epoch) {
    for (int step = 0; step < 100; ++step) {
      input = batch();
      // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: this model's kernels are launched one by one
      const Tensor output = model.forward(input, gain / 2);
      criterion(output, output.detach()).backward();
      if (step % 50 == 0) std::cout << model.forward(input);
    }
    const torch::NoGradGuard no_grad;
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice:
    for (int step = 0; step < 10; ++step) model.forward(batch());
  }
}

void annealed() {
  Plain model(1);
  model.to(torch::kCUDA);
  for (int epoch = 0; epoch < 10; ++epoch) {
    for (int step = 0; step < 100; ++step) {
      model.forward(batch()).mean().backward();  // WHY: main.cpp:[[@LINE+3]]
    }
    double& gain = model.gain;
    gain *= 0.9;
  }
}

void with_changing_dropout() {
  Plain model(1);
  model.to(torch::kCUDA);
  for (int step = 0; step < 100; ++step) {
    model.drop->options.p(step / 1000.0);
    model.forward(batch()).mean().backward();
  }
}

void with_random_argument() {
  Plain model(1);
  model.to(torch::kCUDA);
  for (int step = 0; step < 100; ++step) {
    const double noise = std::rand();
    model.forward(batch(), noise).mean().backward();
  }
}

void with_captured_counter() {
  int step = 0;
  nn::Sequential model(nn::Linear(8, 8), nn::Functional([&](Tensor x) { return x * step; }));
  model->to(torch::kCUDA);
  for (; step < 100; ++step) model->forward(batch()).mean().backward();
}

struct Graph {
  void capture_begin() {}
  void capture_end() {}
};

void captured_by_hand() {
  Plain model(1);
  model.to(torch::kCUDA);
  for (int step = 0; step < 3; ++step) model.forward(batch()).mean().backward();
  Graph graph;
  graph.capture_begin();
  model.forward(batch()).mean().backward();
  graph.capture_end();
}

void on_host() {
  Plain model(1);
  for (int step = 0; step < 100; ++step) model.forward(torch::randn({4, 8})).mean().backward();
}

int main(int, char** arguments) {
  replayable(std::atof(arguments[1]));
  blocked<Counting>();
  blocked<Skipping>();
  blocked<Keeping>();
  blocked<Listing>();
  blocked<Uploading>();
  blocked<Selecting>();
  blocked<Unread>();
  annealed();
  with_changing_dropout();
  with_random_argument();
  with_captured_counter();
  captured_by_hand();
  on_host();
}
