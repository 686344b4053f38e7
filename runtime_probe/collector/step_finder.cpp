#include "runtime_probe/collector/step_finder.h"

#include <algorithm>
#include <utility>

namespace trainlint::probe {
namespace {

// More than anyone accumulates: the program has gone on to update its weights by hand.
constexpr int kMaxCallsInStep = 512;
// More than any model has layers: the program makes new ones all the time.
constexpr size_t kMaxSitesInStep = 100'000;

}  // namespace

bool StepFinder::on_backward(uint64_t site) {
  if (open_updates_ > 0 && std::exchange(closure_ran_, true)) {
    return false;
  }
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

void StepFinder::on_update_begin() {
  sign_ = UpdateSign::kOptimizerStep;
  ++open_updates_;
  closure_ran_ = false;
}

void StepFinder::on_update_end() {
  updated_ = true;
  --open_updates_;
}

void StepFinder::on_zero_grad() {
  if (sign_ != UpdateSign::kOptimizerStep) {
    sign_ = UpdateSign::kZeroGrad;
    updated_ = true;
  }
}

bool RepeatFinder::on_call(uint64_t site) {
  const bool starts = sites_in_step_.empty() || sites_in_step_.contains(site) ||
                      sites_in_step_.size() == kMaxSitesInStep;
  if (starts) {
    sites_in_step_.clear();
  }
  sites_in_step_.insert(site);
  return starts;
}

}  // namespace trainlint::probe
