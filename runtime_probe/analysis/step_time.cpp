#include "runtime_probe/analysis/step_time.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "runtime_probe/analysis/run.h"

namespace trainlint::probe {
namespace {

// Neighbouring steps share the host's slow spells, so the error comes from the means of blocks.
constexpr size_t kBlocks = 10;
// A program whose pace wavers within a run wavers far more between runs. On a shared host, one that
// is bound by launches took from 1.56 to 2.35 ms per step, each run steady to a few percent.
constexpr double kDriftPerSpread = 12;
constexpr double kMaxDrift = 0.3;

/// Student's t for 95%, by degrees of freedom from 1.
constexpr std::array kStudent = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26};

double mean(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// The standard deviation of two or more.
double spread(std::span<const double> values) {
  const double middle = mean(values);
  double squares = 0;
  for (const double value : values) {
    squares += (value - middle) * (value - middle);
  }
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double error_of_mean(std::span<const double> values) {
  const double student = kStudent.at(std::min(values.size() - 2, kStudent.size() - 1));
  return student * spread(values) / std::sqrt(static_cast<double>(values.size()));
}

StepTime time_of_runs(std::span<const StepTime> runs) {
  if (runs.size() == 1) {
    return runs.front();
  }
  StepTime time{.runs = runs.size()};
  std::vector<double> means;
  double squared_errors = 0;
  for (const StepTime& run : runs) {
    means.push_back(run.ms);
    time.steps += run.steps;
    squared_errors += run.error_ms * run.error_ms;
  }
  time.ms = mean(means);
  // A few runs may agree by chance more closely than each is known.
  time.error_ms =
      std::max(error_of_mean(means), std::sqrt(squared_errors) / static_cast<double>(runs.size()));
  time.noise_ms = time.error_ms;
  return time;
}

}  // namespace

StepTime time_of_laps(std::span<const Lap> laps) {
  StepTime time;
  for (const Lap& lap : laps) {
    time.steps += lap.steps;
    time.ms += to_ms(lap.duration);
  }
  time.ms /= static_cast<double>(time.steps);
  std::vector<double> blocks;
  size_t done = 0;
  size_t block_start = 0;
  double block_ms = 0;
  for (const Lap& lap : laps) {
    done += lap.steps;
    block_ms += to_ms(lap.duration);
    if (done * kBlocks >= (blocks.size() + 1) * time.steps) {
      blocks.push_back(block_ms / static_cast<double>(done - block_start));
      block_start = done;
      block_ms = 0;
    }
  }
  if (blocks.size() < 2) {
    time.error_ms = time.noise_ms = time.ms;
    return time;
  }
  time.error_ms = error_of_mean(blocks);
  time.noise_ms =
      std::max(time.error_ms, std::min(kDriftPerSpread * spread(blocks), kMaxDrift * time.ms));
  return time;
}

std::optional<StepTime> stopwatch_time(const Process& process) {
  std::vector<Lap> on_host;
  for (const Step& step : process.steps) {
    if (process.stopwatch_run && step.phase == Phase::kPlain) {
      on_host.push_back({1, step.end - step.begin});
    }
  }
  if (on_host.empty()) {
    return std::nullopt;
  }
  return time_of_laps(process.laps.size() > 1 ? process.laps : on_host);
}

std::optional<StopwatchResult> read_stopwatch(const Trace& trace) {
  std::map<int, StepTime> by_run;
  StopwatchResult result;
  double longest_ms = -1;
  for (const Process& process : trace.processes) {
    const std::optional<StepTime> time = stopwatch_time(process);
    if (!time) {
      continue;
    }
    StepTime& run = by_run.try_emplace(*process.stopwatch_run, *time).first->second;
    run = time->ms > run.ms ? *time : run;
    if (time->ms > longest_ms) {
      longest_ms = time->ms;
      result.slowest = &process;
    }
  }
  std::vector<StepTime> runs;
  runs.reserve(by_run.size());
  for (const auto& [number, time] : by_run) {
    runs.push_back(time);
  }
  if (runs.empty()) {
    return std::nullopt;
  }
  result.time = time_of_runs(runs);
  return result;
}

}  // namespace trainlint::probe
