// A template with errors has no instances, so its arguments are filled in while it is lowered.
// RUN: %check_broken{sync-in-step}
//--- main.cpp
#include <nowhere/log.h>
#include <torch/torch.h>

struct Loud {};

template <typename Style>
struct Reporting {
  static void report(const torch::Tensor& loss) { loss.item<float>(); }
};

template <>
struct Reporting<Loud> {
  static void report(const torch::Tensor& loss) { loss.cpu(); }  // CHECK: :[[@LINE]]:{{.*}} warning: 'cpu'
};

template <typename Style>
struct Trainer {
  void run() {
    using Policy = Reporting<Style>;
    auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
    for (auto batch : nowhere::batches()) {
      weight.backward();
      Policy::report(weight);
    }
  }
};

int main() { Trainer<Loud>().run(); }
