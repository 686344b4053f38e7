#include "analyzer/optimize/search.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/optimize/budget.h"
#include "analyzer/optimize/outlook.h"
#include "runtime_probe/files.h"
#include "runtime_probe/trace/trace_file.h"

namespace trainlint::optimize {
namespace {

using testing::HasSubstr;

/// Recorded: the stopwatch's ms per step in consecutive runs of one CPU trainer, on a shared host.
constexpr std::array kDrift = {0.541, 0.630, 0.546, 0.331, 0.389, 0.483, 0.492, 0.493,
                               0.448, 0.376, 0.473, 0.441, 0.600, 0.462, 0.409, 0.388,
                               0.363, 0.310, 0.373, 0.275, 0.526, 0.299, 0.469, 0.464,
                               0.273, 0.390, 0.317, 0.519, 0.526, 0.712, 0.430, 0.542,
                               0.409, 0.581, 0.879, 0.673, 0.684, 0.450, 0.943, 0.744};

/// Likewise, for pytorch/examples' mnist with a graph, workers and a fused optimizer on an H200.
constexpr std::array kGpuDrift = {0.44, 0.63, 0.46, 0.45, 0.70, 0.37, 0.42, 0.45, 0.64, 0.53,
                                  0.63, 0.73, 0.76, 0.82, 0.55, 0.56, 0.70, 0.46, 0.54, 0.58,
                                  0.52, 0.70, 0.54, 0.53, 0.48, 0.55, 0.46, 0.47, 0.52, 0.45,
                                  0.48, 0.53, 0.69, 0.74, 0.64, 0.52, 0.53, 0.63, 0.67, 0.57};

constexpr ChangeSet kGraph = 1;
constexpr ChangeSet kFused = 2;
constexpr ChangeSet kIdle = 4;
constexpr ChangeSet kTf32 = 8;
constexpr ChangeSet kBf16 = 16;

/// Gives each run its step time, times the host's recorded drift from some run on.
class RecordedBench final : public Bench {
 public:
  RecordedBench(std::function<double(ChangeSet)> step_ms, std::optional<size_t> first_run,
                std::span<const double> drift = kDrift)
      : step_ms_(std::move(step_ms)), first_run_(first_run), drift_(drift) {
    for (int run = 0; run < 4; ++run) add(0);
  }

  Outcome run(ChangeSet program) override {
    if (runs_left() == 0) return {Outcome::Kind::kNoTime};
    if (fails && fails(program)) return {Outcome::Kind::kFailed, "it crashed"};
    add(program);
    return {};
  }
  [[nodiscard]] const Timings& timings() const override { return timings_; }
  [[nodiscard]] size_t runs_left() const override { return most_runs - timings_.size(); }

  std::function<bool(ChangeSet)> fails;
  size_t most_runs = 60;

 private:
  void add(ChangeSet program) {
    const double drift = first_run_ ? drift_[(*first_run_ + timings_.size()) % drift_.size()] : 1;
    timings_.add(program, {.ms = step_ms_(program) * drift});
  }

