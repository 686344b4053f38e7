#include <fmt/format.h>

#include <map>

#include "runtime_probe/analysis/kernels.h"
#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

using kernels::Precision;

struct ProductTimes {
  std::map<Precision, Nanoseconds> by_precision;

  void add(const Run& run, const Call& call) {
    const std::string_view name = run.kernel_name(call);
    if (kernels::is_matmul_or_conv(name)) {
      by_precision[kernels::precision(name)] += call.gpu_time();
    }
  }
  Nanoseconds single() { return by_precision[Precision::kFp32] + by_precision[Precision::kTf32]; }
};

}  // namespace

Judgement judge_missing_autocast(const Case& at) {
  const std::vector<const Call*> launches = at.launches();
  if (launches.empty()) {
    return at.without_launches();
  }
  ProductTimes own;
  for (const Call* call : launches) {
    own.add(at.run(), *call);
  }
  const Steps& detailed = at.run().detailed();
  if (const Nanoseconds half = own.by_precision[Precision::kHalf]; half > 0) {
    return {Verdict::kRefuted,
            fmt::format("the call ran matmul or conv kernels in half precision, for {}",
                        at.time_and_share(detailed.ms_per_step(half)))};
  }
  if (own.single() == 0) {
    return {Verdict::kInconclusive, "the call ran no kernel known as an fp32 matmul or conv"};
  }
  // The fix covers the step's whole forward pass, but not what runs between uneven steps.
  std::vector<const Call*> covered = at.summary().uneven ? at.caused() : std::vector<const Call*>();
  ProductTimes all;
  for (const Call& call : at.run().timed().calls) {
    all.add(at.run(), call);
    if (!at.summary().uneven) {
      covered.push_back(&call);
    }
  }
  const Steps& timed = at.run().timed();
  const double ms = timed.ms_per_step(all.single());
  const std::string evidence = fmt::format(
      "matmul and conv kernels take {}, {} in fp32 and {} in TF32; this call's forward pass has {} "
      "of that",
      at.time_and_share(ms), format_ms(timed.ms_per_step(all.by_precision[Precision::kFp32])),
      format_ms(timed.ms_per_step(all.by_precision[Precision::kTf32])),
      format_ms(detailed.ms_per_step(own.single())));
  return at.confirmed_gpu_work(evidence, saving_by_autocast(at.analysis(), covered),
                               "autocast will not help");
}

}  // namespace trainlint::probe
