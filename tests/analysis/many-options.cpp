// An option keeps no default, however many others the parser holds before it.
// RUN: %check{sync-in-step}
//--- main.cpp
#include <torch/torch.h>

#include <string>
#include <vector>

struct Flag {
  explicit Flag(std::vector<Flag*>& all) { all.push_back(this); }
  std::string name;
  bool is_set = false;
};

#define FOUR(x) x##0(all), x##1(all), x##2(all), x##3(all)
#define SIXTEEN(x) FOUR(x##0), FOUR(x##1), FOUR(x##2), FOUR(x##3)

int main(int, char** argv) {
  std::vector<Flag*> all;
  Flag SIXTEEN(a), SIXTEEN(b), SIXTEEN(c), SIXTEEN(d), SIXTEEN(e), SIXTEEN(f), verbose(all);
  for (Flag* flag : all) {
    if (flag->name == argv[1]) flag->is_set = true;
  }
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  for (int step = 0; step < 9; ++step) {
    weight.backward();
    if (verbose.is_set) weight.item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
  }
}
