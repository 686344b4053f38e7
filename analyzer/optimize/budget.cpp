#include "analyzer/optimize/budget.h"

#include <algorithm>

namespace trainlint::optimize {
namespace {

constexpr double kMinute = 60;
constexpr double kUsualAim = 5 * kMinute;
constexpr double kLongestCommand = 60 * kMinute;
// With fewer runs, a search of several changes decides little.
constexpr double kWantedRuns = 30;
constexpr double kMostTimeInRuns = 20 * kMinute;
// For gains that are large but not yet sure, when the user has set no limit.
constexpr double kOverdraftRuns = 8;
constexpr size_t kMostBuilds = 8;
// Three of each program, and one trace.
constexpr double kFinalRuns = 7;
// Quick runs tend to be noisy, and the stated speed-up needs more of them.
constexpr double kFinalShare = 0.1;

}  // namespace

void Budget::note_build(double seconds) {
  in_builds_ += seconds;
  if (builds_++ > 0) rebuild_ = std::max(rebuild_, seconds);
}

void Budget::note_run(double seconds) {
  ++runs_;
  in_runs_ += seconds;
}

double Budget::run_time() const { return runs_ > 0 ? in_runs_ / static_cast<double>(runs_) : 1; }

double Budget::aim() const {
  const double in_runs = std::min(kWantedRuns * run_time(), kMostTimeInRuns);
  return limit_.value_or(std::max(kUsualAim, in_builds_ + (last_builds_ * rebuild_) + in_runs));
}

double Budget::reserve() const {
  return (last_builds_ * rebuild_) +
         std::max(kFinalRuns * run_time(), kFinalShare * std::min(aim(), kUsualAim));
}

double Budget::time_for_command(double now) const {
  return limit_ ? std::max(*limit_ - now - rebuild_, 0.0) : kLongestCommand;
}

double Budget::time_for_changed_build(double now) const {
  return limit_ ? std::max(*limit_ - now, 0.0) / 2 : kLongestCommand;
}

size_t Budget::runs_left(double now) const {
  return static_cast<size_t>(std::max(aim() - now - reserve(), 0.0) / run_time());
}

bool Budget::allows_run(double now, bool after_build) const {
  const double end = now + run_time() + reserve();
  if (limit_) return end + (after_build ? rebuild_ : 0) <= *limit_;
  return end <= aim() + (kOverdraftRuns * run_time()) &&
         (!after_build || builds_ + 2 < kMostBuilds);
}

bool Budget::allows_final_runs(double now, size_t runs, bool are_needed) const {
  if (are_needed && !limit_) return true;
  const double end =
      now + (static_cast<double>(runs) * run_time()) + ((last_builds_ - 1) * rebuild_);
  return end <= limit_.value_or(std::max(kUsualAim, now));
}

}  // namespace trainlint::optimize