  std::function<double(ChangeSet)> step_ms_;
  std::optional<size_t> first_run_;
  std::span<const double> drift_;
  Timings timings_;
};

std::vector<Prospect> prospects() {
  return {{kTf32, true}, {kGraph}, {kFused}, {kIdle}, {kBf16, true, kTf32}};
}

ChangeSet kept_of(const std::map<ChangeSet, Decision>& decisions) {
  ChangeSet kept = 0;
  for (const auto& [change, decision] : decisions) {
    kept |= decision.is_kept ? change : 0;
    EXPECT_NE(decision.is_kept, !decision.reason.empty());
  }
  return kept;
}

/// Steps that tests/gpu/remedies.py measured on an H200, for nothing, a graph, both, and both under
/// bf16. It has no figure for the rest: the fused optimizer saves the same without a graph, and
/// bf16 then nothing.
std::function<double(ChangeSet)> steps_of(double plain, double graph, double both, double bf16) {
  return [=](ChangeSet program) {
    const double unfused = (program & kFused) != 0 ? 0 : graph - both;
    if ((program & kGraph) == 0) return plain - (graph - both) + unfused;
    return ((program & kBf16) != 0 ? bf16 : both) + unfused;
  };
}
double resnet_step(ChangeSet program) { return steps_of(14.8, 7.05, 4.02, 2.25)(program); }
double mlp_step(ChangeSet program) { return steps_of(3.00, 1.88, 0.85, 0.93)(program); }

TEST(Search, TakesBf16OnlyWhereAGraphHasMadeItPay) {
  RecordedBench resnet(resnet_step, std::nullopt);
  const auto decisions = search(prospects(), resnet);
  EXPECT_EQ(kept_of(decisions), kGraph | kFused | kBf16);
  EXPECT_NEAR(decisions.at(kBf16).gain->factor, 4.02 / 2.25, 1e-6);
  EXPECT_LE(resnet.timings().size(), 16U);

  RecordedBench mlp(mlp_step, std::nullopt);
  EXPECT_THAT(search(prospects(), mlp).at(kBf16).reason,
              HasSubstr("9% slower with it, going by a single run"));
}

TEST(Search, FindsLargeGainsAndFewOthersOnADriftingHost) {
  size_t exact = 0;
  for (size_t first = 0; first < kDrift.size(); ++first) {
    RecordedBench bench(resnet_step, first);
    const ChangeSet kept = kept_of(search(prospects(), bench));
    EXPECT_EQ(kept & (kGraph | kFused), kGraph | kFused);
    exact += kept == (kGraph | kFused | kBf16) ? 1 : 0;
  }
  EXPECT_GE(exact, kDrift.size() * 8 / 10);
}

TEST(Search, SpendsItsRunsOnAGainOfTheSizeOfTheNoise) {
  const auto step_ms = [](ChangeSet on) {
    return ((on & kFused) != 0 ? 1 : 1.2) * ((on & kGraph) != 0 ? 1 : 2);
  };
  size_t exact = 0;
  for (size_t first = 0; first < kGpuDrift.size(); ++first) {
    RecordedBench bench(step_ms, first, kGpuDrift);
    bench.most_runs = 80;
    exact += kept_of(search(prospects(), bench)) == (kGraph | kFused) ? 1 : 0;
  }
  EXPECT_GE(exact, kGpuDrift.size() * 7 / 10);
}

TEST(Search, SeldomMistakesDriftForAGain) {
  size_t mistakes = 0;
  for (size_t first = 0; first < kDrift.size(); ++first) {
    RecordedBench bench([](ChangeSet) { return 1; }, first);
    mistakes += members_of(kept_of(search(prospects(), bench))).size();
  }
  EXPECT_LE(mistakes, kDrift.size() * prospects().size() / 20);
}

TEST(Search, AsksTenPercentOfEachStepDownInPrecision) {
  const auto kept_with = [](double tf32, double bf16) {
    RecordedBench bench(
        [=](ChangeSet on) { return (on & kBf16) != 0   ? bf16
                                   : (on & kTf32) != 0 ? tf32
                                                       : 100; },
        std::nullopt);
    return kept_of(search(prospects(), bench));
  };
  EXPECT_EQ(kept_with(95, 93), 0U);
  EXPECT_EQ(kept_with(50, 47), kTf32);
  EXPECT_EQ(kept_with(50, 40), kBf16);
}

TEST(Search, KeepsOneOfTwoChangesThatDoTheSame) {
  RecordedBench bench([](ChangeSet on) { return (on & (kGraph | kFused)) != 0 ? 1 : 2; },
                      std::nullopt);
  EXPECT_EQ(kept_of(search(prospects(), bench)), kGraph);
}

TEST(Search, DropsWhatFailsAndGoesOn) {
  RecordedBench bench(resnet_step, std::nullopt);
  bench.fails = [](ChangeSet program) { return (program & kIdle) != 0; };
  const auto decisions = search(prospects(), bench);
  EXPECT_EQ(kept_of(decisions), kGraph | kFused | kBf16);
  EXPECT_EQ(decisions.at(kIdle).reason, "it crashed");
}

TEST(Search, NeverEndsOnAProgramThatHasFailedOnce) {
  for (size_t first = 0; first < kDrift.size(); ++first) {
    RecordedBench bench(resnet_step, first);
    std::optional<ChangeSet> failed;
    bench.fails = [&](ChangeSet program) {
      if (failed || (program & kBf16) == 0 || bench.timings().count(program, 0) == 0) return false;
      failed = program;
      return true;
    };
    const ChangeSet kept = kept_of(search(prospects(), bench));
    EXPECT_NE(std::optional(kept), failed);
  }
}

TEST(Search, LowersNoPrecisionUnmeasuredWhenTheTimeRunsOut) {
  RecordedBench bench(resnet_step, std::nullopt);
  bench.most_runs = 5;
  const auto decisions = search(prospects(), bench);
  EXPECT_EQ(decisions.at(kBf16).reason, kNoTimeLeft);
  EXPECT_TRUE(decisions.at(kGraph).is_kept);
  EXPECT_FALSE(decisions.at(kGraph).gain);
}

TEST(Search, StartsOverWithoutAChangeThatHidOtherGains) {
  RecordedBench bench([](ChangeSet on) { return (on & kIdle) != 0 ? 20 : resnet_step(on); },
                      std::nullopt);
  const auto decisions = search(prospects(), bench);
  EXPECT_EQ(kept_of(decisions), kGraph | kFused | kBf16);
  EXPECT_THAT(decisions.at(kIdle).reason, HasSubstr("slower"));
}

TEST(Search, GoesBackToTf32WhenBf16DoesNotHoldUp) {
  RecordedBench bench(
      [](ChangeSet on) {
        const bool is_slowed = (on & kIdle) != 0;
        if ((on & kBf16) != 0) return is_slowed ? 103 : 100;
        if ((on & kTf32) != 0) return is_slowed ? 115 : 77;
        return is_slowed ? 150 : 100;
      },
      std::nullopt);
  EXPECT_EQ(kept_of(search(prospects(), bench)), kTf32);
}

TEST(Search, KeepsALargeGainThatTheTimeLeftUnsure) {
  size_t runs = 0;
  RecordedBench bench([&](ChangeSet on) { return on != 0 ? 1.0 : (++runs % 2 == 0 ? 1.5 : 3.0); },
                      std::nullopt);
  bench.most_runs = 5;
  const Decision graph = search({{kGraph}}, bench).at(kGraph);
  EXPECT_TRUE(graph.is_kept);
  EXPECT_FALSE(graph.gain);
}

TEST(Timings, ForgetsTheNoiseOfAnErraticProgram) {
  Timings timings;
  for (const double ms : {3.9, 8.8, 4.6, 10.5, 5.1, 9.2}) timings.add(kIdle, {.ms = ms});
  for (int run = 0; run < 9; ++run) timings.add(kFused, {.ms = run % 2 == 0 ? 6.0 : 6.1});
  timings.add(kGraph | kFused, {.ms = 3.15});
  EXPECT_GT(timings.gain(kFused, kGraph | kFused, timings.size() - 2).low, 1.7);
}

TEST(Budget, KeepsTimeBackForThePatchAndTheLastBuild) {
  Budget budget(300, /*applies=*/false);
  budget.note_build(1);
  budget.note_build(40);
  budget.note_run(4);
  EXPECT_EQ(budget.runs_left(100), 22U);
  EXPECT_TRUE(budget.allows_run(180, /*after_build=*/false));
  EXPECT_FALSE(budget.allows_run(180, /*after_build=*/true));
  EXPECT_FALSE(budget.allows_final_runs(255, 2, /*are_needed=*/true));
}

TEST(Budget, KeepsMoreRunsBackWhereTheyAreQuick) {
  Budget budget(std::nullopt, /*applies=*/false);
  budget.note_build(20);
  budget.note_build(30);
  budget.note_run(2);
  const double patch_built = 80 + (2.0 * static_cast<double>(budget.runs_left(80))) + 30;
  EXPECT_TRUE(budget.allows_final_runs(patch_built, 14, /*are_needed=*/false));
}

TEST(Budget, LeavesTimeToMeasureAPatchThatIsToBeApplied) {
  Budget budget(420, /*applies=*/true);
  budget.note_build(1);
  budget.note_build(100);
  budget.note_run(5);
  int now = 0;
  while (budget.allows_run(now, /*after_build=*/false)) now += 5;
  EXPECT_GE(budget.time_for_changed_build(now), 100);
  EXPECT_GE(budget.time_for_command(now + 100), 6 * 5);
}

TEST(Budget, GrowsWithSlowBuildsUnlessItIsGiven) {
  Budget budget(std::nullopt, /*applies=*/false);
  budget.note_build(600);
  budget.note_build(200);
  budget.note_run(10);
  EXPECT_GE(budget.runs_left(850), 15U);
}

Outlook outlook_for(const std::string& name) {
  const std::filesystem::path folder = TRACES_FOLDER;
  const std::filesystem::path path = folder / (name + ".trace");
  const probe::Trace trace = probe::read_traces({&path, 1});
  const probe::Lint lint =
      probe::parse_lint(probe::read_file(folder / "findings.json", "findings"), "");
  std::vector<std::string> ids;
  ids.reserve(lint.findings.size());
  for (const probe::Finding& finding : lint.findings) {
    ids.push_back(finding.file + ":" + std::to_string(finding.line));
  }
  return outlook_of(probe::assess(trace, lint), ids);
}

TEST(Outlook, RulesOutWhatARecordedTraceRefutes) {
  const Outlook outlook = outlook_for("gpu_bound");
  EXPECT_THAT(outlook.bound, HasSubstr("the GPU;"));
  EXPECT_THAT(outlook.pointless.at("docs/examples/gpu_bound.cpp:28"), HasSubstr("refutes"));
  EXPECT_FALSE(outlook.pointless.contains("docs/examples/gpu_bound.cpp:33"));
  EXPECT_EQ(outlook.next_steps.front().rule, "conv-not-channels-last");
}

TEST(Outlook, LeavesOpenWhatWouldNotPayAlone) {
  const Outlook outlook = outlook_for("launch_bound");
  EXPECT_THAT(outlook.bound, HasSubstr("launches"));
  for (const auto& [id, reason] : outlook.pointless) {
    EXPECT_EQ(id.find("launch_bound.cpp"), std::string::npos) << reason;
  }
}

}  // namespace
}  // namespace trainlint::optimize
