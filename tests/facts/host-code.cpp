// Large code that touches no tensor is not followed. What it does on the host can still be told.
// RUN: %why

//--- bulk.h
#define TEN(x) x x x x x x x x x x
inline int bulk(int n) {
  TEN(TEN(TEN(n = n * 3 + 1;)))
  return n;
}

//--- main.cpp
#include <torch/torch.h>
#include "bulk.h"
bool verbose = false;
struct Options {
  bool trace = false;
  void parse() { trace = bulk(1) > 0; }
};
void parse_flags() { verbose = bulk(2) > 0; }
int play() { return bulk(std::rand()); }
void after_bulk(torch::Tensor loss) {
  bulk(3);
  loss.cpu();  // WHY: sync-in-step reports
}
template <typename Callback>
void with_bulk(Callback callback) {
  bulk(4);
  callback();
}
bool is_due(int step) { return step % 100 == 0; }
void elsewhere();

struct Net : torch::nn::Module {
  int calls = 0;
  torch::Tensor forward(torch::Tensor x) {
    ++calls;
    std::cout << "forward\n";
    elsewhere();
    return x;
  }
  torch::Tensor quietly(torch::Tensor x) { return x * 2; }
};

int main() {
  Options options;
  options.parse();  // WHY: 'Options::parse' touches no tensor, model, clock or mode, and is not followed
  parse_flags();
  play();  // WHY: draws host random numbers (main.cpp:[[@LINE-28]])
  Net net;
  auto weight = torch::randn({4}, torch::device(torch::kCUDA).requires_grad(true));
  net.forward(weight);  // WHY: writes a member, a global or a static (main.cpp:[[@LINE-15]])
  net.forward(weight);  // WHY: prints or logs (main.cpp:[[@LINE-15]])
  net.forward(weight);  // WHY: calls code that was not read (main.cpp:[[@LINE-15]])
  net.quietly(weight);  // WHY: nothing that can be seen
  for (int step = 0; step < 1000; ++step) {
    auto loss = (weight * weight).sum();
    loss.backward();
    after_bulk(loss);
    with_bulk([&] {
      loss.cpu();  // WHY: sync-in-step reports
    });
    // What the skipped code may have set is no constant.
    if (options.trace) loss.cpu();  // WHY: sync-in-step reports
    if (verbose) loss.cpu();  // WHY: sync-in-step reports
    // A small helper is followed.
    if (is_due(step)) loss.cpu();  // WHY: a test of a remainder
  }
}
