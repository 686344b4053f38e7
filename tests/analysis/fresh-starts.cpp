// A branch that starts something afresh, or fills a cache, is not taken on every step.
// RUN: %check_broken{sync-in-step}
//--- main.cpp
#include <spdlog/stopwatch.h>
#include <torch/torch.h>

#include <cmath>
#include <map>
#include <memory>
#include <vector>

struct Game {
  bool advance();
  void reset();
};
double draw();

float radius_of(int camera, const torch::Tensor& points) {
  static std::map<int, float> known;
  const auto found = known.find(camera);
  if (found != known.end()) return found->second;
  return known[camera] = points.max().item<float>();
}

int main(int argc, char**) {
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  const auto game = std::make_shared<Game>();
  spdlog::stopwatch watch;
  std::map<int, float> by_length;
  std::vector<float> first;
  std::vector<float> pending;
  std::unique_ptr<int> scratch;
  int episode_length = 0;
  int skipped = 0;
  for (int step = 0; step < 999; ++step) {
    const auto loss = weight * 2;
    loss.backward();
    ++episode_length;
    if (game->advance()) {
      loss.item<float>();
      game->reset();
    }
    if (game->advance()) {
      loss.item<float>();
      episode_length = 0;
    }
    if (watch.elapsed().count() > 5) {
      loss.item<float>();
      watch.reset();
    }
    if (draw() < 0.01) loss.item<float>();
    radius_of(step % 8, weight);
    if (by_length.count(argc) == 0) by_length[argc] = loss.item<float>();
    if (first.empty()) first.push_back(loss.item<float>());

    if (game->advance()) loss.item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
    if (draw() < 0.5) loss.item<float>();     // CHECK: :[[@LINE]]:{{.*}} warning:
    if (by_length.count(argc) > 0) by_length[argc] += loss.item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
    if (pending.empty()) pending.push_back(loss.item<float>());  // CHECK: :[[@LINE]]:{{.*}} warning:
    pending.clear();
    if (std::isnan(draw())) {
      ++skipped;
      continue;
    }
    skipped = 0;
    if (argc > 1) {
      loss.item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
      scratch.reset();
    }
  }
  for (int step = 0; step < 999; ++step) {
    if (draw() < 0.02) {
      weight.backward();
      weight.item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
    }
  }
}
