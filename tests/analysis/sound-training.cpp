// Unusual but sound programs, on which the rules about wrong training are silent.
// RUN: %check{missing-zero-grad,rebuilt-in-loop,train-in-eval-mode,discarded-tensor-result,unregistered-module,eval-without-no-grad,graph-retained-across-steps,fp16-without-scaling,repeat-before-matmul}
//--- common.h
#include <ATen/autocast_mode.h>
#include <torch/script.h>
#include <torch/torch.h>

namespace nn = torch::nn;
using torch::Tensor;
using torch::optim::Adam;

inline nn::Sequential make_net() {
  nn::Sequential net(nn::Linear(32, 32), nn::Dropout(0.1));
  net->to(torch::kCUDA);
  return net;
}
inline Tensor batch() { return torch::randn({8, 32}, torch::kCUDA); }
inline void update(torch::optim::Optimizer& optimizer, const Tensor& output) {
  optimizer.zero_grad();
  output.sum().backward();
  optimizer.step();
}
//--- dropped.cpp
#include "common.h"

void initialize(nn::Module& part) {
  const auto parameters = part.named_parameters(false);
  if (const Tensor* weight = parameters.find("weight")) nn::init::normal_(*weight, 0, 0.02);
}

Tensor* unknown();

int main() {
  make_net()->apply(initialize);
  nn::init::uniform_(*unknown());
  Tensor x = batch();
  nn::functional::relu(x, nn::functional::ReLUFuncOptions(true));
  nn::functional::normalize(x, nn::functional::NormalizeFuncOptions().out(x));
  torch::batch_norm(x, {}, {}, torch::zeros({32}), torch::ones({32}), true, 0.1, 1e-5, false);
  torch::zeros({1}).to(torch::kCUDA);
  x.to(torch::kCUDA);  // CHECK: dropped.cpp:[[@LINE]]:{{.*}} error: 'to'
}
//--- eval_mode.cpp
#include "common.h"

void adversarial() {
  auto net = make_net();
  Adam optimizer(net->parameters());
  for (int step = 0; step < 9; ++step) {
    net->eval();
    const Tensor x = batch().requires_grad_();
    const Tensor push = torch::autograd::grad({net->forward(x).sum()}, {x})[0];
    net->train();
    update(optimizer, net->forward(x + push.sign()));
  }
}

void by_flag(bool freezes_statistics) {
  auto net = make_net();
  Adam optimizer(net->parameters());
  if (freezes_statistics) net->eval();
  for (int step = 0; step < 9; ++step) update(optimizer, net->forward(batch()));
}

void at_the_end(int epochs) {
  auto net = make_net();
  Adam optimizer(net->parameters());
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    for (int step = 0; step < 9; ++step) update(optimizer, net->forward(batch()));
    if (epoch == epochs) net->eval();
  }
}

void without_dropout() {
  nn::Sequential net(nn::Linear(32, 32), nn::Dropout(0.0));
  Adam optimizer(net->parameters());
  net->eval();
  for (int step = 0; step < 9; ++step) update(optimizer, net->forward(torch::ones({32})));
}

void forgotten() {
  auto net = make_net();
  Adam optimizer(net->parameters());
  for (int step = 0; step < 99; ++step) {
    update(optimizer, net->forward(batch()));  // CHECK: eval_mode.cpp:[[@LINE]]:{{.*}} error: {{.*}} [train-in-eval-mode]
    if (step % 10 == 0) net->eval();
  }
}

int main(int argc, char**) {
  adversarial();
  by_flag(argc > 1);
  at_the_end(argc);
  without_dropout();
  forgotten();
}
//--- gradients.cpp
#include "common.h"

