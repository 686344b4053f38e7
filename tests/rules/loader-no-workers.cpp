// RUN: %check{loader-no-workers}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

template <typename Loader>
void train(Loader& loader, torch::Device device) {
  nn::Linear net(256, 256);
  net->to(device);
  for (auto& example : *loader) net(example.data.to(device)).sum().backward();
}

int main(int argc, char** argv) {
  using torch::data::DataLoaderOptions;
  auto data = torch::data::datasets::MNIST(argv[1]).map(torch::data::transforms::Stack<>());
  auto plain = torch::data::make_data_loader(data, 64);  // CHECK: :[[@LINE]]:{{.*}} advice: {{.*}}each batch
  auto staffed = torch::data::make_data_loader(data, DataLoaderOptions(64).workers(argc));
  auto for_host = torch::data::make_data_loader(data, 64);
  train(plain, torch::kCUDA);
  train(staffed, torch::kCUDA);
  train(for_host, torch::kCPU);
}
