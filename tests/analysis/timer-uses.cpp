// Which intervals are measurements, and which only pace a log.
// RUN: %check{unsynced-timer}
//--- main.cpp
#include <torch/torch.h>

#include <absl/time/clock.h>

#include <chrono>
#include <ctime>
#include <iostream>

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

int main() {
  torch::nn::Linear net(256, 256);
  net->to(torch::kCUDA);
  const auto x = torch::randn({64, 256}, torch::kCUDA);
  auto logged_at = Clock::now();
  for (int step = 0; step < 99; ++step) {
    const auto start = Clock::now();
    net(x).sum().backward();
    const double took = Seconds(Clock::now() - start).count();  // CHECK: :[[@LINE]]:{{.*}} warning:
    if (took > 1) std::cout << "slow step: " << took;

    const auto before = absl::Now();
    net(x);
    std::cout << absl::Now() - before;  // CHECK: :[[@LINE]]:{{.*}} warning:

    const auto budget_start = Clock::now();
    net(x);
    if (Seconds(Clock::now() - budget_start).count() > 60) break;

    const double quiet = Seconds(Clock::now() - logged_at).count();
    if (quiet > 10) {
      std::cout << "no news for " << quiet;
      logged_at = Clock::now();
    }

    const std::time_t second = std::time(nullptr);
    net(x);
    std::cout << std::time(nullptr) - second;
  }
}
