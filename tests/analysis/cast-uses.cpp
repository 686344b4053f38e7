// Which uses of a cast to fp32 justify it.
// RUN: %check{fp32-cast-in-autocast}
//--- main.cpp
#include <ATen/autocast_mode.h>
#include <torch/torch.h>

void show(double value);

int main() {
  torch::nn::Linear net(256, 256);
  net->to(torch::kCUDA);
  const auto x = torch::randn({64, 256}, torch::kCUDA);
  at::autocast::set_enabled(true);
  for (int step = 0; step < 99; ++step) {
    const auto y = net(x);

    const auto picked = y.to(torch::kFloat);  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}} straight back
    picked.argmax(1);
    net(picked);

    const auto scored = y.to(torch::kFloat);  // CHECK: :[[@LINE]]:{{.*}} advice: {{.*}} anyway
    scored.detach().sum();
    scored.index_select(0, x.argmax(1)).softmax(1);
    torch::mse_loss(scored, x);

    const auto logged = y.to(torch::kFloat);  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}} straight back
    if (step % 10 == 0) show(logged.mean().item<double>());
    net(logged);

    y.to(torch::kFloat).relu().mean();  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}} full precision
    (y.to(torch::kFloat) + net(y)).mean();  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}} full precision
    net(torch::cat({y.to(torch::kFloat), x}));  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}} straight back
    net(y.to(torch::dtype<float>()));  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}} straight back
    net(y.to(torch::get_default_dtype_as_scalartype()));  // CHECK: :[[@LINE]]:{{.*}} warning:

    torch::cat({y.to(torch::kFloat), x}).mean();
    (y.to(torch::kFloat) - x).square().sum();
    net(y.to(torch::kLong).to(torch::kFloat));
    {
      const c10::impl::ExcludeDispatchKeyGuard in_fp32(c10::autocast_dispatch_keyset);
      net(y.to(torch::kFloat));
    }
    y.sum().backward();
  }
}
