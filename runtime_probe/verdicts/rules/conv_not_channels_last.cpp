#include <fmt/format.h>

#include <utility>

#include "runtime_probe/analysis/kernels.h"
#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

struct ConvLayouts {
  Nanoseconds nchw = 0;
  Nanoseconds channels_last = 0;
};

/// cuDNN converts tensors to suit its kernel, so their own layout shows in the conversion, if any,
/// that the same call ran first.
ConvLayouts conv_layouts(const Case& at) {
  ConvLayouts layouts;
  Nanoseconds* layout = nullptr;
  uint32_t stack = 0;
  for (const Call* call : at.launches()) {
    const std::string_view name = at.run().kernel_name(*call);
    if (std::exchange(stack, call->stack) != call->stack) {
      layout = nullptr;
    }
    if (layout == nullptr && (kernels::converts_layout(name) || kernels::is_conv(name))) {
      const bool channels_last = kernels::converts_layout(name)
                                     ? kernels::converts_from_channels_last(name)
                                     : kernels::reads_channels_last(name);
      layout = channels_last ? &layouts.channels_last : &layouts.nchw;
    }
    if (layout != nullptr && kernels::is_conv(name)) {
      *layout += call->gpu_time();
    }
  }
  return layouts;
}

}  // namespace

Judgement judge_conv_not_channels_last(const Case& at) {
  if (at.launches().empty()) {
    return at.without_launches();
  }
  const ConvLayouts layouts = conv_layouts(at);
  if (layouts.nchw == 0 && layouts.channels_last > 0) {
    return {Verdict::kRefuted,
            "the call's convolutions ran on channels-last tensors, with no layout conversion"};
  }
  if (layouts.nchw <= layouts.channels_last) {
    return {Verdict::kInconclusive,
            layouts.nchw == 0 ? "the call ran no kernel known as a convolution"
                              : "only some of the call's convolutions ran on NCHW tensors"};
  }
  const Steps& steps = at.run().timed();
  Nanoseconds converting = 0;
  Nanoseconds nchw = 0;
  double conversions = 0;
  const std::vector<const Call*> model = at.caused();
  for (const Call* call : model) {
    const std::string_view name = at.run().kernel_name(*call);
    if (kernels::converts_layout(name)) {
      converting += call->gpu_time();
      ++conversions;
    } else if (kernels::is_nchw_only(name) ||
               (kernels::is_conv(name) && !kernels::reads_channels_last(name))) {
      nchw += call->gpu_time();
    }
  }
  const std::string evidence = fmt::format(
      "the call's convolutions ran on NCHW tensors; with the backward pass, {} take {}, and NCHW "
      "conv, norm and pooling kernels {}",
      format_count(steps.per_step(conversions), "layout conversion"),
      at.time_and_share(steps.ms_per_step(converting)), at.time_and_share(steps.ms_per_step(nchw)));
  return at.confirmed_gpu_work(evidence, saving_by_channels_last(at.analysis(), model),
                               "expect little gain");
}

}  // namespace trainlint::probe
