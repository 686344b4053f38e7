// Code that the probe has to read rightly and that the examples lack. The first argument names the
// scenario; tests find lines by the "site:" comments.

#include <nvtx3/nvToolsExt.h>
#include <torch/torch.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

class ScopeTimer {
 public:
  explicit ScopeTimer(Clock::duration& total) : total_(total), start_(Clock::now()) {}
  ~ScopeTimer() { total_ += Clock::now() - start_; }
  ScopeTimer(const ScopeTimer&) = delete;
  ScopeTimer& operator=(const ScopeTimer&) = delete;

 private:
  Clock::duration& total_;
  Clock::time_point start_;
};

struct Trainer {
  explicit Trainer(torch::Device device, int64_t width)
      : model(torch::nn::Linear(width, width), torch::nn::Tanh(), torch::nn::Linear(width, width)),
        inputs(torch::randn({width, width}, device)),
        optimizer(model->parameters(), 0.1) {
    model->to(device);
  }

  torch::Tensor loss() {
    return model->forward(inputs).square().mean();  // site: model
  }

  void update() {
    optimizer.step();
    optimizer.zero_grad();
  }

  torch::nn::Sequential model;
  torch::Tensor inputs;
  torch::optim::SGD optimizer;
  Clock::duration elapsed{};
  double sum = 0;
};

void timers(Trainer& trainer, int /*step*/) {
  torch::Tensor loss;
  {
    const ScopeTimer timer(trainer.elapsed);  // site: scope timer
    {
      const ScopeTimer inner(trainer.elapsed);  // site: host-only timer
      trainer.sum += 1;
    }
    nvtxRangePushA("forward <pass>");
    loss = trainer.loss();
    nvtxRangePop();
  }
  const auto copy_start = Clock::now();               // site: copy start
  const torch::Tensor on_host = loss.detach().cpu();  // site: copy
  trainer.elapsed += Clock::now() - copy_start;       // site: copy stop
  trainer.sum += on_host.item<double>();              // site: host read

  const auto backward_start = Clock::now();  // site: synchronized start
  loss.backward();
  if (loss.is_cuda()) {
    torch::cuda::synchronize();
  }
  trainer.elapsed += Clock::now() - backward_start;                      // site: synchronized stop
  trainer.inputs = trainer.inputs.to(torch::kFloat);                     // site: idle cast
  const torch::Tensor positive = torch::nonzero(trainer.inputs[0] > 0);  // site: hidden
  if (trainer.sum < 0) {
    trainer.sum = loss.item<double>();  // site: never
  }
  trainer.update();
}

void micro_batches(Trainer& trainer, int /*step*/) {
  for (int batch = 0; batch < 3; ++batch) {
    trainer.loss().backward();
  }
  trainer.update();
}

/// The shape of a GAN's step.
void two_updates(Trainer& trainer, int /*step*/) {
  trainer.loss().backward();
  (0.5 * trainer.loss()).backward();
  trainer.update();
  (0.25 * trainer.loss()).backward();
  trainer.update();
}

void plain(Trainer& trainer, int step) {
  const torch::Tensor loss = trainer.loss();
  loss.backward();
  trainer.update();
  trainer.sum += loss.item<double>();  // site: loss
  if (step % 10 == 0) {
    std::cout << "step " << step << " sum " << std::hexfloat << trainer.sum << '\n' << std::flush;
  }
}

void crash(Trainer& trainer, int step) {
  plain(trainer, step);
  if (step == 80) {
    std::ignore = std::raise(SIGSEGV);
  }
}

/// The signal comes in the middle of backward(), but not from a timer: exit() deadlocks any program
/// that it interrupts in malloc or OpenMP.
void exit_on_signal(Trainer& trainer, int step) {
  if (step == 80) {
    std::ignore = std::signal(SIGALRM, [](int /*signal*/) { std::exit(3); });
    const torch::Tensor loss = trainer.loss();
    loss.register_hook(
        [](const torch::Tensor& /*gradient*/) { std::ignore = std::raise(SIGALRM); });
    loss.backward();
  }
  plain(trainer, step);
}

