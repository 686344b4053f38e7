// A class template that names a missing header's type keeps its model.
// RUN: %check_broken{missing-autocast}
//--- main.cpp
#include <opencv2/core.hpp>
#include <torch/torch.h>

struct HeadImpl : torch::nn::Module {
  torch::nn::Linear layer = register_module("layer", torch::nn::Linear(64, 256));
  torch::Tensor forward(torch::Tensor x) { return layer(x); }
};
TORCH_MODULE(Head);

template <typename Model>
struct Runner {
  void show(cv::Mat& picture);
  void fit() {
    model->to(torch::kCUDA);
    for (int step = 0; step < 9; ++step) {
      model->forward(torch::ones({8, 64}, torch::kCUDA)).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} warning:
    }
  }
  Model model;
};

int main() {
  Runner<Head> runner;
  runner.fit();
}