int main() {
  auto net = make_net();
  Adam optimizer(net->parameters());
  Tensor hits = torch::zeros({}, torch::kCUDA);
  const Tensor scale = torch::full({}, 1024, torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    at::autocast::set_enabled(true);
    Tensor loss = net->forward(batch()).sum();
    at::autocast::set_enabled(false);
    loss.backward(scale);
    optimizer.step();
    std::vector<Tensor> gradients;
    for (const Tensor& parameter : net->parameters()) gradients.push_back(parameter.grad());
    torch::_foreach_zero_(gradients);
    hits += loss.to(torch::kLong);
    hits += loss.detach_();
  }

  torch::optim::SGD finisher(net->parameters(), 0.1);
  for (int step = 0; step < 9; ++step) {
    optimizer.zero_grad();
    net->forward(batch()).sum().backward();
    finisher.step();
  }
  for (int trial = 0; trial < 9; ++trial) {
    auto fresh = make_net();
    torch::optim::SGD once(fresh->parameters(), 0.1);
    fresh->forward(batch()).sum().backward();
    once.step();
  }
}
//--- inference.cpp
#include "common.h"

void serve(nn::Sequential net) {
  static const torch::NoGradGuard for_good;
  for (int i = 0; i < 9; ++i) net->forward(batch());
}

int main() {
  auto described = make_net();
  Tensor x = batch();
  for (auto& layer : *described) x = layer.forward(x);  // CHECK: inference.cpp:[[@LINE]]:{{.*}} [eval-without-no-grad]

  torch::jit::Module script = torch::jit::load("net.pt", torch::kCUDA);
  script.eval();
  torch::jit::Module frozen = torch::jit::freeze(script);
  for (int i = 0; i < 9; ++i) frozen.forward({batch()});

  auto teacher = make_net();
  teacher->apply([](nn::Module& part) {
    for (Tensor& parameter : part.parameters(false)) parameter.set_requires_grad(false);
  });
  for (int i = 0; i < 9; ++i) teacher->forward(batch());
  serve(make_net());
}
//--- members.cpp
#include "common.h"

struct Net : nn::Module {
  nn::Linear encoder = register_module("encoder", nn::Linear(32, 32));
  nn::Linear tied{nn::LinearOptions(32, 32).bias(false)};
  nn::Linear by_parameter{nn::LinearOptions(32, 32).bias(false)};
  nn::LayerNorm plain{nn::LayerNormOptions({32}).elementwise_affine(false)};
  nn::Linear lost{32, 32};  // CHECK: members.cpp:[[@LINE]]:{{.*}} error: {{.*}} [unregistered-module]

  Net() {
    tied->weight = encoder->weight;
    register_parameter("weight", by_parameter->weight);
  }
  Tensor forward(Tensor x) { return lost(plain(by_parameter(tied(encoder(x))))); }
};

int main() {
  Net net;
  Adam optimizer(net.parameters());
  for (int step = 0; step < 9; ++step) update(optimizer, net.forward(torch::ones({8, 32})));
}
//--- optimizers.cpp
#include "common.h"

struct Client {
  nn::Sequential net = make_net();
};

void fit(nn::Sequential& net) {
  Adam optimizer(net->parameters());
  for (int step = 0; step < 9; ++step) update(optimizer, net->forward(batch()));
  net->eval();
}

int main(int argc, char**) {
  std::vector<Client> clients(5);
  for (Client& client : clients) fit(client.net);

  auto on_request = make_net();
  for (std::string command; std::cin >> command;) {
    on_request->train();
    if (command == "fit") fit(on_request);
  }

  std::vector<nn::Sequential> ensemble;
  for (int i = 0; i < argc; ++i) ensemble.push_back(make_net());
  for (auto& member : ensemble) {
    Adam optimizer(member->parameters());
    for (int step = 0; step < 9; ++step) update(optimizer, member->forward(batch()));
  }

  auto net = make_net();
  for (int round = 0; round < argc; ++round) {
    Adam optimizer(net->parameters());
    torch::load(optimizer, "state.pt");
    for (int step = 0; step < 9; ++step) update(optimizer, net->forward(batch()));
  }
  for (int step = 0; step < 9; ++step) {
    torch::optim::SGD stateless(net->parameters(), torch::optim::SGDOptions(0.1).momentum(0));
    update(stateless, net->forward(batch()));
  }

  const Tensor heads = torch::randn({8, 32}, torch::kCUDA);
  torch::bmm(heads.unsqueeze(1).repeat({4, 1, 1}), torch::randn({32, 32, 4}, torch::kCUDA));
}
