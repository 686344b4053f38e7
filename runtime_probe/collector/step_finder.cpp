#include "runtime_probe/collector/step_finder.h"

#include <algorithm>

namespace trainlint::probe {
namespace {

// More than anyone accumulates: the program has gone on to update its weights by hand.
constexpr int kMaxCallsInStep = 512;

}  // namespace

bool StepFinder::on_backward(uint64_t site) {
  const bool overlong = calls_in_step_ >= kMaxCallsInStep;
  if (overlong) {
    sign_ = UpdateSign::kNone;
  }
  const bool repeats = std::ranges::find(sites_in_step_, site) != sites_in_step_.end();
  const bool starts =
      sites_in_step_.empty() || overlong || (repeats && (updated_ || sign_ == UpdateSign::kNone));
  if (starts) {
    sites_in_step_.clear();
    calls_in_step_ = 0;
    updated_ = false;
  }
  if (starts || !repeats) {
    sites_in_step_.push_back(site);
  }
  ++calls_in_step_;
  return starts;
}

void StepFinder::on_optimizer_step() {
  sign_ = UpdateSign::kOptimizerStep;
  updated_ = true;
}

void StepFinder::on_zero_grad() {
  if (sign_ != UpdateSign::kOptimizerStep) {
    sign_ = UpdateSign::kZeroGrad;
    updated_ = true;
  }
}

}  // namespace trainlint::probe
