// One loop body that serves training and validation in turn.
// RUN: %check{sync-in-step,train-in-eval-mode}
//--- main.cpp
#include <torch/torch.h>

#include <string>

int main() {
  torch::nn::Sequential net(torch::nn::Linear(8, 8), torch::nn::Dropout(0.1));
  net->to(torch::kCUDA);
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  const auto x = torch::ones({8, 8}, torch::kCUDA);
  for (const std::string phase : {"fit", "check"}) {
    net->train(phase == "fit");
    for (int batch = 0; batch < 9; ++batch) {
      const auto loss = net->forward(x).sum();
      if (phase == "fit") loss.backward();
      if (phase == "fit") optimizer.step();
      if (phase == "check") loss.item<float>();
      loss.item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
    }
  }
  for (const std::string phase : {"fit", "check"}) {
    net->train(phase == "fit");
    for (int batch = 0; batch < 9; ++batch) {
      if (phase.compare("fit") != 0) continue;
      net->forward(x).sum().backward();
      optimizer.step();
    }
  }
  net->train();
  for (const bool fits : {true, false}) {
    for (int batch = 0; batch < 9; ++batch) {
      const auto loss = net->forward(x).sum();
      if (fits) loss.backward();
      if (!fits) loss.item<float>();
    }
  }
}
