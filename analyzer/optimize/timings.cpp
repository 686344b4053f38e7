#include "analyzer/optimize/timings.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace trainlint::optimize {
namespace {

/// Student's t for 95%, by degrees of freedom from 1.
constexpr std::array kStudent = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23};
// A few runs may agree by chance. What all other programs scattered counts as this many runs more.
constexpr size_t kBorrowedRuns = 3;
// An erratic change that was dropped long ago says little of the noise now.
constexpr size_t kLatestPairs = 8;
constexpr size_t kCloseRuns = 4;
constexpr double kLeastScatter = 0.005;
// Until some program has run twice. Launch-bound steps on shared hosts scatter this much.
constexpr double kPresumedScatter = 0.1;

double student(size_t freedom) {
  return kStudent.at(std::clamp<size_t>(freedom, 1, kStudent.size()) - 1);
}

double mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

}  // namespace

void Timings::add(ChangeSet program, const probe::StepTime& time) {
  runs_.push_back({program, time});
}

std::vector<double> Timings::logarithms(ChangeSet program, size_t since) const {
  std::vector<double> values;
  for (const Run& run : llvm::drop_begin(runs_, since)) {
    if (run.program == program) values.push_back(std::log(run.time.ms));
  }
  return values;
}

size_t Timings::count(ChangeSet program, size_t since) const {
  return logarithms(program, since).size();
}

// Programs that run in turn share the host's slow drift, so only runs close together show the noise
// that is left in a comparison.
Timings::Scatter Timings::scatter(llvm::function_ref<bool(ChangeSet)> counts, size_t pairs) const {
  Scatter scatter;
  for (size_t index = runs_.size(); index-- > 0 && scatter.freedom < pairs;) {
    const Run& run = runs_[index];
    const auto close = llvm::reverse(llvm::ArrayRef(runs_).take_front(index).take_back(kCloseRuns));
    const auto previous = std::ranges::find(close, run.program, &Run::program);
    if (previous == close.end() || !counts(run.program)) continue;
    scatter.squares += std::pow(std::log(run.time.ms / previous->time.ms), 2) / 2;
    ++scatter.freedom;
  }
  return scatter;
}

double Timings::noise(ChangeSet one, ChangeSet other) const {
  const Scatter all = scatter([](ChangeSet) { return true; }, kLatestPairs);
  const Scatter own =
      scatter([&](ChangeSet program) { return program == one || program == other; }, SIZE_MAX);
  const double usual = all.freedom > 0 ? all.squares / static_cast<double>(all.freedom)
                                       : kPresumedScatter * kPresumedScatter;
  const size_t freedom = own.freedom + kBorrowedRuns;
  const double variance = (own.squares + (kBorrowedRuns * usual)) / static_cast<double>(freedom);
  const size_t known = all.freedom > 0 ? std::min(freedom, all.freedom) : kStudent.size();
  return student(known) * std::max(std::sqrt(variance), kLeastScatter);
}

probe::StepTime Timings::time(ChangeSet program, size_t since) const {
  const std::vector<double> values = logarithms(program, since);
  probe::StepTime time{.ms = std::exp(mean(values)), .runs = values.size()};
  const auto count = static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += std::pow(value - mean(values), 2);
  // The time itself, unlike a gain, is also subject to the drift.
  const double drift = student(values.size() - 1) * std::sqrt(squares / std::max(count - 1, 1.0));
  time.error_ms = time.noise_ms =
      time.ms * std::max(drift, noise(program, program)) / std::sqrt(count);
  for (const Run& run : llvm::drop_begin(runs_, since)) {
    if (run.program == program) time.steps += run.time.steps;
  }
  return time;
}

Gain Timings::gain(ChangeSet from, ChangeSet to, size_t since) const {
  const std::vector<double> before = logarithms(from, since);
  const std::vector<double> after = logarithms(to, since);
  const double middle = mean(before) - mean(after);
  const double margin = noise(from, to) * std::sqrt((1.0 / static_cast<double>(before.size())) +
                                                    (1.0 / static_cast<double>(after.size())));
  return {std::exp(middle), std::exp(middle - margin), std::exp(middle + margin),
          std::min(before.size(), after.size())};
}

}  // namespace trainlint::optimize
