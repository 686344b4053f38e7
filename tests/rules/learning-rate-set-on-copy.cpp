// RUN: %check{learning-rate-set-on-copy}
//--- main.cpp
#include <torch/torch.h>
using torch::optim::OptimizerParamGroup;
using torch::optim::SGDOptions;

void by_value(OptimizerParamGroup group) { group.options().set_lr(0.1); }  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
void by_reference(OptimizerParamGroup& group) { group.options().set_lr(0.1); }

void through_copied_group(torch::optim::SGD& optimizer) {
  for (auto group : optimizer.param_groups()) {
    auto& options = static_cast<SGDOptions&>(group.options());
    options.lr(options.lr() / 2);  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}set on a copy
  }
}
void on_defaults(torch::optim::SGD& optimizer) { optimizer.defaults().set_lr(0.1); }  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}defaults
void written_back(torch::optim::SGD& optimizer) {
  auto options = static_cast<SGDOptions&>(optimizer.param_groups()[0].options());
  options.momentum(0.9);
  optimizer.param_groups()[0].set_options(std::make_unique<SGDOptions>(options));
}

int main() {
  SGDOptions initial(0.1);
  initial.momentum(0.5);
  torch::optim::SGD optimizer(torch::nn::Linear(2, 2)->parameters(), initial);
  by_value(optimizer.param_groups()[0]);
  by_reference(optimizer.param_groups()[0]);
  through_copied_group(optimizer);
  on_defaults(optimizer);
  written_back(optimizer);
  static_cast<SGDOptions&>(optimizer.param_groups()[0].options()).lr(0.2).momentum(0);
}
//--- through_iterator.cpp
#include <torch/torch.h>
int main() {
  torch::optim::SGD optimizer({torch::ones({1})}, 0.1);
  for (auto group = optimizer.param_groups().begin(); group != optimizer.param_groups().end(); ++group)
    group->options().set_lr(0.01);
}
