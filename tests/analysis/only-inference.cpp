// Code that runs a model and never trains it.
// RUN: %check{eval-without-no-grad,empty-cache-in-step,rebuilt-in-loop}
//--- a_exported.cpp
#include <torch/script.h>

extern "C" int classify(torch::jit::Module* model, float* features) {
  model->get_method("set_gain")({2.0});
  return model->forward({torch::from_blob(features, {1, 8})}).toTensor().argmax().item<int>();  // CHECK: a_exported.cpp:[[@LINE]]:{{.*}} warning: {{.*}}never comes
}
extern "C" double gain_of(torch::jit::Module* model) { return model->run_method("get_gain").toDouble(); }
extern "C" int set_table(torch::jit::Module* model) { return model->get_method("set_table")({torch::ones({8})}).toInt(); }
torch::Tensor part_of_a_trainer(torch::nn::Linear& layer, torch::Tensor x) { return layer(x); }
//--- b_reloading.cpp
#include <c10/cuda/CUDACachingAllocator.h>
#include <torch/script.h>

int main(int argc, char** argv) {
  const torch::NoGradGuard no_grad;
  for (int frame = 0; frame < 9; ++frame) {
    auto model = torch::jit::load("model.pt", torch::kCUDA);  // CHECK: b_reloading.cpp:[[@LINE]]:{{.*}} warning: {{.*}}loaded from disk
    model.forward({torch::ones({1, 8}, torch::kCUDA)});
    c10::cuda::CUDACachingAllocator::emptyCache();  // CHECK: b_reloading.cpp:[[@LINE]]:{{.*}} warning: {{.*}}emptied
  }
  for (int i = 1; i < argc; ++i) torch::jit::load(argv[i]).forward({torch::ones({1, 8})});
}
