// RUN: %check{unsynced-timer}
//--- main.cpp
#include <sys/time.h>
#include <torch/torch.h>

#include <chrono>
#include <ctime>
#include <iostream>

using Clock = std::chrono::steady_clock;
using Net = torch::nn::Linear;

double since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

struct Lap {
  ~Lap() { std::cout << since(start); }
  Clock::time_point start = Clock::now();
};

struct PatientLap {
  PatientLap() {
    torch::cuda::synchronize();
    start = Clock::now();
  }
  ~PatientLap() {
    torch::cuda::synchronize();
    std::cout << since(start);
  }
  Clock::time_point start;
};

void stops_early(Net& net, const torch::Tensor& x) {
  const auto start = Clock::now();
  net(x);
  const auto stop = Clock::now();  // CHECK: :[[@LINE]]:{{.*}} warning: this timer stops while GPU work
  std::cout << (stop - start).count();
  std::cout << since(start);  // CHECK: :[[@LINE]]:{{.*}} warning: this timer stops

  const std::clock_t ticks = std::clock();
  net(x);
  std::cout << std::clock() - ticks;  // CHECK: :[[@LINE]]:{{.*}} warning: this timer stops

  timeval from, to;
  gettimeofday(&from, nullptr);
  net(x);
  gettimeofday(&to, nullptr);  // CHECK: :[[@LINE]]:{{.*}} warning: this timer stops
  std::cout << to.tv_usec - from.tv_usec;

  Lap lap;  // CHECK: :[[@LINE]]:{{.*}} warning: this timer stops
  net(x);
}

void blames_the_copy(Net& net, const torch::Tensor& x) {
  const auto y = net(x);
  const auto start = Clock::now();
  const auto host = y.cpu();
  std::cout << since(start);  // CHECK: :[[@LINE]]:{{.*}} warning: this timer waits for GPU work that was queued before
}

void right(Net& net, const torch::Tensor& x, bool profile) {
  {
    PatientLap lap;
    net(x);
  }
  auto start = Clock::now();
  net(x).sum().item<float>();
  std::cout << since(start);

  start = Clock::now();
  net(x);
  if (profile) torch::cuda::synchronize();
  std::cout << since(start);

  start = Clock::now();
  const auto y = net(x);
  torch::cuda::synchronize();
  y.clone();
  std::cout << since(start);

  net(x);
  start = Clock::now();
  torch::randn({512, 512}).sum();
  std::cout << since(start) << Clock::now().time_since_epoch().count();
}

void wait_if_built_for_gpu() {
#ifdef SOME_OTHER_BUILD
  cudaDeviceSynchronize();
#endif
}

struct PortableLap {
  ~PortableLap() {
#ifdef SOME_OTHER_BUILD
    torch::cuda::synchronize();
#endif
    std::cout << since(start);
  }
  Clock::time_point start = Clock::now();
};

void other_builds(Net& net, const torch::Tensor& x) {
  auto start = Clock::now();
  net(x);
#if SOME_OTHER_BUILD
  stream.synchronize();
#endif
  std::cout << since(start);

  start = Clock::now();
  net(x);
  wait_if_built_for_gpu();
  std::cout << since(start);
  {
    PortableLap lap;
    net(x);
  }

  start = Clock::now();
  wait_if_built_for_gpu();
  net(x);
#if SOME_OTHER_BUILD
  log_memory();  // It does not synchronize.
#endif
#if 0
  torch::cuda::synchronize();
#endif
  std::cout << since(start);  // CHECK: :[[@LINE]]:{{.*}} warning: this timer stops
}

void loops(Net& net, const torch::Tensor& x) {
  const auto start = Clock::now();
  auto last_report = start;
  for (int step = 0; step < 100; ++step) {
    std::cout << net(x).sum().item<float>();
    net(x);
    std::cout << since(start);
    if (since(last_report) > 10) last_report = Clock::now();
  }
  std::cout << since(start);

  const auto restart = Clock::now();
  for (int step = 0; step < 100; ++step) {
    const auto y = net(x);
    if (step % 10 == 0) std::cout << y.sum().item<float>();
  }
  std::cout << since(restart);  // CHECK: :[[@LINE]]:{{.*}} warning: this timer stops
}

int main(int argc, char**) {
  Net net(512, 512);
  net->to(torch::kCUDA);
  const auto x = torch::randn({512, 512}, torch::kCUDA);
  stops_early(net, x);
  blames_the_copy(net, x);
  right(net, x, argc > 1);
  other_builds(net, x);
  loops(net, x);
}
