// A loader hands over the user's own structs with their tensors where `get` left them.
// RUN: %check{sync-in-step}
//--- main.cpp
#include <torch/torch.h>

namespace data = torch::data;

struct Clip {
  torch::Tensor length;
  torch::Tensor audio;
};
Clip load_clip() { return {torch::ones({}), torch::ones({99}, torch::kCUDA)}; }

struct Clips : data::Dataset<Clips, Clip> {
  Clip get(size_t) override { return load_clip(); }
  torch::optional<size_t> size() const override { return 9; }
};

struct Batches : data::BatchDataset<Batches, Clip> {
  Clip get_batch(c10::ArrayRef<size_t>) override { return load_clip(); }
  torch::optional<size_t> size() const override { return 9; }
};

int main() {
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  const auto clips = data::make_data_loader(Clips{}, 4);
  for (auto& batch : *clips) {
    for (const Clip& clip : batch) clip.length.item<int>();
    batch[0].audio.cpu();  // CHECK: :[[@LINE]]:{{.*}} warning:
    weight.backward();
  }
  const auto batches = data::make_data_loader(Batches{}, 4);
  for (auto& batch : *batches) {
    batch.length.item<int>();
    batch.audio.cpu();  // CHECK: :[[@LINE]]:{{.*}} warning:
    weight.backward();
  }
}
