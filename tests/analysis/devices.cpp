// Where tensors live, and which loop is the step.
// RUN: %check{sync-in-step}
//--- main.cpp
#include <torch/torch.h>

struct Settings {
  std::string device = "cpu";
};

struct Rows : torch::data::Dataset<Rows> {
  torch::data::Example<> get(size_t) override {
    const auto row = torch::rand({8});
    return {row / row.max().item<float>(), row};
  }
  torch::optional<size_t> size() const override { return 8; }
};

torch::Tensor weight_on(torch::Device device) {
  return torch::ones({}, torch::device(device).requires_grad(true));
}

int main(int argc, char** argv) {
  const auto fixed = weight_on(torch::Device(Settings().device));
  Settings settings;
  if (argc > 1) settings.device = argv[1];
  const auto chosen = weight_on(torch::Device(settings.device));
  const auto detected = weight_on(torch::cuda::is_available() ? torch::kCUDA : torch::kCPU);
  torch::optim::SGD optimizer({chosen}, 0.1);

  auto loader = torch::data::make_data_loader(Rows().map(torch::data::transforms::Stack<>()));
  for (auto& batch : *loader) {
    for (int part = 0; part < 4; ++part) chosen.backward();
    optimizer.step();
    chosen.item<float>();                         // CHECK: :[[@LINE]]:{{.*}} warning:
    detected.item<float>();                       // CHECK: :[[@LINE]]:{{.*}} warning:
    batch.data.type_as(chosen).sum().item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
    fixed.item<float>();
    batch.target.sum().item<float>();
    if (!chosen.is_cuda()) chosen.item<float>();
    if (chosen.device() == torch::kCPU) chosen.item<float>();
    if (chosen.data_ptr() == nullptr) chosen.item<float>();
  }
}
