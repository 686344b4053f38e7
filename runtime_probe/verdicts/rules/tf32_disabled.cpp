#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "runtime_probe/analysis/kernels.h"
#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

using kernels::Precision;

// cuDNN runs some of these layers as plain matmuls, under a TF32 setting of its own.
constexpr auto kCudnnLayers =
    std::to_array<std::string_view>({"Conv", "conv", "LSTM", "lstm", "GRU", "gru", "RNN", "rnn"});

bool is_matmul(const Run& run, const Call& call) {
  const std::string& callee = run.stack(call.line()).callee;
  return kernels::is_matmul(run.kernel_name(call)) &&
         std::ranges::none_of(kCudnnLayers, [&](std::string_view layer) {
           return callee.find(layer) != std::string::npos;
         });
}

}  // namespace

Judgement judge_tf32_disabled(const Case& at) {
  const Run& run = at.run();
  const std::vector<const Call*> launches = at.launches();
  if (launches.empty()) {
    return at.without_launches();
  }
  std::map<Precision, Nanoseconds> own;
  for (const Call* call : launches) {
    if (is_matmul(run, *call)) {
      own[kernels::precision(run.kernel_name(*call))] += call->gpu_time();
    }
  }
  const auto own_ms = [&](Precision precision) {
    return run.detailed().ms_per_step(own[precision]);
  };
  // One TF32 kernel shows the setting: cuBLAS still picks fp32 for some small shapes.
  if (own[Precision::kTf32] > 0) {
    return {Verdict::kRefuted, fmt::format("the call ran matmuls in TF32, for {}",
                                           at.time_and_share(own_ms(Precision::kTf32)))};
  }
  if (own[Precision::kFp32] == 0) {
    return own[Precision::kHalf] > 0 && own[Precision::kUnknown] == 0
               ? Judgement{Verdict::kRefuted, "the call ran its matmuls in half precision"}
               : Judgement{Verdict::kInconclusive,
                           "the call ran no kernel known as an fp32 matmul"};
  }
  Nanoseconds all = 0;
  std::vector<const Call*> matmuls;
  for (const Call& call : run.timed().calls) {
    if (is_matmul(run, call) && kernels::precision(run.kernel_name(call)) == Precision::kFp32) {
      all += call.gpu_time();
      matmuls.push_back(&call);
    }
  }
  const double ms = run.timed().ms_per_step(all);
  const std::string evidence =
      fmt::format("fp32 matmul kernels take {}; this call's forward pass has {} of that",
                  at.time_and_share(ms), format_ms(own_ms(Precision::kFp32)));
  return at.confirmed_gpu_work(evidence, saving_by_tf32(at.analysis(), matmuls),
                               "expect little gain");
}

}  // namespace trainlint::probe
