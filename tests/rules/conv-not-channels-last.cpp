// RUN: %check{conv-not-channels-last}
//--- a_layouts.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor images() { return torch::rand({8, 3, 64, 64}, torch::kCUDA); }

template <typename... Layers>
nn::Sequential on_gpu(Layers... layers) {
  nn::Sequential net(layers...);
  net->to(torch::kCUDA);
  return net;
}

struct ProbingImpl : nn::Module {
  ProbingImpl() {
    to(torch::kCUDA);
    conv(images());
  }
  nn::Conv2d conv = register_module("conv", nn::Conv2d(3, 128, 3));
};
TORCH_MODULE(Probing);

struct BlurredImpl : nn::Module {
  torch::Tensor forward(torch::Tensor x) {
    return torch::conv2d(conv(x), torch::ones({1, 128, 3, 3}, torch::kCUDA));
  }
  nn::Conv2d conv = register_module("conv", nn::Conv2d(3, 128, 3));
};
TORCH_MODULE(Blurred);

void reported() {
  auto blurred = on_gpu(Blurred());
  for (int i = 0; i < 9; ++i) blurred->forward(images());  // CHECK: :[[@LINE]]:{{.*}} warning:

  auto trained = on_gpu(nn::Conv2d(3, 128, 3));
  for (int i = 0; i < 9; ++i) trained->forward(images());  // the same model, and the same fix
  for (int i = 0; i < 9; ++i) trained->forward(images()).sum().backward();  // CHECK: :[[@LINE]]:40: warning: this model's convolutions run in NCHW

  auto served = on_gpu(nn::Conv2d(3, 128, 3));
  for (int i = 0; i < 9; ++i) served->forward(images().permute({0, 3, 1, 2}).contiguous());  // CHECK: :[[@LINE]]:{{.*}} warning:

  auto narrow_half = on_gpu(nn::Conv2d(3, 16, 3));
  narrow_half->to(torch::kHalf);
  for (int i = 0; i < 9; ++i) narrow_half->forward(images().to(torch::kHalf));  // CHECK: :[[@LINE]]:{{.*}} warning:
}

void silent() {
  auto net = on_gpu(nn::Conv2d(3, 128, 3));
  net->forward(images());
  for (int i = 0; i < 9; ++i) net->forward(images().contiguous(torch::MemoryFormat::ChannelsLast) / 255);
  for (int i = 0; i < 9; ++i) net->forward(images().permute({0, 3, 1, 2}));

  auto converted = on_gpu(nn::Conv2d(3, 128, 3));
  for (auto& entry : converted->named_parameters()) {
    auto& p = entry.value();
    if (p.dim() == 4) p.set_data(p.contiguous(torch::MemoryFormat::ChannelsLast));
  }
  for (int i = 0; i < 9; ++i) converted->forward(images());

  auto grouped = on_gpu(nn::Conv2d(3, 128, 3), nn::GroupNorm(8, 128));
  for (int i = 0; i < 9; ++i) grouped->forward(images());

  auto preview = on_gpu(nn::Conv2d(3, 128, 3));
  for (int i = 0; i < 900; ++i) {
    grouped->forward(images()).sum().backward();
    if (i % 100 == 0) preview->forward(images());
  }

  for (int epoch = 0; epoch < 9; ++epoch) {
    for (int i = 0; i < 9; ++i) grouped->forward(images()).sum().backward();
    on_gpu(nn::Conv2d(3, 128, 3))->forward(images());
  }

  auto narrow = on_gpu(nn::Conv2d(3, 16, 3), nn::Conv2d(16, 32, 3));
  for (int i = 0; i < 9; ++i) narrow->forward(images());

  auto flat = on_gpu(nn::Conv1d(3, 128, 3));
  for (int i = 0; i < 9; ++i) flat->forward(images().flatten(2));

  for (int i = 0; i < 9; ++i) Probing();
}

int main() {
  reported();
  silent();
}
//--- b_tf32_off.cpp
#include <torch/torch.h>

int main() {
  at::globalContext().setAllowTF32CuDNN(false);
  torch::nn::Conv2d net(3, 128, 3);
  net->to(torch::kCUDA);
  for (int i = 0; i < 9; ++i) net(torch::rand({8, 3, 64, 64}, torch::kCUDA)).sum().backward();
}
//--- c_first_layer_apart.cpp
#include <torch/torch.h>

struct Net : torch::nn::Module {
  torch::Tensor forward(torch::Tensor x) {
    for (int i = 0; i < 4; ++i) x = i == 0 ? stem(x) : block(x);
    return x;
  }
  torch::nn::Conv2d stem = register_module("stem", torch::nn::Conv2d(3, 128, 3));
  torch::nn::Conv2d block = register_module("block", torch::nn::Conv2d(128, 128, 3));
};

int main() {
  Net net;
  torch::nn::Linear head(8, 8);
  net.to(torch::kCUDA);
  head->to(torch::kCUDA);
  for (int i = 0; i < 9; ++i) {
    const auto maps = net.forward(torch::rand({8, 3, 16, 16}, torch::kCUDA));  // CHECK: c_first_layer_apart.cpp:[[@LINE]]:{{.*}} warning:
    head(maps).sum().backward();
  }
}
