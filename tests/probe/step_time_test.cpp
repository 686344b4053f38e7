#include "runtime_probe/analysis/step_time.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "runtime_probe/report/diff.h"
#include "runtime_probe/trace/trace_file.h"

namespace trainlint::probe::test {
namespace {

std::mt19937 seeded(unsigned seed) { return std::mt19937(seed); }

/// A made-up run of the stopwatch on the CPU, whose steps scatter by `scatter` of their time.
Process timed_run(double ms, double scatter, std::mt19937& random, int run = 0) {
  Process process{.program = "made-up", .stopwatch_run = run};
  std::normal_distribution<double> factor(1, scatter);
  for (Nanoseconds now = 0; process.steps.size() < 200;) {
    const Nanoseconds end = now + static_cast<Nanoseconds>(1e6 * ms * factor(random));
    process.steps.push_back({Phase::kPlain, std::exchange(now, end), end});
  }
  return process;
}

/// Five runs, each on a host that is up to 10% faster or slower.
NamedTrace drifting_runs(double ms, std::mt19937& random) {
  NamedTrace runs{"runs"};
  std::uniform_real_distribution<double> drift(0.9, 1.1);
  for (int run = 0; run < 5; ++run) {
    runs.trace.processes.push_back(timed_run(ms * drift(random), 0.1, random, run));
  }
  return runs;
}

TEST(StepTime, ItsErrorHoldsTheTrueMeanNineteenTimesInTwenty) {
  std::mt19937 random = seeded(1);
  int held = 0;
  for (int round = 0; round < 400; ++round) {
    const StepTime time = stopwatch_time(timed_run(3, 0.1, random)).value();
    held += std::abs(time.ms - 3) <= time.error_ms ? 1 : 0;
  }
  EXPECT_NEAR(held, 380, 12);
}

TEST(StepTime, IsTheGpusWhereThereAreLaps) {
  std::mt19937 random = seeded(2);
  Trace trace{.processes = {timed_run(1, 0.01, random)}};
  trace.processes.front().laps = {{50, 200'000'000}, {150, 600'000'000}};
  trace = parse_trace(serialize_trace(trace), "copy");
  EXPECT_DOUBLE_EQ(read_stopwatch(trace).value().time.ms, 4);
}

TEST(StepTime, OfSeveralRanksIsTheSlowests) {
  std::mt19937 random = seeded(3);
  const Trace trace{.processes = {timed_run(2, 0.01, random), timed_run(5, 0.01, random)}};
  const StopwatchResult result = read_stopwatch(trace).value();
  EXPECT_NEAR(result.time.ms, 5, 0.05);
  EXPECT_EQ(result.slowest, &trace.processes.back());
}

TEST(Gate, FiresOnARegressionAndNotOnDrift) {
  std::mt19937 random = seeded(4);
  int false_alarms = 0;
  for (int round = 0; round < 100; ++round) {
    const NamedTrace before = drifting_runs(3, random);
    false_alarms += compare(before, drifting_runs(3, random)).is_slower_by(0.02) ? 1 : 0;
    EXPECT_TRUE(compare(before, drifting_runs(4.2, random)).is_slower_by(0.1));
  }
  EXPECT_LE(false_alarms, 2);
}

TEST(Gate, SaysWhenItCannotTell) {
  std::mt19937 random = seeded(5);
  const auto gate = [&](double scatter) {
    return render_gate(compare({"a", {.processes = {timed_run(3, scatter, random)}}},
                               {"b", {.processes = {timed_run(3.2, scatter, random)}}}),
                       0.02);
  };
  EXPECT_THAT(gate(0.01), testing::HasSubstr("Failed"));
  EXPECT_THAT(gate(0.15), testing::HasSubstr("could be noise"));
}

}  // namespace
}  // namespace trainlint::probe::test