/// A handler may read the clock wherever it interrupts, also within the probe's own hooks.
void clock_in_handler(Trainer& trainer, int step) {
  if (step == 1) {
    std::ignore = std::signal(SIGALRM, [](int /*signal*/) { std::ignore = Clock::now(); });
    ualarm(200, 200);
  }
  for (int reading = 0; reading < 200; ++reading) {
    std::ignore = Clock::now();
  }
  plain(trainer, step);
}

void failing_backward(Trainer& trainer, int step) {
  const torch::Tensor loss = trainer.loss();
  loss.backward();
  try {
    loss.backward();
  } catch (const c10::Error&) {
    std::cout << "caught " << step << '\n';
  }
  trainer.update();
}

void inference(Trainer& trainer, int /*step*/) {
  const torch::NoGradGuard no_grad;
  nvtxRangePushA("request");
  const torch::Tensor loss = trainer.loss();  // site: inference
  nvtxRangePop();
  trainer.sum += loss.item<double>();
}

/// One step of the optimizer runs the closure five times or so.
void line_search(Trainer& trainer, int /*step*/) {
  torch::optim::LBFGS search(
      trainer.model->parameters(),
      torch::optim::LBFGSOptions(0.1).max_iter(5).tolerance_grad(0).tolerance_change(0));
  search.step([&] {
    search.zero_grad();
    const torch::Tensor loss = trainer.loss();
    loss.backward();
    return loss;
  });
}

/// Most of the time goes to self-play, between bursts of training.
void bursts(Trainer& trainer, int step) {
  for (int move = 0; step % 8 == 0 && move < 150; ++move) {
    const torch::NoGradGuard no_grad;
    const torch::Tensor value = trainer.model->forward(trainer.inputs[0]);  // site: move
    trainer.sum += value[0].item<double>();                                 // site: value
  }
  trainer.loss().backward();
  trainer.update();
}

/// The compiler may fold the twins into one, or turn their calls into jumps.
void folded(Trainer& trainer, int step) {
  static const torch::nn::Functional cast(
      [](const torch::Tensor& values) { return values.to(torch::kDouble); });  // site: first twin
  static torch::nn::Functional twin(
      [](const torch::Tensor& values) { return values.to(torch::kDouble); });  // site: second twin
  std::ignore = twin(trainer.inputs);                                          // site: twin's call
  plain(trainer, step);
}

void kept_graphs(Trainer& trainer, int /*step*/) {
  static auto* const kept = new std::vector<torch::Tensor>;  // It must not outlive CUDA.
  const torch::Tensor loss = trainer.loss();
  loss.backward();
  trainer.update();
  kept->push_back(loss.detach() / 2);  // site: kept value
  kept->push_back(trainer.loss());     // site: kept graph
  const torch::NoGradGuard no_grad;
  std::ignore = trainer.loss();  // site: no graph
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void(Trainer&, int)>> scenarios = {
      {"timers", timers},
      {"micro-batches", micro_batches},
      {"two-updates", two_updates},
      {"plain", plain},
      {"crash", crash},
      {"exit", exit_on_signal},
      {"clock-in-handler", clock_in_handler},
      {"failing-backward", failing_backward},
      {"inference", inference},
      {"line-search", line_search},
      {"bursts", bursts},
      {"folded", folded},
      {"kept-graphs", kept_graphs}};
  if (argc < 3 || !scenarios.contains(argv[1])) {
    std::cerr << "usage: patterns SCENARIO STEPS [cpu]\n";
    return 2;
  }
  torch::manual_seed(0);
  const bool on_gpu = argc == 3 && torch::cuda::is_available();
  Trainer trainer(on_gpu ? torch::kCUDA : torch::kCPU, on_gpu ? 2048 : 32);
  for (int step = 1; step <= std::stoi(argv[2]); ++step) {
    scenarios.at(argv[1])(trainer, step);
  }
}
