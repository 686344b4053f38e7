#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "tests/probe/recorded.h"

namespace trainlint::probe::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kLossRead = "total_loss += loss.item";
constexpr std::string_view kForward = "loss = torch::cross_entropy_loss";

class Verdicts : public testing::Test {
 protected:
  static Judgement judge_line(std::string_view name, const std::string& rule,
                              std::string_view text) {
    const Trace trace = recorded(name);
    return judge(trace, finding_at(trace, rule, text));
  }

  static Judgement judge_timer(std::string_view start, std::string_view stop) {
    const Trace trace = recorded("timers");
    Finding finding = finding_at(trace, "unsynced-timer", stop);
    const uint32_t line = finding_at(trace, "", start).line;
    finding.sites = {{"timer-start", finding.file, line, line}};
    return judge(trace, finding);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Verdicts, JudgeTheLintersFindingsAndRankThem) {
  const Trace trace = recorded("gpu_bound");
  const Lint lint = recorded_findings();
  const Assessment assessment = assess(trace, lint);
  std::vector<std::string> ranked;
  for (const size_t index : assessment.ranking) {
    const Verdict verdict = assessment.judgements[index].verdict;
    if (lint.findings[index].file.ends_with("/gpu_bound.cpp")) {
      ranked.push_back(lint.findings[index].rule + " " + std::string(name_of(verdict)));
    } else {
      EXPECT_EQ(verdict, Verdict::kNotReached) << lint.findings[index].file;
    }
  }
  EXPECT_THAT(ranked,
              testing::ElementsAre("conv-not-channels-last confirmed", "sync-in-step confirmed",
                                   "missing-autocast confirmed", "tf32-disabled confirmed",
                                   "unsynced-timer confirmed", "sync-in-step refuted"));
  EXPECT_THAT(assessment.unreported_waits, testing::IsEmpty());
}

TEST_F(Verdicts, AWaitSavesTheIdleTimeAndNotTheTimeWaited) {
  const Trace trace = recorded("gpu_bound");
  const Summary summary = analyze(trace).front().summary;
  const Judgement wait = judge(trace, finding_at(trace, "sync-in-step", kLossRead));
  EXPECT_THAT(wait.evidence, HasSubstr("1 wait per step"));
  EXPECT_GT(wait.saving_ms.value(), 0.1);
  EXPECT_LE(wait.saving_ms.value(), summary.step_ms - summary.gpu_busy_ms);
}

TEST_F(Verdicts, AWaitCostsLittleWhereTheHostCannotRunAhead) {
  const Judgement wait = judge_line("launch_bound", "sync-in-step", kLossRead);
  EXPECT_EQ(wait.verdict, Verdict::kConfirmed);
  EXPECT_LT(wait.saving_ms.value(), 0.15);
}

TEST_F(Verdicts, AWaitBeforeHostWorkIsCostly) {
  EXPECT_GT(judge_line("costly_wait", "sync-in-step", kLossRead).saving_ms.value(), 2.5);
}

TEST_F(Verdicts, TheSavingsOfTwoWaitsDoNotAddUp) {
  const Trace trace = recorded("two_waits");
  const Lint lint = lint_of({finding_at(trace, "sync-in-step", kLossRead),
                             finding_at(trace, "sync-in-step", "utils::clip_grad_norm_")});
  const Assessment assessment = assess(trace, lint);
  const double sum =
      assessment.judgements[0].saving_ms.value() + assessment.judgements[1].saving_ms.value();
  EXPECT_GT(assessment.confirmed_waits_saving_ms.value(), 3 * sum);
}

TEST_F(Verdicts, OnlyACallThatRanIsRefuted) {
  EXPECT_EQ(judge_line("timers", "sync-in-step", "site: host read").verdict, Verdict::kRefuted);
  EXPECT_EQ(judge_line("timers", "sync-in-step", "site: never").verdict, Verdict::kNotReached);
  EXPECT_EQ(judge_line("timers", "sync-in-step", "site: model").verdict, Verdict::kInconclusive);
  EXPECT_EQ(judge_line("timers", "sync-in-step", "site: hidden").verdict, Verdict::kConfirmed);
}

TEST_F(Verdicts, AWaitIsFoundOnAnyLineOfItsStatement) {
  const Trace trace = recorded("gpu_bound");
  const uint32_t line = finding_at(trace, "", kLossRead).line;
  Finding finding = finding_at(trace, "sync-in-step", "if (step % kLogInterval");
  EXPECT_EQ(judge(trace, finding).verdict, Verdict::kNotReached);
  finding.sites = {{"statement", finding.file, line, finding.line}};
  EXPECT_EQ(judge(trace, finding).verdict, Verdict::kConfirmed);
}

TEST_F(Verdicts, AWaitInFewStepsIsInconclusive) {
  Trace trace = recorded("gpu_bound");
  Process& process = trace.processes.front();
  std::erase_if(process.host, [&](const HostEvent& event) {
    return event.kind == HostKind::kSynchronize && event.begin < process.steps.back().begin;
  });
  const Judgement wait = judge(trace, finding_at(trace, "sync-in-step", kLossRead));
  EXPECT_EQ(wait.verdict, Verdict::kInconclusive);
  EXPECT_THAT(wait.evidence, HasSubstr("only 1 of 4 steps"));
}

TEST_F(Verdicts, WaitsWithoutAFindingAreListed) {
  const Trace trace = recorded("timers");
  const Lint lint = lint_of({finding_at(trace, "sync-in-step", "on_host = loss")});
  std::map<uint32_t, WaitKind> listed;
  for (const UnreportedWait& wait : assess(trace, lint).unreported_waits) {
    listed[wait.line] = wait.kind;
  }
  EXPECT_EQ(listed, (std::map<uint32_t, WaitKind>{
                        {finding_at(trace, "", "cuda::synchronize").line, WaitKind::kSynchronize},
                        {finding_at(trace, "", "site: hidden").line, WaitKind::kReadBack}}));
}

TEST_F(Verdicts, AScopeTimerEndsInItsOwnDestructor) {
  const Judgement outer = judge_timer("site: scope timer", "site: scope timer");
  EXPECT_EQ(outer.verdict, Verdict::kConfirmed);
  EXPECT_THAT(outer.evidence, HasSubstr("GPU work was pending at 4 of 4 readings: the timer said"));
  EXPECT_EQ(judge_timer("site: host-only", "site: host-only").verdict, Verdict::kRefuted);
}

TEST_F(Verdicts, ATimerMayBeBlamedForEarlierWork) {
  const Judgement copy = judge_timer("site: copy start", "site: copy stop");
  EXPECT_EQ(copy.verdict, Verdict::kConfirmed);
  EXPECT_THAT(copy.evidence, HasSubstr("earlier GPU work was pending"));
}

TEST_F(Verdicts, ASynchronizedTimerIsRefuted) {
  EXPECT_EQ(judge_timer("synchronized start", "synchronized stop").verdict, Verdict::kRefuted);
  EXPECT_EQ(judge_timer("site: never", "site: never").verdict, Verdict::kNotReached);
}

TEST_F(Verdicts, AutocastWillNotHelpALaunchBoundStep) {
  const Judgement small = judge_line("launch_bound", "missing-autocast", kForward);
  EXPECT_EQ(small.verdict, Verdict::kConfirmed);
  EXPECT_THAT(small.evidence, HasSubstr("autocast will not help"));
  const Judgement large = judge_line("gpu_bound", "missing-autocast", kForward);
  EXPECT_THAT(large.evidence, Not(HasSubstr("will not help")));
  EXPECT_FALSE(large.saving_ms);
}

TEST_F(Verdicts, TheFixedTwinRefutesAutocastAndLayout) {
  for (const char* rule : {"missing-autocast", "conv-not-channels-last"}) {
    EXPECT_EQ(judge_line("gpu_bound_fixed", rule, kForward).verdict, Verdict::kRefuted) << rule;
    EXPECT_EQ(judge_line("timers", rule, "site: host read").verdict, Verdict::kRefuted) << rule;
  }
  EXPECT_EQ(judge_line("costly_wait", "conv-not-channels-last", kForward).verdict,
            Verdict::kInconclusive);
}

TEST_F(Verdicts, ACastTakesItsUndoingAndBothGradientsWithIt) {
  const Judgement cast = judge_line("fp32_casts", "fp32-cast-in-autocast", ".to(torch::kFloat)");
  EXPECT_EQ(cast.verdict, Verdict::kConfirmed);
  EXPECT_THAT(cast.evidence, HasSubstr("3 cast kernels per step"));
  EXPECT_THAT(cast.evidence, HasSubstr("casts back"));
  EXPECT_NEAR(cast.saving_ms.value() / analyze(recorded("fp32_casts")).front().summary.step_ms,
              0.22, 0.05);
}

TEST_F(Verdicts, ACastThatDoesNothingIsRefuted) {
  EXPECT_EQ(judge_line("timers", "fp32-cast-in-autocast", "idle cast").verdict, Verdict::kRefuted);
}

TEST_F(Verdicts, ARuleWithoutAVerdictIsInconclusive) {
  const Judgement other = judge_line("timers", "discarded-tensor-result", "site: hidden");
  EXPECT_EQ(other.verdict, Verdict::kInconclusive);
  EXPECT_THAT(other.evidence, HasSubstr("no verdict for this rule"));
}

TEST_F(Verdicts, AnIncompleteTraceRefutesNothing) {
  const Trace whole = recorded("timers");
  const Finding finding = finding_at(whole, "sync-in-step", "site: host read");
  const std::map<std::string, void (*)(Process&)> damages = {
      {"records were dropped", [](Process& process) { process.lost_records = 1; }},
      {"no timed step with GPU work", [](Process& process) { process.gpu.clear(); }},
      {"build it with -g", [](Process& process) { process.has_debug_info = false; }}};
  for (const auto& [reason, damage] : damages) {
    Trace trace = whole;
    damage(trace.processes.front());
    const Judgement judgement = judge(trace, finding);
    EXPECT_EQ(judgement.verdict, Verdict::kInconclusive);
    EXPECT_THAT(judgement.evidence, HasSubstr(reason));
  }
}

TEST_F(Verdicts, OneRankIsEnoughToConfirm) {
  Trace trace = recorded("gpu_bound");
  const Finding finding = finding_at(trace, "sync-in-step", kLossRead);
  trace.processes.insert(trace.processes.begin(), recorded("timers").processes.front());
  trace.processes[0].rank = 0;
  trace.processes[1].rank = 1;
  const Judgement judgement = judge(trace, finding);
  EXPECT_EQ(judgement.verdict, Verdict::kConfirmed);
  EXPECT_THAT(judgement.evidence, HasSubstr("in 1 of 2 processes; rank 1:"));
}

TEST_F(Verdicts, RefutedFindingsDoNotFailTheRun) {
  const Trace trace = recorded("timers");
  const Lint refuted = lint_of({finding_at(trace, "sync-in-step", "site: host read")});
  EXPECT_FALSE(assess(trace, refuted).fails_at("advice"));
  const Lint unreached = lint_of({finding_at(trace, "sync-in-step", "site: never")});
  EXPECT_TRUE(assess(trace, unreached).fails_at("warning"));
  EXPECT_FALSE(assess(trace, unreached).fails_at("error"));
  EXPECT_FALSE(assess(trace, unreached).fails_at("never"));
}

}  // namespace
}  // namespace trainlint::probe::test
