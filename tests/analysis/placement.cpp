// Tensors that only seem to cross between the host and the GPU.
// RUN: %check{sync-in-step,blocking-transfer,elementwise-host-access}
//--- a_settings.cpp
#include <torch/torch.h>

struct Table {
  torch::Tensor look_up(const torch::Tensor& ids) { return rows.index_select(0, ids.to(device)); }
  torch::Device device = torch::kCPU;
  torch::Tensor rows = torch::ones({8, 8});
};

void shuffle(const torch::Tensor& groups) {
  auto order = torch::zeros_like(groups);
  const auto group = groups.accessor<int64_t, 1>();
  for (int64_t i = 0; i < groups.size(0); ++i) order[i] = group[i];
}

int main(int argc, char**) {
  const auto ids = torch::arange(8).to(argc > 1 ? torch::kCUDA : torch::kCPU);
  shuffle(ids);
  Table table;
  auto on_gpu = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  for (int step = 0; step < 100; ++step) {
    on_gpu.backward();
    table.look_up(ids);
    auto no_rows = torch::empty({0, 8}).to(torch::kCUDA);
    ids.to(torch::kCPU);  // CHECK: a_settings.cpp:[[@LINE]]:{{.*}} [sync-in-step]
  }
}
//--- b_examples_of_structs.cpp
#include <torch/torch.h>

struct Frame {
  torch::Tensor resident;
  torch::Tensor on_host;
};
using Example = torch::data::Example<Frame, torch::Tensor>;

struct Frames : torch::data::Dataset<Frames, Example> {
  Example get(size_t) override {
    return {Frame{torch::rand({8}, torch::kCUDA), torch::rand({8})}, torch::ones({})};
  }
  torch::optional<size_t> size() const override { return 100; }
};

int main() {
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  auto loader = torch::data::make_data_loader(Frames(), 1);
  for (auto& batch : *loader) {
    auto x = batch[0].data.resident.to(torch::kCUDA);
    auto y = batch[0].data.on_host.to(torch::kCUDA);  // CHECK: b_examples_of_structs.cpp:[[@LINE]]:{{.*}} [blocking-transfer]
    (weight * x * y).sum().backward();
  }
}
//--- c_collated_structs.cpp
#include <torch/torch.h>

struct Caption {
  torch::Tensor words;
};
using Example = torch::data::Example<torch::Tensor, Caption>;

struct Captions : torch::data::Dataset<Captions, Example> {
  Example get(size_t) override { return {torch::rand({8}), Caption{torch::rand({8})}}; }
  torch::optional<size_t> size() const override { return 100; }
};

struct Pad : torch::data::transforms::Collation<torch::data::Example<>, std::vector<Example>> {
  torch::data::Example<> apply_batch(std::vector<Example> all) override {
    return {all[0].data, all[0].target.words};
  }
};

int main() {
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  auto loader = torch::data::make_data_loader(Captions().map(Pad()), 1);
  for (auto& batch : *loader) {
    auto words = batch.target.to(torch::kCUDA);  // CHECK: c_collated_structs.cpp:[[@LINE]]:{{.*}} [blocking-transfer]
    (weight * words).sum().backward();
  }
}
//--- d_never_defined.cpp
#include <torch/torch.h>

struct Sample {
  torch::Tensor image, depth;
};

int main() {
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  for (int step = 0; step < 9; ++step) {
    Sample sample;
    sample.image = torch::rand({64, 64});
    if (sample.depth.defined()) std::cout << weight.item<float>();
    if (sample.image.defined()) std::cout << weight.item<float>();  // CHECK: d_never_defined.cpp:[[@LINE]]:{{.*}} [sync-in-step]
    (weight * 2).backward();
  }
}
