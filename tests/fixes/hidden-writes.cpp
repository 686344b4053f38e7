// A C function writes to its buffer, a map's subscript inserts, and `+=` writes to either tensor
// that its variable may hold.
// RUN: %fix{sync-in-step,loader-no-workers,loop-invariant-tensor}

// CHECK-LABEL: void printed(
// CHECK:      reads.later(
// CHECK-NEXT: std::snprintf(line
// CHECK-NEXT: std::puts(line);
// CHECK-NEXT: });
// CHECK-LABEL: void labelled(
// CHECK:      reads.later(
// CHECK-NEXT: std::snprintf(tag
// CHECK-LABEL: void named(
// CHECK-NOT:  {{reads|workers\(4}}
// CHECK: not fixed: in a lambda the statement would name another function
// CHECK: not fixed: the tensor may be written to
// CHECK: not fixed: the dataset or a transform writes to memory that workers may share

//--- main.cpp
#include <map>

#include "training.h"

void printed(nn::Linear& model, torch::optim::SGD& optimizer) {
  char line[64];
  for (int step = 0; step < 5; ++step) {
    const Tensor loss = model(features()).square().mean();
    update(optimizer, loss);
    std::snprintf(line, 64, "%d %f", step, loss.item<float>());
    std::puts(line);
  }
}
void labelled(nn::Linear& model, torch::optim::SGD& optimizer) {
  char tag[32];
  for (int step = 0; step < 5; ++step) {
    const Tensor loss = model(features()).square().mean();
    update(optimizer, loss);
    std::snprintf(tag, 32, "step %d", step);
    std::cout << tag << ' ' << loss.item<float>() << '\n';
  }
}
void named(nn::Linear& model, torch::optim::SGD& optimizer) {
  for (int step = 0; step < 5; ++step) {
    const Tensor loss = model(features()).square().mean();
    update(optimizer, loss);
    std::cout << __func__ << ' ' << loss.item<float>() << '\n';
  }
}

void rebound(nn::Linear& model, torch::optim::SGD& optimizer) {
  const Tensor start = features();
  for (int step = 0; step < 5; ++step) {
    Tensor input = start.exp();
    if (step > 2) input = input * 2;
    input += step;
    update(optimizer, model(input).mean());
  }
}

struct Words : torch::data::Dataset<Words> {
  torch::data::Example<> get(size_t i) override { return {rows[i] * (*ids)[i], rows[i]}; }
  c10::optional<size_t> size() const override { return 16; }
  Tensor rows = torch::randn({16, 32});
  std::shared_ptr<std::map<size_t, int>> ids = std::make_shared<std::map<size_t, int>>();
};

int main() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  printed(model, optimizer);
  labelled(model, optimizer);
  named(model, optimizer);
  rebound(model, optimizer);
  auto loader = torch::data::make_data_loader(Words().map(torch::data::transforms::Stack<>()), 4);
  for (auto& batch : *loader) update(optimizer, model(batch.data.to(best_device())).mean());
}
