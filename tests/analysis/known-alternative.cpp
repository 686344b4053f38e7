// A variant that is known to hold a C++ module runs no script, and the module keeps its state.
// RUN: %check{eval-without-no-grad,inference-in-train-mode,sync-in-step}
//--- main.cpp
#include <torch/script.h>
#include <torch/torch.h>

#include <variant>

namespace nn = torch::nn;
using torch::Tensor;
using Backend = std::variant<nn::AnyModule, torch::jit::Module>;

struct NetImpl : nn::Module {
  Tensor forward(Tensor x) { return drop(layer(x)); }
  nn::Linear layer = register_module("layer", nn::Linear(8, 8));
  nn::Dropout drop = register_module("drop", nn::Dropout(0.5));
};
TORCH_MODULE(Net);

Tensor by_test(Backend& backend, const Tensor& x) {
  if (std::holds_alternative<nn::AnyModule>(backend)) return std::get<0>(backend).forward(x);
  return std::get<1>(backend).forward({x}).toTensor();
}

Tensor by_pointer(Backend& backend, const Tensor& x) {
  if (auto* script = std::get_if<torch::jit::Module>(&backend))
    return script->forward({x}).toTensor();
  return std::get<nn::AnyModule>(backend).forward(x);
}

Tensor by_index(Backend& backend, const Tensor& x) {
  if (backend.index() == 1) return std::get<1>(backend).forward({x}).toTensor();
  return std::get<0>(backend).forward(x);
}

int main() {
  Net teacher;
  teacher->eval();
  for (Tensor& weight : teacher->parameters()) weight.set_requires_grad(false);
  Backend frozen = nn::AnyModule(teacher);
  Net student;
  student->to(torch::kCUDA);
  const Tensor on_cpu = torch::ones({4, 8});
  for (int step = 0; step < 100; ++step) {
    by_test(frozen, on_cpu).sum().item<float>();
    by_pointer(frozen, on_cpu).sum().item<float>();
    student(torch::ones({4, 8}, torch::kCUDA)).sum().backward();
  }
  for (int batch = 0; batch < 100; ++batch) {
    by_test(frozen, on_cpu);
    by_pointer(frozen, on_cpu);
    by_index(frozen, on_cpu);
  }
  Backend loaded = torch::jit::load("model.pt");
  for (int batch = 0; batch < 100; ++batch) {
    std::get<1>(loaded).forward({on_cpu});  // CHECK: :[[@LINE]]:{{.*}} [eval-without-no-grad]
  }
}
