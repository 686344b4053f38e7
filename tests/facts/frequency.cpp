// Each kind of interval is recognized, with its reason and its site.
// RUN: %why

//--- main.cpp
#include <torch/torch.h>
#include <atomic>
std::once_flag once;
struct Game { void reset(); };
bool flag();
double chance();

void train(int steps, const std::set<int>& milestones) {
  auto weight = torch::randn({4}, torch::device(torch::kCUDA).requires_grad(true));
  auto last = std::chrono::steady_clock::now();
  bool first = true;
  int since = 0;
  Game game;
  const std::atomic<bool> requested = flag();
  for (int step = 0; step < steps; ++step) {
    auto loss = (weight * weight).sum();
    loss.backward();
    loss.cpu();  // WHY: runs on every pass
    if (flag())
      loss.cpu();  // WHY: this condition is no interval, so it may hold every time (main.cpp:[[@LINE-1]])
    if (step % 10 == 0)
      loss.cpu();  // WHY: because it is behind a test of a remainder (main.cpp:[[@LINE-1]])
    if (step % 10 < 2) loss.cpu();  // WHY: a test of a remainder
    if (step % 10 == 0 || step + 1 >= steps) loss.cpu();  // WHY: a test of a remainder
    if (step % 10 == 0 || flag()) loss.cpu();  // WHY: runs on every pass
    if (step * 9 / steps != (step - 1) * 9 / steps) loss.cpu();  // WHY: a quotient
    if (step == steps - 1) loss.cpu();  // WHY: limited to one pass
    if (step < 3) loss.cpu();  // WHY: limited to the first passes
    if (step > steps - 3) loss.cpu();  // WHY: limited to the last passes
    if (milestones.count(step) > 0) loss.cpu();  // WHY: limited to particular passes
    if (std::chrono::steady_clock::now() - last > std::chrono::seconds(5)) loss.cpu();  // WHY: elapsed time
    if (first) loss.cpu();  // WHY: a flag that the first pass flips
    first = false;
    bool saves = false;
    if (step % 100 == 0) saves = true;
    if (saves) loss.cpu();  // WHY: a flag that only a rare branch sets
    if (std::isnan(chance())) loss.cpu();  // WHY: a value that is not finite
    if (requested) loss.cpu();  // WHY: an atomic flag or a stop token
    if (chance() < 0.01) loss.cpu();  // WHY: a value below a small constant
    if (++since > steps) {
      loss.cpu();  // WHY: resets what the condition reads (main.cpp:[[@LINE+1]])
      since = 0;
    }
    if (flag()) {
      loss.cpu();  // WHY: restarts a count or an object, as the end of an episode does (main.cpp:[[@LINE+1]])
      game.reset();
    }
    std::call_once(once, [&] {
      loss.cpu();  // WHY: std::call_once runs it
    });
    try {
      flag();
    } catch (...) {
      loss.cpu();  // WHY: it handles an exception
    }
    if (flag()) {
      loss.cpu();  // WHY: its branch leaves the loop
      break;
    }
  }
  weight.cpu();  // WHY: runs outside every loop
}
int main(int count, char**) { train(count, {}); }
