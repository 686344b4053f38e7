// Objects that come from a registry, a table of handlers or a singleton.
// RUN: %check{sync-in-step}
//--- main.cpp
#include <torch/torch.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

struct Hook {
  virtual ~Hook() = default;
  virtual void after_step(const torch::Tensor&) {}
};
struct Printer : Hook {
  void after_step(const torch::Tensor& loss) override { loss.item<float>(); }  // CHECK: :[[@LINE]]:{{.*}} warning:
};
std::shared_ptr<Hook> registered_hook(const char* name);

struct Settings {
  static Settings& shared() {
    static std::once_flag made;
    static std::unique_ptr<Settings> instance;
    std::call_once(made, [&] { instance = std::make_unique<Settings>(); });
    return *instance;
  }
  torch::Device device = torch::kCPU;
};

int main(int, char** argv) {
  Settings::shared().device = torch::kCUDA;
  auto weight = torch::ones({}, torch::device(Settings::shared().device).requires_grad(true));
  const auto hook = registered_hook(argv[1]);
  std::map<std::string, std::vector<std::function<void()>>> handlers;
  handlers["step"].push_back([&] { weight.item<float>(); });  // CHECK: :[[@LINE]]:{{.*}} warning:
  handlers["end"].push_back([&] { weight.item<float>(); });
  for (int step = 0; step < 9; ++step) {
    weight.backward();
    hook->after_step(weight);
    for (const auto& handler : handlers["step"]) handler();
  }
}
