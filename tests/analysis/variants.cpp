// What a variant or an AnyModule holds is followed whole, and only as the type that it has.
// RUN: %check{sync-in-step}
//--- main.cpp
#include <torch/script.h>
#include <torch/torch.h>

#include <variant>

using torch::Tensor;

struct ErasedImpl : torch::nn::Module {
  Tensor forward(Tensor x, Tensor mask) {
    mask.sum().item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
    return x;
  }
};
TORCH_MODULE(Erased);

struct SecondImpl : torch::nn::Module {
  Tensor forward(Tensor x) {
    x.max().item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
    return x;
  }
};
TORCH_MODULE(Second);

struct WalkedImpl : torch::nn::Module {
  Tensor forward(Tensor x) {
    x.min().item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
    return x;
  }
};
TORCH_MODULE(Walked);

struct VisitedImpl : torch::nn::Module {
  Tensor forward(Tensor x) {
    x.mean().item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
    return x;
  }
};
TORCH_MODULE(Visited);

struct Quiet {
  void add(const Tensor& value) const {
    if (reads) value.item<float>();
  }
  bool reads = false;
};

struct Loud {
  void add(const Tensor& value) const {
    if (reads) value.item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
  }
  bool reads = false;
};

struct Tally {
  void add(const Tensor& value) const { value.item<float>(); }
};

struct Ignoring {
  void add(const Tensor& /*value*/) const {}
};

using Backend = std::variant<std::monostate, torch::nn::AnyModule, torch::jit::Module>;

Tensor run(Backend& backend, const Tensor& x, const Tensor& mask) {
  if (std::holds_alternative<torch::jit::Module>(backend))
    return std::get<torch::jit::Module>(backend).forward({x, mask}).toTensor();
  return std::get<torch::nn::AnyModule>(backend).forward(x, mask);
}

int main() {
  const Tensor on_gpu = torch::ones({4, 4}, torch::kCUDA);
  const Tensor on_cpu = torch::ones({1});
  Backend backend = torch::nn::AnyModule(Erased());
  std::variant<int, torch::nn::Sequential> stack =
      torch::nn::Sequential(torch::nn::Linear(4, 4), Second());
  std::get<1>(stack)->to(torch::kCUDA);
  torch::nn::Sequential walked(torch::nn::ReLU{}, Walked{});
  std::variant<torch::nn::Linear, Visited> visited = Visited();
  std::variant<Quiet, Loud> quiet = Quiet{};
  std::variant<Quiet, Loud> replaced = Loud{};
  replaced.emplace<Loud>(Loud{true});
  std::variant<Tally, Ignoring> tally = Tally{};
  std::variant<Tensor, std::vector<Tensor>> list = std::vector<Tensor>{on_cpu, on_gpu};
  std::variant<int, Tensor> single = on_gpu;
  const std::tuple<Tensor, std::vector<Tensor>> both{on_gpu, {on_cpu}};

  for (int step = 0; step < 100; ++step) {
    Tensor x = run(backend, on_gpu, on_gpu);
    x = std::get<1>(stack)->forward(x);
    for (torch::nn::AnyModule& layer : *walked) x = layer.forward(x);
    x = std::visit([&](auto& model) { return model->forward(x); }, visited);
    const Tensor loss = x.sum();
    loss.backward();

    std::get<Quiet>(quiet).add(loss);
    if (const auto* meter = std::get_if<Quiet>(&quiet)) meter->add(loss);
    std::get<Loud>(replaced).add(loss);
    if (auto* meter = std::get_if<Ignoring>(&tally)) meter->add(loss);
    if (auto* meter = std::get_if<Tally>(&tally)) meter->add(on_cpu);
    std::get<std::vector<Tensor>>(list)[0].item<float>();
    std::get<std::vector<Tensor>>(list)[1].cpu();  // CHECK: :[[@LINE]]:{{.*}} warning:
    if (auto* held = std::get_if<Tensor>(&single)) {
      held->cpu();  // CHECK: :[[@LINE]]:{{.*}} warning:
    }
    std::get<std::vector<Tensor>>(both)[0].item<float>();
    std::get<Tensor>(both).cpu();  // CHECK: :[[@LINE]]:{{.*}} warning:
  }
}
