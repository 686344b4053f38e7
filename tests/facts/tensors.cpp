// A tensor's device, dtype and layout, each with the place where it was decided, and the modes.
// RUN: %why

//--- main.cpp
#include <ATen/autocast_mode.h>
#include <torch/torch.h>
torch::Tensor unread();
int main() {
  auto made = torch::zeros({1, 3, 8, 8});
  auto moved = made.to(torch::kCUDA);
  auto cast = moved.to(torch::kHalf);
  auto laid_out = cast.contiguous(torch::MemoryFormat::ChannelsLast);
  auto result = torch::relu(laid_out + 1);
  result.sum();  // WHY: input device: GPU, set by 'to' (main.cpp:[[@LINE-4]])
  result.sum();  // WHY: input dtype: fp16, set by 'to' (main.cpp:[[@LINE-4]])
  result.sum();  // WHY: input layout: channels-last, set by 'contiguous' (main.cpp:[[@LINE-4]])
  made.sum();    // WHY: input device: CPU, set by 'zeros' (main.cpp:[[@LINE-8]])
  unread().sum();  // WHY: it counts as on the GPU, since the program uses one

  torch::nn::Conv2d model(3, 8, 1);
  model(made);  // WHY: weights' device: CPU, as the module was built (main.cpp:[[@LINE-1]])
  model->to(torch::kCUDA);
  model(moved);  // WHY: weights' device: GPU, set for the module's weights (main.cpp:[[@LINE-1]])
  model->eval();
  model(moved);  // WHY: a call of a model in eval mode

  torch::NoGradGuard no_grad;
  at::autocast::set_enabled(true);
  auto low = model(moved);
  low.relu();  // WHY: input dtype: fp16, set by autocast in 'conv2d' (main.cpp:[[@LINE-1]])
  low.relu();  // WHY: modes: autocast on (fp16), gradients off
}
