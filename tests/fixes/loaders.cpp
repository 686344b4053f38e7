// RUN: %fix{loader-no-workers}

// CHECK-LABEL: void given_workers(
// CHECK:      (Rows().map(Noise()).map(Stack()), torch::data::DataLoaderOptions(4).workers(4));
// CHECK:      (Rows().map(Stack()), data::DataLoaderOptions(4).drop_last(true).workers(4));
// CHECK:      (Rows().map(Stack()), data::DataLoaderOptions(4).workers(4));
// CHECK-LABEL: void left_alone(
// CHECK-NOT:  workers(4)
// CHECK: not fixed: the dataset or a transform changes a member
// CHECK: not fixed: the dataset or a transform writes to memory that workers may share
// CHECK: not fixed: the dataset or a transform uses a random generator
// CHECK: not fixed: the dataset or a transform changes a member
// CHECK: not fixed: the loop changes something that the dataset reads
// CHECK: not fixed: the loop may end early
// CHECK: fixed 3 findings

//--- main.cpp
#include <random>

#include "training.h"
namespace data = torch::data;
using Stack = data::transforms::Stack<>;

double strength = 1;

template <typename Self>
struct Table : data::Dataset<Self> {
  c10::optional<size_t> size() const override { return 16; }
  Tensor rows = torch::randn({16, 32});
};
struct Rows : Table<Rows> {
  data::Example<> get(size_t i) override { return {rows[i] * strength, rows[i][0]}; }
};
struct Drawing : Table<Drawing> {
  data::Example<> get(size_t) override { return {rows[std::uniform_int_distribution<>(0, 15)(engine)], rows[0]}; }
  std::mt19937 engine;
};
struct Scratching : Table<Scratching> {
  data::Example<> get(size_t i) override { return {scratch.copy_(rows[i]).clone(), rows[0]}; }
  Tensor scratch = torch::zeros({32});
};
struct Noise : data::transforms::TensorTransform<> {
  Tensor operator()(Tensor x) override { return x + torch::randn_like(x); }
};
struct Jitter : data::transforms::TensorTransform<> {
  Tensor operator()(Tensor x) override { return x + std::rand() % 2; }
};

template <typename Loader>
void train(Loader& loader) {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (auto& batch : loader) update(optimizer, model(batch.data.to(best_device())).mean());
}

void given_workers() {
  auto sized = data::make_data_loader(Rows().map(Noise()).map(Stack()), 4);
  train(*sized);
  auto chained = data::make_data_loader(Rows().map(Stack()), data::DataLoaderOptions(4).drop_last(true));
  train(*chained);
  auto none = data::make_data_loader(Rows().map(Stack()), data::DataLoaderOptions(4).workers(0));
  train(*none);
}

void left_alone() {
  auto drawing = data::make_data_loader(Drawing().map(Stack()), 4);
  train(*drawing);
  auto scratching = data::make_data_loader(Scratching().map(Stack()), 4);
  train(*scratching);
  auto jittered = data::make_data_loader(Rows().map(Jitter()).map(Stack()), 4);
  train(*jittered);
  int seen = 0;
  const data::transforms::TensorLambda<> count([&](Tensor x) { return x * ++seen; });
  auto counting = data::make_data_loader(Rows().map(count).map(Stack()), 4);
  train(*counting);

  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  auto steered = data::make_data_loader(Rows().map(Stack()), 4);
  for (auto& batch : *steered) {
    update(optimizer, model(batch.data.to(best_device())).mean());
    strength *= 0.9;
  }
  auto cut_short = data::make_data_loader(Rows().map(Stack()), 4);
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (auto& batch : *cut_short) {
      update(optimizer, model(batch.data.to(best_device())).mean());
      if (++seen % 2 == 0) break;
    }
  }
}

int main() {
  given_workers();
  left_alone();
}
