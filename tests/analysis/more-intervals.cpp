// Intervals that are written without a remainder or a counter of their own.
// RUN: %check_broken{sync-in-step}
//--- main.cpp
#include <glog/logging.h>
#include <torch/torch.h>

#include <ctime>
#include <map>
#include <mutex>
#include <string>
#include <vector>

void train(int steps, bool verbose, std::vector<bool> is_training) {
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  std::vector<torch::Tensor> window;
  std::map<std::string, std::vector<torch::Tensor>> windows;
  std::once_flag greeted;
  std::time_t logged_at = std::time(nullptr);
  for (int step = 0; step < steps; ++step) {
    const auto loss = weight * 2;
    if (is_training[step]) {
      loss.backward();
    } else {
      loss.item<float>();
    }
    LOG_EVERY_N(INFO, 100) << loss.item<float>();
    LOG_FIRST_N(INFO, 3) << loss.item<float>();
    LOG_IF(INFO, step % 100 == 0) << loss.item<float>();
    CHECK(loss.dim() == 0) << loss;
    if (loss.dim() != 0) LOG(FATAL) << loss;
    QUIET_ASSERT_EQ(loss.dim(), 0) << loss.item<float>();
    std::call_once(greeted, [&] { loss.item<float>(); });
    if (step >= steps - 2) loss.item<float>();
    if (step * 100 / steps != (step - 1) * 100 / steps) loss.item<float>();
    if (std::time(nullptr) - logged_at > 30) {
      loss.item<float>();
      logged_at = std::time(nullptr);
    }
    auto& named = windows["loss"];
    named.push_back(loss.detach());
    if (named.size() >= 200) {
      torch::stack(named).mean().item<float>();
      named.clear();
    }
    window.push_back(loss.detach());
    if (window.size() >= 200) {
      torch::stack(window).mean().item<float>();
      window.clear();
    }

    LOG(INFO) << loss.item<float>();                // CHECK: :[[@LINE]]:{{.*}} warning:
    LOG_IF(INFO, verbose) << loss.item<float>();    // CHECK: :[[@LINE]]:{{.*}} warning:
    if (step >= steps / 2) loss.item<float>();      // CHECK: :[[@LINE]]:{{.*}} warning:
  }
}

int main(int argc, char**) { train(argc * 1000, argc > 2, std::vector<bool>(argc, argc > 3)); }
