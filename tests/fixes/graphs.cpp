// RUN: %fix{missing-cuda-graph,unfused-optimizer,tf32-disabled,cudnn-benchmark-off}

// CHECK-LABEL: struct Trainer
// CHECK:      trainlint::FusedAdamW optimizer;
// CHECK-LABEL: void spellings(
// CHECK:      trainlint::FusedAdam plain(
// CHECK-NEXT: auto deduced = trainlint::FusedSGD(
// CHECK-NEXT: trainlint::FusedRMSprop twice = trainlint::FusedRMSprop(
// CHECK-NEXT: auto owned = std::make_unique<trainlint::FusedAdam>(
// CHECK-NEXT: auto handed = std::shared_ptr<torch::optim::Adam>(std::make_shared<trainlint::FusedAdam>(
// CHECK:      loss = trainlint::graphed(net)(features()).mean();
// CHECK-NEXT: trainlint::graphed(net)(features(), 0.5)
// CHECK-NEXT: trainlint::graphed((*pointer))(features())
// CHECK-NEXT: trainlint::graphed(convs)(images())
// CHECK-LABEL: void left_alone(
// CHECK-NOT:  trainlint::
// CHECK-LABEL: int main(
// CHECK-DAG:  at::globalContext().setAllowTF32CuBLAS(true);
// CHECK-DAG:  at::globalContext().setBenchmarkCuDNN(true);
// CHECK: missing-cuda-graph was not fixed: only 'forward' can be graphed in place
// CHECK: missing-cuda-graph was not fixed: another branch of the model changes a member
// CHECK: missing-cuda-graph was not fixed: the function has code behind an inactive #if
// CHECK: missing-cuda-graph was not fixed: on some path the program reads a host value that changes
// CHECK: unfused-optimizer was not fixed: the optimizer is handed on by value

//--- main.cpp
#include "training.h"

struct NetImpl : nn::Module {
  nn::Linear in = register_module("in", nn::Linear(32, 32));
  nn::Linear out = register_module("out", nn::Linear(32, 32));
  Tensor forward(const Tensor& x, double more = 1) { return out(encode(x)) * gain * more; }
  Tensor encode(const Tensor& x) { return in(x); }
  double gain = 1;
};
TORCH_MODULE(Net);

struct Trainer {
  explicit Trainer(Net net) : optimizer(net->parameters()) {}
  torch::optim::AdamW optimizer;
};

void step_with(std::shared_ptr<torch::optim::Adam>& optimizer) { optimizer->step(); }

void spellings() {
  Net net;
  net->to(best_device());
  Net* pointer = &net;
  nn::Sequential convs(nn::Conv2d(3, 8, 3), nn::Conv2d(8, 8, 3));
  convs->to(best_device());
  Trainer trainer(net);
  torch::optim::Adam plain(net->parameters(), 1e-3);
  auto deduced = torch::optim::SGD(net->parameters(), 0.01);
  torch::optim::RMSprop twice = torch::optim::RMSprop(net->parameters());
  auto owned = std::make_unique<torch::optim::Adam>(net->parameters());
  auto handed = std::make_shared<torch::optim::Adam>(net->parameters());
  for (int step = 0; step < 5; ++step) {
    Tensor loss = net(features()).mean();
    loss = loss + net->forward(features(), 0.5).mean();
    loss = loss + (*pointer)->forward(features()).mean();
    loss = loss + convs->forward(images()).mean();
    plain.zero_grad();
    loss.backward();
    plain.step();
    deduced.step();
    twice.step();
    owned->step();
    step_with(handed);
    trainer.optimizer.step();
  }
}

struct Watched : NetImpl {
  Tensor forward(const Tensor& x) {
    if (watching) ++calls;
    return in(x);
  }
  bool watching = false;
  int calls = 0;
};

struct Hiding : NetImpl {
  Tensor forward(const Tensor& x) {
#ifdef COUNT
    ++calls;
#endif
    return in(x);
  }
  int calls = 0;
};

void left_alone() {
  Net net;
  auto optimizer = prepare(net);
  Watched watched;
  Hiding hiding;
  watched.to(best_device());
  hiding.to(best_device());
  for (int step = 0; step < 5; ++step) {
    Tensor x = net->encode(features());
    x = watched.forward(x);
    x = hiding.forward(x);
    update(optimizer, net(x).mean());
  }
  // The module's graph from the first loop would serve here too.
  net->gain = 2;
  for (int step = 0; step < 5; ++step) update(optimizer, net(features()).mean());
}

int main() {
  torch::manual_seed(0);
  spellings();
  left_alone();
}
