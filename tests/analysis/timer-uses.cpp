// Which intervals are measurements, and which only pace a log.
// RUN: %check{unsynced-timer}
//--- main.cpp
#include <torch/torch.h>

#include <absl/time/clock.h>

#include <chrono>
#include <ctime>
#include <iostream>
#include <thread>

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

    const auto frame_start = Clock::now();
    net(x);
    std::this_thread::sleep_for(std::chrono::milliseconds(16) - (Clock::now() - frame_start));

    const bool is_sampled = step % 20 == 0;
    const auto sample_start = Clock::now();
    net(x);
    if (is_sampled) torch::cuda::synchronize();
    const auto sample_end = Clock::now();
    if (is_sampled) std::cout << Seconds(sample_end - sample_start).count();
    net(x);
    if (is_sampled) std::cout << Seconds(Clock::now() - sample_end).count();  // CHECK: :[[@LINE]]:{{.*}} warning:

    const std::time_t second = std::time(nullptr);
    net(x);
    std::cout << std::time(nullptr) - second;
  }
  const auto before_saving = Clock::now();
  net(x);
  net->to(torch::kCPU);
  std::cout << Seconds(Clock::now() - before_saving).count();
}
