// Where the time goes, what the run shows by itself, and what each change is worth.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "runtime_probe/analysis/memory.h"
#include "runtime_probe/analysis/profile.h"
#include "tests/probe/recorded.h"

namespace trainlint::probe::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Worth : public testing::Test {
 protected:
  static std::vector<std::string> advised(std::string_view name) {
    std::vector<std::string> rules;
    for (const NextStep& step : assess(recorded(name), {}).next_steps) {
      rules.push_back(step.rule);
    }
    return rules;
  }

  static Judgement judge_line(std::string_view name, const std::string& rule,
                              std::string_view text) {
    const Trace trace = recorded(name);
    return judge(trace, finding_at(trace, rule, text));
  }

  static Cost part_of(std::string_view name, Part part) {
    const Trace trace = recorded(name);
    return costs_by_part(analyze(trace).front()).at(static_cast<size_t>(part));
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Worth, ThePhasesOfEveryTraceAddUpToItsStep) {
  for (const auto& file : std::filesystem::directory_iterator(TRACES_FOLDER)) {
    if (file.path().extension() == ".trace") {
      const Trace trace = recorded(file.path().stem().native());
      const Analysis analysis(trace, trace.processes.front());
      Cost all;
      for (const Cost& part : costs_by_part(analysis)) {
        all += part;
      }
      EXPECT_NEAR(all.total_ms(), analysis.summary.step_ms, 1e-6) << file.path();
      EXPECT_NEAR(all.count, analysis.summary.launches, 1e-6) << file.path();
    }
  }
}

TEST_F(Worth, AWaitForABusyGpuTakesTheHostsTimeAndNotTheSteps) {
  const Cost waits = part_of("gpu_bound", Part::kWaits);
  EXPECT_GT(waits.host_ms, 5);
  EXPECT_LT(waits.total_ms(), 0.2);
  EXPECT_GT(part_of("costly_wait", Part::kInput).total_ms(), 4);
}

TEST_F(Worth, AClosuresPassesAreNotTheUpdate) {
  const Cost update = part_of("line_search", Part::kUpdate);
  EXPECT_GT(update.count, 50);
  EXPECT_GT(part_of("line_search", Part::kForward).busy_ms, update.busy_ms);
  EXPECT_GT(part_of("line_search", Part::kBackward).busy_ms, update.busy_ms);
}

TEST_F(Worth, BackwardKernelsBelongToTheirForwardLine) {
  const Trace trace = recorded("folded");
  const Analysis analysis(trace, trace.processes.front());
  const Cost costliest = ranked(costs_by_line(analysis)).front();
  EXPECT_THAT(costliest.label, HasSubstr("site: model"));
  EXPECT_GT(analysis.summary.share(costliest.total_ms()), 0.75);
}

TEST_F(Worth, WorkBetweenBurstsOfTrainingHasItsLines) {
  const Trace trace = recorded("bursts");
  const Analysis analysis(trace, trace.processes.front());
  EXPECT_EQ(analysis.summary.uneven.value().long_steps, 1);
  EXPECT_THAT(ranked(costs_by_line(analysis)).at(1).label, HasSubstr("site: move"));
  EXPECT_EQ(judge(trace, finding_at(trace, "sync-in-step", "site: value")).verdict,
            Verdict::kConfirmed);
  EXPECT_FALSE(analyze(recorded("gpu_bound")).front().summary.uneven);
}

TEST_F(Worth, TheRunShowsItsFaultsWithoutTheLinter) {
  const Trace trace = recorded("gpu_bound");
  const Lint none;
  const Assessment assessment = assess(trace, none);
  const Finding& layout = assessment.run_findings.at(0).finding;
  EXPECT_EQ(layout.rule, "conv-not-channels-last");
  EXPECT_THAT(layout.source, HasSubstr("model->forward(images)"));
  EXPECT_FALSE(assessment.fails_at("advice"));
  EXPECT_THAT(advised("gpu_bound_fixed"), Not(Contains("conv-not-channels-last")));
  EXPECT_THAT(advised("launch_bound"),
              testing::UnorderedElementsAre("missing-cuda-graph", "unfused-optimizer"));
  EXPECT_THAT(advised("round_trips"), Contains("tf32-disabled"));
}

TEST_F(Worth, WhatTheLinterFoundIsNotFoundAgain) {
  const Trace trace = recorded("gpu_bound");
  const Lint lint = recorded_findings();
  for (const RunFinding& found : assess(trace, lint).run_findings) {
    EXPECT_EQ(std::ranges::count(lint.findings, found.finding.rule, &Finding::rule), 0);
  }
}

TEST_F(Worth, AFindingAtACheapCallDoesNotHideTheCostlyOne) {
  const Trace trace = recorded("bursts");
  const auto is_found_beside = [&](std::string_view line) {
    const Lint lint = lint_of({finding_at(trace, "missing-cuda-graph", line)});
    const Assessment assessment = assess(trace, lint);
    EXPECT_EQ(assessment.judgements.at(0).verdict, Verdict::kConfirmed);
    return std::ranges::any_of(assessment.run_findings, [](const RunFinding& found) {
      return found.finding.rule == "missing-cuda-graph";
    });
  };
  EXPECT_TRUE(is_found_beside("site: model"));
  EXPECT_FALSE(is_found_beside("site: move"));
}

TEST_F(Worth, FusingAlsoSavesThePausesBetweenKernels) {
  const Range range =
      judge_line("gpu_bound", "unfused-optimizer", "optimizer.step()").saving_range.value();
  EXPECT_GT(range.middle(), part_of("gpu_bound", Part::kUpdate).busy_ms);
}

TEST_F(Worth, LbfgsIsAdvisedNeitherLowerPrecisionNorFusing) {
  for (const char* rule : {"tf32-disabled", "missing-autocast", "unfused-optimizer"}) {
    EXPECT_THAT(advised("line_search"), Not(Contains(rule)));
  }
  EXPECT_THAT(advised("folded"), Contains("tf32-disabled"));
}

TEST_F(Worth, TheFirstAdviceIsWhatGainedMostOnTheGpu) {
  EXPECT_EQ(advised("loading").at(0), "starved-loader");
  EXPECT_EQ(advised("tiny_mlp").at(0), "cpu-may-be-faster");
  EXPECT_EQ(advised("small_inference").at(0), "missing-cuda-graph");
  EXPECT_EQ(advised("averaging").at(0), "missing-cuda-graph");
  EXPECT_THAT(advised("small_inference"), Not(Contains("cpu-may-be-faster")));
}

TEST_F(Worth, TheRangesOfTheSpeedRulesHoldTheGainsMeasuredOnThatHost) {
  for (const auto& [name, rule, line, gain] :
       {std::tuple{"attention", "hand-written-attention", "site: hand-written-attention", 0.87},
        {"averaging", "per-parameter-loop", "site: per-parameter-loop", 0.87},
        {"averaging", "unfused-optimizer", "optimizer_ = make_optimizer", 0.55},
        {"averaging", "missing-cuda-graph", "site: model", 1.55},
        {"small_inference", "missing-cuda-graph", "outputs = learner->predict", 0.38},
        {"loading", "loader-no-workers", "site: loader-no-workers", 3.03}}) {
    const Range range = judge_line(name, rule, line).saving_range.value();
    EXPECT_LE(range.low, gain) << rule;
    EXPECT_GE(range.high, gain) << rule;
    EXPECT_LE(range.high, 2 * range.low) << rule;
  }
}

TEST_F(Worth, TensorCoresOfAnotherClassPromiseLess) {
  Trace trace = recorded("round_trips");
  const Finding finding = finding_at(trace, "tf32-disabled", "logits = model");
  const Range on_h100 = judge(trace, finding).saving_range.value();
  EXPECT_LE(on_h100.high, 2 * on_h100.low);
  trace.processes.front().versions["GPU"] = "NVIDIA RTX A1000";
  const Range on_small = judge(trace, finding).saving_range.value();
  EXPECT_LT(on_small.middle(), on_h100.low);
}

TEST_F(Worth, MinSavingExcusesOnlyWhatSavesLess) {
  const Trace trace = recorded("costly_wait");
  const Lint lint = lint_of({finding_at(trace, "sync-in-step", "total_loss += loss.item")});
  EXPECT_TRUE(assess(trace, lint, 0.2).fails_at("warning"));
  EXPECT_FALSE(assess(trace, lint, 0.3).fails_at("warning"));

  const Trace small = recorded("launch_bound");
  const Lint cheap = lint_of({finding_at(small, "sync-in-step", "total_loss += loss.item")});
  EXPECT_EQ(assess(small, cheap).judgements.front().standing, Standing::kDoesNotPay);
  EXPECT_TRUE(assess(small, cheap).fails_at("warning"));
}

TEST_F(Worth, WaitsThatHideEachOtherPayTogether) {
  const Trace trace = recorded("two_waits");
  const Lint lint = recorded_findings();
  const Assessment assessment = assess(trace, lint, 0.05);
  EXPECT_TRUE(assessment.fails_at("warning"));
  EXPECT_EQ(assessment.next_steps.at(0).places.size(), 2);
  EXPECT_GT(assessment.next_steps.at(0).saving.low, 4);
  EXPECT_THAT(assessment.in_order(Standing::kDoesNotPay), testing::IsEmpty());
}

TEST_F(Worth, GraphsThatAreKeptShowInTheMemory) {
  EXPECT_GT(gpu_memory(recorded("kept_graphs").processes.front()).value().growth, 30e6);
  EXPECT_EQ(gpu_memory(recorded("folded").processes.front()).value().growth, 0);
  const std::string kept = "graph-retained-across-steps";
  EXPECT_EQ(judge_line("kept_graphs", kept, "site: kept graph").verdict, Verdict::kConfirmed);
  EXPECT_EQ(judge_line("kept_graphs", kept, "site: kept value").verdict, Verdict::kInconclusive);
  const std::string eval = "eval-without-no-grad";
  EXPECT_EQ(judge_line("kept_graphs", eval, "site: kept graph").verdict, Verdict::kConfirmed);
  EXPECT_EQ(judge_line("kept_graphs", eval, "site: no graph").verdict, Verdict::kRefuted);
  EXPECT_EQ(judge_line("timers", eval, "site: model").verdict, Verdict::kInconclusive);
}

TEST_F(Worth, FoldedCodeIsNeverCalledUnreached) {
  const Trace trace = recorded("folded");
  std::vector<Verdict> verdicts;
  for (const char* twin : {"site: first twin", "site: second twin"}) {
    Finding finding = finding_at(trace, "fp32-cast-in-autocast", twin);
    const uint32_t call = finding_at(trace, "", "site: twin's call").line;
    finding.sites = {{"call", finding.file, call, call}};
    verdicts.push_back(judge(trace, finding).verdict);
  }
  EXPECT_THAT(verdicts, Contains(Verdict::kInconclusive));
  EXPECT_THAT(verdicts, Not(Contains(Verdict::kNotReached)));
}

TEST_F(Worth, TheAsyncAllocatorsReleasesAreSeenAndItsFreesAreNoWaits) {
  const Judgement judgement =
      judge_line("async_allocator", "empty-cache-in-step", "site: full cache");
  EXPECT_EQ(judgement.verdict, Verdict::kConfirmed);
  const Trace trace = recorded("async_allocator");
  const Analysis analysis(trace, trace.processes.front());
  EXPECT_EQ(std::ranges::count(analysis.waits, WaitKind::kFree, &Wait::kind), 0);
}

}  // namespace
}  // namespace trainlint::probe::test
