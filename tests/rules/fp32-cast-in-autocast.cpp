// RUN: %check{fp32-cast-in-autocast}
//--- main.cpp
#include <ATen/autocast_mode.h>
#include <torch/torch.h>

void launch_kernel(float* values);

int main() {
  torch::nn::Linear net(256, 256);
  net->to(torch::kCUDA);
  const auto x = torch::randn({64, 256}, torch::kCUDA);
  at::autocast::set_enabled(true);
  const auto y = net(x);

  net(y.to(torch::kFloat));              // CHECK: :[[@LINE]]:9: warning: a half-precision activation is cast to fp32 under autocast; 'linear' casts it straight back
  net(y.type_as(x).view({-1, 256}));     // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}} straight back
  y.toType(torch::kFloat).relu();        // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}} what follows runs in full precision
  y.to(torch::kDouble).relu();           // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}} cast to fp64
  torch::mse_loss(y.to(x.options()), x); // CHECK: :[[@LINE]]:{{.*}} advice: {{.*}} 'mse_loss' would cast it anyway

  net((y > 0).to(torch::kFloat));
  net(y.argmax(1).to(torch::kFloat));
  net(x.to(torch::kFloat));
  net(y.softmax(1).to(torch::kFloat));
  y.to(torch::kFloat).mean();
  const auto wide = y.to(torch::kFloat);
  net(wide / (wide * wide).sum(1, true).sqrt());
  launch_kernel(y.to(torch::kFloat).data_ptr<float>());
  const auto for_later = y.to(torch::kFloat);

  at::autocast::set_enabled(false);
  for_later.relu();
  y.to(torch::kFloat).relu();
}
