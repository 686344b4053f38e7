#include <gtest/gtest.h>

#include <algorithm>

#include "runtime_probe/analysis/kernels.h"
#include "runtime_probe/analysis/profile.h"
#include "tests/probe/recorded.h"

namespace trainlint::probe::test {
namespace {

double saving_without_waits(const Trace& trace) {
  const Analysis analysis(trace, trace.processes.front());
  Edit edit;
  edit.remove_waits(analysis.waits);
  return analysis.replay.saving_ms(edit);
}

TEST(Summary, NamesWhatBoundsTheStep) {
  const Trace large = recorded("gpu_bound");
  const Summary busy = analyze(large).front().summary;
  EXPECT_EQ(busy.bound, Bound::kGpu);
  EXPECT_GT(busy.share(busy.gpu_busy_ms), 0.85);
  EXPECT_EQ(busy.waits, 1);
  EXPECT_EQ(analyze(recorded("launch_bound")).front().summary.bound, Bound::kLaunches);
}

TEST(Summary, HostWorkThatOutlastsTheGpusIsInput) {
  Trace trace = recorded("costly_wait");
  Process& process = trace.processes.front();
  // The same run with 20 ms more for preparing each batch, which follows the wait.
  std::vector<Nanoseconds> pauses;
  for (const HostEvent& event : process.host) {
    if (event.kind == HostKind::kSynchronize) {
      pauses.push_back(event.end);
    }
  }
  const auto delay = [&](auto& rows) {
    for (auto& row : rows) {
      for (Nanoseconds* time : {&row.begin, &row.end}) {
        *time += 20'000'000 * (std::ranges::lower_bound(pauses, *time) - pauses.begin());
      }
    }
  };
  delay(process.steps);
  delay(process.host);
  delay(process.gpu);
  EXPECT_EQ(analyze(trace).front().summary.bound, Bound::kInput);
}

TEST(Replay, ReproducesTheRecordedStep) {
  for (const char* name : {"gpu_bound", "costly_wait", "two_waits"}) {
    const Trace trace = recorded(name);
    const Analysis analysis(trace, trace.processes.front());
    EXPECT_NEAR(analysis.replay.step_ms() / analysis.summary.step_ms, 1, 0.04) << name;
    EXPECT_EQ(analysis.replay.saving_ms({}), 0) << name;
  }
}

TEST(Replay, AGpuNearItsPowerLimitGainsLess) {
  Trace trace = recorded("costly_wait");
  Power& power = trace.processes.front().power;
  power = {};
  const double unknown = saving_without_waits(trace);
  power = {.watts = 300, .limit_watts = 700};
  EXPECT_EQ(saving_without_waits(trace), unknown);
  power = {.watts = 690, .limit_watts = 700};
  EXPECT_NEAR(saving_without_waits(trace) / unknown, 0.7, 0.15);
}

TEST(Run, EndsWithTheLastStepWhoseGpuRecordsArrived) {
  Trace trace = recorded("gpu_bound");
  Process& process = trace.processes.front();
  ASSERT_EQ(analyze(trace).front().run.timed().count, 4);
  process.gpu.resize(process.gpu.size() - 20);
  EXPECT_EQ(analyze(trace).front().run.timed().count, 3);
}

TEST(Profile, SplitsTheWholeStepAmongSourceLines) {
  const Trace trace = recorded("costly_wait");
  const Analysis analysis(trace, trace.processes.front());
  double total = 0;
  Cost idlest;
  for (const auto& [key, cost] : costs_by_line(analysis)) {
    EXPECT_NE(cost.label, "(no source line)");
    total += cost.total_ms();
    idlest = cost.idle_ms > idlest.idle_ms ? cost : idlest;
  }
  EXPECT_NEAR(total, analysis.summary.step_ms, 1e-6);
  EXPECT_TRUE(idlest.is_work_before);
  EXPECT_NE(idlest.label.find("prepare_batch"), std::string::npos) << idlest.label;
}

TEST(Profile, HasTheUsersRangesAndNotTheLibraries) {
  const Trace trace = recorded("timers");
  const Costs ranges = costs_by_range(analyze(trace).front());
  ASSERT_EQ(ranges.size(), 1);
  EXPECT_GT(ranges.at("forward <pass>").busy_ms, 0);
}

TEST(Kernels, TellTheirPrecision) {
  using kernels::Precision;
  for (const auto& [name, precision] : std::vector<std::pair<std::string, Precision>>{
           {"sm80_xmma_gemm_f32f32_f32f32_f32_tn_n", Precision::kFp32},
           {"ampere_sgemm_128x64_nn", Precision::kFp32},
           {"sm90_xmma_fprop_implicit_gemm_f32f32_tf32f32_f32_nhwckrsc_nhwc", Precision::kTf32},
           {"cutlass_80_tensorop_s1688gemm_128x128_16x5_nn_align4", Precision::kTf32},
           {"nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_NNT", Precision::kHalf},
           {"nvjet_hsh_128x256_64x4_2x1_v_bz_coopA_TNT", Precision::kHalf},
           {"turing_fp16_s1688gemm_fp16_128x128_ldg8_f2f_tn", Precision::kHalf},
           {"volta_dgemm_64x64_nn", Precision::kFp64}}) {
    EXPECT_TRUE(kernels::is_matmul_or_conv(name)) << name;
    EXPECT_EQ(kernels::precision(name), precision) << name;
  }
  EXPECT_FALSE(kernels::is_matmul_or_conv("cudnn::nchwToNhwcKernel<float, float>"));
}

}  // namespace
}  // namespace trainlint::probe::test
