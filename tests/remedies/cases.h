// A small test runner, since GPU hosts may lack GoogleTest. Cases run on the GPU if there is one.
#pragma once

#include <exception>
#include <functional>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "trainlint_remedies.h"

#define EXPECT(condition) TORCH_CHECK(condition, __FILE__, ":", __LINE__, ": ", #condition)

#define CASE(name)                                                   \
  inline void name();                                                \
  inline const bool name##_is_added = remedies::add(#name, &(name)); \
  inline void name()

namespace remedies {

using torch::Tensor;
using Tensors = std::vector<Tensor>;

inline std::vector<std::pair<std::string, void (*)()>>& cases() {
  static std::vector<std::pair<std::string, void (*)()>> all;
  return all;
}

inline bool add(const char* name, void (*run)()) noexcept {
  cases().emplace_back(name, run);
  return true;
}

inline torch::Device test_device() {
  return torch::cuda::is_available() ? torch::kCUDA : torch::kCPU;
}
inline bool on_gpu() { return test_device().is_cuda(); }
inline Tensor noise(at::IntArrayRef sizes) { return torch::randn(sizes, test_device()); }

inline bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// The message of what `action` throws, or nothing.
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

inline void expect_close(const Tensors& actual, const Tensors& expected, double tolerance) {
  EXPECT(actual.size() == expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    TORCH_CHECK(actual[i].defined() == expected[i].defined(), "tensor ", i, " is in one run only");
    if (!actual[i].defined()) continue;
    EXPECT(actual[i].dtype() == expected[i].dtype() && actual[i].sizes() == expected[i].sizes());
    TORCH_CHECK(actual[i].allclose(expected[i], tolerance, tolerance), "tensor ", i, " of ",
                actual.size(), " is off by ", (actual[i] - expected[i]).abs().max().item());
  }
}

/// Whether `action` makes the host wait. A download arrives only when the GPU gets to it.
inline bool waits_for_gpu(const std::function<void()>& action) {
  const Tensor large = noise({8192, 8192});
  const Tensor one = torch::ones({1}, test_device());
  const Tensor arrived = torch::zeros({1}).pin_memory();
  bool has_waited = false;
  // The first passes load kernels and allocate, and either may wait.
  for (int pass = 0; pass < 3; ++pass) {
    trainlint::synchronize();
    arrived.zero_();
    for (int i = 0; i < 12; ++i) (void)large.mm(large);
    arrived.copy_(one, /*non_blocking=*/true);
    action();
    has_waited = arrived.item<float>() == 1;
  }
  trainlint::synchronize();
  return has_waited;
}

/// Runs the cases whose names hold the program's argument.
inline int run_cases(int argc, char** argv) {
  int passed = 0;
  int failed = 0;
  for (const auto& [name, run] : cases()) {
    if (argc > 1 && !mentions(name, argv[1])) continue;
    torch::manual_seed(0);
    const std::string error = error_of(run);
    if (!error.empty()) std::cout << "FAILED " << name << ": " << error << std::endl;  // NOLINT
    ++(error.empty() ? passed : failed);
  }
  if (failed > 0 || passed == 0) return 1;
  std::cout << "the remedies agree with LibTorch " << TORCH_VERSION << " on " << test_device()
            << " in " << passed << " cases\n";
  return 0;
}

}  // namespace remedies
