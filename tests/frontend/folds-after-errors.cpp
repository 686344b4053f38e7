// A fold reaches each of its arguments, in a file that has errors too.
// RUN: %check_broken{sync-in-step}
//--- main.cpp
#include <absent/library.h>
#include <torch/torch.h>

#include <iostream>

int threads = absent::thread_count();

template <typename... Values>
void print_all(const Values&... values) {
  (std::cout << ... << values);  // CHECK: :[[@LINE]]:{{.*}} warning: printing
}

template <typename... Values>
void read_from_right(const Values&... values) {
  (values.template item<float>(), ...);  // CHECK: :[[@LINE]]:{{.*}} warning:
}

template <typename... Values>
void read_from_left(const Values&... values) {
  (..., values.template item<float>());  // CHECK: :[[@LINE]]:{{.*}} warning:
}

template <typename... Values>
float total(const Values&... values) {
  return (values.template item<float>() + ...);  // CHECK: :[[@LINE]]:{{.*}} warning:
}

template <typename... Values>
void read_on_host(const Values&... values) {
  (values.template item<float>(), ...);
}

int main() {
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  const auto on_host = torch::ones({});
  for (int step = 0; step < 9; ++step) {
    const auto loss = weight * 2;
    loss.backward();
    print_all(loss, " at step ", step);
    read_from_right(on_host, loss, on_host);
    read_from_left(on_host, loss, on_host);
    total(on_host, loss, on_host);
    read_on_host(on_host, on_host);
  }
}
