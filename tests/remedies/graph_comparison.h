// Runs a program with and without graphs, and compares all that it computes.
#pragma once

#include <cstdlib>
#include <functional>
#include <sstream>
#include <string>

#include "cases.h"
#include "cpu_recorder.h"

namespace remedies {

struct NetImpl : torch::nn::Module {
  NetImpl() { to(test_device()); }

  Tensor forward(const Tensor& images) {
    return head(dropout(torch::tanh(norm(conv(images)))).flatten(1));
  }

  torch::nn::Conv2d conv = register_module("conv", torch::nn::Conv2d(2, 4, 3));
  torch::nn::BatchNorm2d norm = register_module("norm", torch::nn::BatchNorm2d(4));
  torch::nn::Dropout dropout = register_module("dropout", torch::nn::Dropout(0.2));
  torch::nn::Linear head = register_module("head", torch::nn::Linear(16, 3));
  torch::nn::Linear unused = register_module("unused", torch::nn::Linear(3, 3));
};
TORCH_MODULE(Net);

inline Tensor images(int64_t count = 6) { return noise({count, 2, 4, 4}); }

inline torch::nn::Linear linear(int64_t inputs = 3, int64_t outputs = 3) {
  torch::nn::Linear layer(inputs, outputs);
  layer->to(test_device());
  return layer;
}

/// What one run of a program computed.
struct Run {
  /// Keeps the tensor itself, so that a later replay which overwrites it shows.
  void keep(const Tensor& tensor) { kept.push_back(tensor.defined() ? tensor.detach() : tensor); }

  /// Keeps the gradients and buffers, then takes a step of gradient descent.
  void update(torch::nn::Module& module, bool set_to_none = true) {
    for (const Tensor& buffer : module.buffers()) keep(buffer.clone());
    for (const Tensor& parameter : module.parameters()) {
      const Tensor& gradient = parameter.grad();
      keep(gradient.defined() ? gradient.to_dense().clone() : gradient);
      if (gradient.defined()) parameter.detach().sub_(gradient, 0.05);
    }
    module.zero_grad(set_to_none);
  }

  void train(torch::nn::Module& module, const Tensor& output) {
    keep(output);
    output.square().mean().backward();
    update(module);
  }

  Tensors kept;
  uint64_t replays = 0;
  std::string notices;
};

using Program = std::function<void(Run&)>;

inline Run run_once(const Program& program, bool with_graphs) {
  trainlint::detail::cpu_recorder() = on_gpu() ? nullptr : &CpuRecording::record;
  at::globalContext().setDeterministicCuDNN(true);
  setenv("TRAINLINT_CUDA_GRAPHS", with_graphs ? "1" : "0", /*overwrite=*/1);
  torch::manual_seed(0);
  std::ostringstream notices;
  std::streambuf* const before = std::cerr.rdbuf(notices.rdbuf());
  const auto restore = c10::make_scope_exit([&] { std::cerr.rdbuf(before); });
  Run run;
  program(run);
  // The generator must end up where it would have.
  run.keep(noise({2}));
  run.notices = notices.str();
  return run;
}

/// The program must compute the same with graphs, replay at least so often, and print one notice
/// that holds `reason`, or none if that is empty.
inline void compare(uint64_t least_replays, const std::string& reason, const Program& program) {
  const Run eager = run_once(program, false);
  const Run graphed = run_once(program, true);
  EXPECT(eager.replays == 0 && eager.notices.empty());
  const auto lines = std::count(graphed.notices.begin(), graphed.notices.end(), '\n');
  TORCH_CHECK(lines == (reason.empty() ? 0 : 1) && mentions(graphed.notices, reason),
              "the notices were: ", graphed.notices);
  TORCH_CHECK(graphed.replays >= least_replays, "only ", graphed.replays, " calls were replayed");
  expect_close(graphed.kept, eager.kept, 1e-5);
}

/// A case in which `step` trains or runs a Net through trainlint::graphed.
inline void compare_steps(int steps, uint64_t least_replays, const std::string& reason,
                          const std::function<void(Run&, Net&, int)>& step) {
  compare(least_replays, reason, [&](Run& run) {
    Net net;
    for (int index = 0; index < steps; ++index) step(run, net, index);
    run.replays = trainlint::graphed(net).replays();
  });
}

/// A case in which a function of a linear layer and a batch is graphed and trained.
using LayerFunction = std::function<Tensor(torch::nn::Linear&, const Tensor&, int step)>;
inline void compare_function(int steps, uint64_t least_replays, const std::string& reason,
                             const LayerFunction& function) {
  compare(least_replays, reason, [&](Run& run) {
    torch::nn::Linear layer = linear();
    int step = 0;
    const auto call =
        trainlint::graphed([&](const Tensor& x) { return function(layer, x, step); }, layer);
    for (; step < steps; ++step) run.train(*layer, torch::dropout(call(noise({4, 3})), 0.1, true));
    run.replays = call.replays();
  });
}

}  // namespace remedies
