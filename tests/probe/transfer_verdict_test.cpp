// The verdicts on explicit waits, copies, the allocator's cache and TF32.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "runtime_probe/report/wording.h"
#include "tests/probe/recorded.h"

namespace trainlint::probe::test {
namespace {

MATCHER_P2(is_judged, verdict, evidence, "") {
  *result_listener << name_of(arg.verdict) << ": " << arg.evidence;
  return arg.verdict == verdict && arg.evidence.find(evidence) != std::string::npos;
}

class TransferVerdicts : public testing::Test {
 protected:
  /// With a site of `role` on the line that holds `other`, if given.
  static Judgement judge_line(std::string_view name, const std::string& rule, std::string_view text,
                              const std::string& role = "", std::string_view other = "") {
    const Trace trace = recorded(name);
    Finding finding = finding_at(trace, rule, text);
    if (!role.empty()) {
      const uint32_t line = finding_at(trace, "", other).line;
      finding.sites = {{role, finding.file, line, line}};
    }
    return judge(trace, finding);
  }

  static Judgement judge_factory(std::string_view factory, std::string_view move) {
    return judge_line("transfers", "cpu-tensor-then-move", factory, "upload", move);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(TransferVerdicts, ConfirmTheLintersFindingsAndExplainEveryWait) {
  const Trace trace = recorded("round_trips");
  const Lint lint = recorded_findings();
  const Assessment assessment = assess(trace, lint);
  std::map<std::string, bool> states_saving;
  for (size_t index = 0; index < lint.findings.size(); ++index) {
    const Finding& finding = lint.findings[index];
    const Judgement& judgement = assessment.judgements[index];
    const bool ran = finding.file.ends_with("/round_trips.cpp");
    EXPECT_THAT(judgement, is_judged(ran ? Verdict::kConfirmed : Verdict::kNotReached, ""))
        << finding.file << " " << finding.rule;
    if (ran) {
      states_saving[finding.rule] = judgement.saving_ms.has_value();
    }
  }
  EXPECT_EQ(states_saving, (std::map<std::string, bool>{{"blocking-transfer", true},
                                                        {"cpu-tensor-then-move", false},
                                                        {"elementwise-host-access", false},
                                                        {"empty-cache-in-step", true},
                                                        {"missing-autocast", false},
                                                        {"redundant-sync", true},
                                                        {"tf32-disabled", false}}));
  EXPECT_THAT(assessment.unreported_waits, testing::IsEmpty());
}

TEST_F(TransferVerdicts, ASynchronizeThatMayBeNeededIsNotConfirmed) {
  EXPECT_THAT(judge_line("transfers", "redundant-sync", "site: for a read-back"),
              is_judged(Verdict::kInconclusive, "copy to the host"));
  EXPECT_THAT(judge_line("transfers", "redundant-sync", "site: for a clock"),
              is_judged(Verdict::kInconclusive, "clock reading"));
  EXPECT_THAT(judge_line("timers", "redundant-sync", "site: never"),
              is_judged(Verdict::kNotReached, ""));
  EXPECT_THAT(judge_line("timers", "redundant-sync", "site: copy stop"),
              is_judged(Verdict::kInconclusive, "was not seen"));
}

TEST_F(TransferVerdicts, ElementsAreCountedPerStep) {
  const std::string rule = "elementwise-host-access";
  EXPECT_THAT(judge_line("round_trips", rule, "counts[label]"),
              is_judged(Verdict::kConfirmed, "16 reads per step"));
  EXPECT_THAT(judge_line("transfers", rule, "site: element write"),
              is_judged(Verdict::kConfirmed, "4 writes per step"));
  EXPECT_THAT(judge_line("transfers", rule, "site: one element"),
              is_judged(Verdict::kInconclusive, "at most once"));
  EXPECT_THAT(judge_line("transfers", rule, "site: host element"),
              is_judged(Verdict::kRefuted, "on the CPU"));
}

TEST_F(TransferVerdicts, AnUploadThatNeverHoldsTheHostIsRefuted) {
  const std::string rule = "blocking-transfer";
  EXPECT_THAT(judge_line("round_trips_fixed", rule, "features = prepare_batch"),
              is_judged(Verdict::kRefuted, "524 kB per step from pinned memory"));
  EXPECT_THAT(judge_line("transfers", rule, "site: small pageable"),
              is_judged(Verdict::kRefuted, "16 bytes per step from pageable memory"));
  EXPECT_THAT(judge_line("transfers", rule, "site: resident"),
              is_judged(Verdict::kRefuted, "already on its device"));
  EXPECT_THAT(judge_line("timers", rule, "site: never"), is_judged(Verdict::kNotReached, ""));
}

TEST_F(TransferVerdicts, ALargePageableUploadBlocksAndStatesNoSaving) {
  const Judgement upload = judge_line("transfers", "blocking-transfer", "site: large pageable");
  EXPECT_THAT(upload, is_judged(Verdict::kConfirmed, "16.8 MB per step from pageable memory"));
  EXPECT_FALSE(upload.saving_ms);
  EXPECT_GT(upload.weight_ms, 0);
}

TEST_F(TransferVerdicts, AnUploadWithoutASavingIsInNoJointSaving) {
  const Trace trace = recorded("transfers");
  const Finding upload = finding_at(trace, "blocking-transfer", "site: large pageable");
  const Finding read = finding_at(trace, "sync-in-step", "site: one element");
  const Assessment assessment = assess(trace, lint_of({upload, read}));
  ASSERT_EQ(assessment.judgements[1].verdict, Verdict::kConfirmed);
  EXPECT_FALSE(assessment.confirmed_waits_saving_ms);
  EXPECT_FALSE(assessment.all_waits_saving_ms);
}

TEST_F(TransferVerdicts, AnUnreportedUploadStatesOnlyABound) {
  const Trace trace = recorded("transfers");
  const Lint none = lint_of({});
  const Assessment assessment = assess(trace, none);
  EXPECT_THAT(joint_savings(assessment), testing::ElementsAre(testing::HasSubstr("at most")));
  for (const UnreportedWait& wait : assessment.unreported_waits) {
    const bool is_bound = description(wait).find("at most") != std::string::npos;
    EXPECT_EQ(is_bound, wait.kind == WaitKind::kUpload) << wait.source;
  }
}

TEST_F(TransferVerdicts, AFactoryIsJudgedByItsMove) {
  EXPECT_THAT(judge_factory("site: host factory", "site: later move"),
              is_judged(Verdict::kConfirmed, "uploads 1 kB per step"));
  EXPECT_THAT(judge_factory("site: device factory", "site: device factory"),
              is_judged(Verdict::kRefuted, "uploaded nothing"));
  EXPECT_THAT(judge_line("transfers", "cpu-tensor-then-move", "site: host factory"),
              is_judged(Verdict::kInconclusive, "the move of its tensor was not seen"));
}

TEST_F(TransferVerdicts, AHelpersOtherUploadsAreNotTheFactorys) {
  EXPECT_THAT(judge_factory("site: factory in call", "site: shared move"),
              is_judged(Verdict::kRefuted, "uploaded nothing"));
  EXPECT_THAT(judge_factory("site: factory before helper", "site: shared move"),
              is_judged(Verdict::kInconclusive, "several callers"));
}

TEST_F(TransferVerdicts, EmptyingTheCacheShowsOnlyInWhatItReleases) {
  const std::string rule = "empty-cache-in-step";
  for (const char* allocator : {"transfers", "expandable"}) {
    const Judgement full = judge_line(allocator, rule, "site: full cache");
    EXPECT_THAT(full, is_judged(Verdict::kConfirmed, "releases")) << allocator;
    EXPECT_GT(full.saving_ms.value(), 0.1) << allocator;
    EXPECT_THAT(judge_line(allocator, rule, "site: empty cache", "loop", "site: model"),
                is_judged(Verdict::kInconclusive, "leaves no trace"));
  }
}

TEST_F(TransferVerdicts, AllocationsAreNotAllSavedWhereOtherCodeReleasesMemory) {
  Trace trace = recorded("transfers");
  Process& process = trace.processes.front();
  const auto release = std::ranges::find_if(process.host, [&](const HostEvent& event) {
    return event.begin > process.steps.back().begin &&
           process.names[event.name].starts_with("cuMemFree");
  });
  ASSERT_NE(release, process.host.end());
  release->stack = 0;
  const Judgement shared = judge(trace, finding_at(trace, "empty-cache-in-step", "site: full"));
  EXPECT_THAT(shared, is_judged(Verdict::kConfirmed, "other code"));
  EXPECT_FALSE(shared.saving_ms);
}

TEST_F(TransferVerdicts, Tf32IsReadFromTheMatmulsAlone) {
  const std::string rule = "tf32-disabled";
  EXPECT_THAT(judge_line("round_trips_fixed", rule, "logits = model"),
              is_judged(Verdict::kRefuted, "in TF32"));
  EXPECT_THAT(judge_line("costly_wait", rule, "loss = torch::cross_entropy_loss"),
              is_judged(Verdict::kRefuted, "half precision"));
  EXPECT_THAT(judge_line("transfers", rule, "site: model"),
              is_judged(Verdict::kConfirmed, "fp32 matmul"));
  EXPECT_THAT(judge_line("launch_bound", rule, "loss = torch::cross_entropy_loss"),
              is_judged(Verdict::kConfirmed, "expect little gain"));
}

TEST_F(TransferVerdicts, NothingIsRefutedWhereLibTorchCallsWereNotWatched) {
  Trace trace = recorded("transfers");
  for (Stack& stack : trace.processes.front().stacks) {
    stack.callee.clear();
  }
  EXPECT_THAT(judge(trace, finding_at(trace, "tf32-disabled", "site: model")),
              is_judged(Verdict::kInconclusive, "could not be watched"));
}

}  // namespace
}  // namespace trainlint::probe::test
