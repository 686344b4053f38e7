// The analyzer does not go by the name of the header or its namespace, so a renamed copy does as well.
// RUN: rm -rf %t && split-file --leading-lines %s %t && cd %t && touch .trainlint.yaml
// RUN: sed 's/trainlint/aid/g; s/Autocast/Mixed/g; s/RunningMean/Meter/g; s/clip_grad_norm_/limit/g' \
// RUN:   %checkout/rules/remedies/trainlint_remedies.h > aid.h
// RUN: %trainlint --strict right.cpp | count 0
// RUN: %trainlint --strict fast.cpp | count 0
// RUN: %exits 1 %trainlint careless.cpp | FileCheck %s --check-prefix=FAST --implicit-check-not=warning: --implicit-check-not=error:
// RUN: %exits 1 %trainlint --select=default,speed scaled.cpp 2>&1 | FileCheck %s --check-prefix=SCALED --implicit-check-not=warning: --implicit-check-not=advice:
// RUN: %trainlint --ignore=per-parameter-loop right.cpp 2>&1 | grep "note: 2 chances to run faster; '--select=speed' lists them"
// RUN: %exits 1 %trainlint wrong.cpp | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:

//--- right.cpp
#include "aid.h"
int main() {
  const torch::Device device(torch::kCUDA);
  torch::nn::Sequential model(torch::nn::Conv2d(3, 64, 3), torch::nn::Conv2d(64, 64, 3));
  model->to(device);
  aid::to_channels_last(model);
  torch::optim::SGD optimizer(model->parameters(), 0.1);
  const auto images = torch::randn({100, 8, 3, 32, 32});
  aid::Meter mean;
  for (int step = 0; step < 100; ++step) {
    const auto batch = aid::upload(images[step], device);
    const aid::Timer timer;
    torch::Tensor loss;
    {
      const aid::Mixed guard;
      loss = model->forward(batch).mean();
    }
    std::cout << timer.elapsed_ms();
    optimizer.zero_grad();
    loss.backward();
    aid::limit(model->parameters(), 1.0);
    optimizer.step();
    mean.add(loss);
    if (step % 50 == 0) std::cout << mean.value();
  }
}

//--- wrong.cpp
#include "aid.h"
int main() {
  torch::nn::Linear model(64, 64);
  model->to(torch::kCUDA);
  torch::optim::SGD optimizer(model->parameters(), 0.1);
  aid::Meter mean;
  for (int step = 0; step < 100; ++step) {
    const aid::Mixed guard(true, torch::kHalf);
    const auto loss = model->forward(torch::randn({8, 64}, torch::kCUDA)).mean();
    optimizer.zero_grad();
    // CHECK-DAG: wrong.cpp:[[@LINE+2]]:{{.*}} warning: {{.*}}[backward-in-autocast]
    // CHECK-DAG: wrong.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}}[fp16-without-scaling]
    loss.backward();
    optimizer.step();
    mean.add(loss);
    // CHECK-DAG: aid.h:{{.*}} warning: {{.*}}[sync-in-step]
    // CHECK-DAG: wrong.cpp:[[@LINE+1]]:{{.*}} note: reached through this call
    std::cout << mean.value();
  }
}

//--- fast.cpp
#include "aid.h"
int main() {
  const torch::Device device(torch::kCUDA);
  torch::nn::Linear model(64, 64), average(64, 64);
  model->to(device);
  average->to(device);
  aid::FusedAdam optimizer(model->parameters(), 0.1);
  aid::GradScaler scaler;
  auto batches = aid::prefetch_calls([] { return torch::randn({8, 64}); }, device);
  for (int step = 0; step < 100; ++step) {
    const auto batch = batches.next();
    const auto output = aid::autocast([&] { return aid::graphed(model)(batch); }, torch::kHalf);
    optimizer.zero_grad();
    scaler.scale(output.mean()).backward();
    scaler.unscale_(optimizer);
    aid::limit(model->parameters(), 1.0);
    scaler.step(optimizer);
    scaler.update();
    aid::update_moving_average(average, model, 0.99);
  }
}

//--- careless.cpp
#include "aid.h"
int main() {
  torch::nn::Linear model(64, 64);
  model->to(torch::kCUDA);
  aid::FusedSGD optimizer(model->parameters(), 0.1);
  const auto forward = aid::graphed([&](const torch::Tensor& x) { return model(x); }, model);
  for (int step = 0; step < 100; ++step) {
    const auto batch = torch::randn({8, 64}, torch::kCUDA);
    const auto loss = aid::autocast([&] { return forward(batch); }).mean();
    // FAST: careless.cpp:[[@LINE+1]]:{{.*}} error: {{.*}}[missing-zero-grad]
    loss.backward();
    optimizer.step();
    // FAST: careless.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}}[sync-in-step]
    std::cout << loss.item<float>();
  }
}

//--- scaled.cpp
#include "aid.h"
int main() {
  torch::nn::Sequential model(torch::nn::Conv2d(64, 64, 3), torch::nn::Conv2d(64, 64, 3));
  model->to(torch::kCUDA);
  aid::FusedAdam optimizer(model->parameters(), 0.1);
  aid::GradScaler scaler;
  for (int step = 0; step < 100; ++step) {
    const auto batch = torch::randn({8, 64, 8, 8}, torch::kCUDA);
    // SCALED-DAG: scaled.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}}[conv-not-channels-last]
    const auto output = aid::autocast([&] { return aid::graphed(model)(batch); }, torch::kHalf);
    optimizer.zero_grad();
    scaler.scale(output.mean()).backward();
    // SCALED-DAG: scaled.cpp:[[@LINE+1]]:{{.*}} error: {{.*}}[clip-before-unscale]
    torch::nn::utils::clip_grad_value_(model->parameters(), 1.0);
    scaler.step(optimizer);
    scaler.update();
  }
}
