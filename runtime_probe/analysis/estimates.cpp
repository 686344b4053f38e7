#include "runtime_probe/analysis/estimates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <sstream>
#include <string>

#include "runtime_probe/analysis/kernels.h"

namespace trainlint::probe {
namespace {

using kernels::Precision;

// No kernel takes less, whatever its type.
constexpr Nanoseconds kShortestKernel = 2'500;
// A range reaches at least this factor to each side of its middle. The host's speed drifts between
// steps, and the probe's own cost is known only on average.
constexpr double kLeastSpread = 1.4;

/// Whether TF32 and half precision multiply several times as fast as fp32. On other GPUs with
/// tensor cores, TF32's peak is one to two times fp32's.
bool has_fast_tensor_cores(const Process& process) {
  constexpr std::array kModels = {"A100", "A800",  "A30",  "H100", "H200",  "H800",
                                  "H20",  "GH200", "B100", "B200", "GB200", "B300"};
  const auto gpu = process.versions.find("GPU");
  std::string name = gpu != process.versions.end() ? gpu->second : "";
  std::ranges::replace_if(name, [](char letter) { return letter == '-' || letter == ','; }, ' ');
  std::istringstream words(name);
  for (std::string word; words >> word;) {
    if (std::ranges::find(kModels, word) != kModels.end()) {
      return true;
    }
  }
  return false;
}

/// One end of a range, as an edit of the timed steps.
class Trial {
 public:
  Trial(const Analysis& analysis, bool is_hopeful) : analysis_(analysis), is_hopeful_(is_hopeful) {}

  [[nodiscard]] double between(double wary, double hopeful) const {
    return is_hopeful_ ? hopeful : wary;
  }

  [[nodiscard]] std::string_view name(const GpuEvent& work) const {
    return analysis_.run.name(work.name);
  }

  void scale(const GpuEvent& work, double factor) {
    const Nanoseconds time = work.end - work.begin;
    const Nanoseconds fixed = factor > 0 ? std::min(time, kShortestKernel) : 0;
    edit.durations[&work] = fixed + std::llround(factor * static_cast<double>(time - fixed));
  }

  /// Gives the host the work of `count` more ops at this call.
  void add_ops(const Call& call, double count) {
    const double op_ms = analysis_.summary.launching_ms / std::max(1.0, analysis_.summary.launches);
    edit.retimed[&call].added += std::llround(count * op_ms * 1e6);
  }

  /// The share of an fp32 matmul's time that is left in TF32.
  [[nodiscard]] double tf32_share() const {
    return has_fast_tensor_cores(analysis_.run.process()) ? between(0.4, 0.14) : between(1, 0.45);
  }

  Edit edit;

 private:
  const Analysis& analysis_;
  bool is_hopeful_;
};

template <typename Change>
Range estimate(const Analysis& analysis, Change change) {
  const auto gain = [&](bool is_hopeful) {
    Trial trial(analysis, is_hopeful);
    change(trial);
    return analysis.replay.gain_ms(trial.edit);
  };
  const auto [low, high] = std::minmax({gain(false), gain(true)});
  if (low <= 0) {
    return {low, high};
  }
  const double middle = std::sqrt(low * high);
  const double top = std::min(middle * kLeastSpread, 0.95 * analysis.replay.step_ms());
  return {std::min(low, top / (kLeastSpread * kLeastSpread)), std::max(high, top)};
}

/// The share of a kernel's time that is left under autocast.
double share_in_half(const Trial& trial, std::string_view name) {
  if (kernels::is_matmul_or_conv(name)) {
    const double of_tf32 =
        kernels::is_conv(name) ? trial.between(0.6, 0.45) : trial.between(0.69, 0.61);
    switch (kernels::precision(name)) {
      case Precision::kFp32:
        return kernels::is_conv(name) ? of_tf32 : trial.tf32_share() * of_tf32;
      case Precision::kTf32:
        return of_tf32;
      default:
        return 1;
    }
  }
  // Batch norm on NCHW tensors trains more slowly in bf16 than in fp32.
  if (kernels::is_nchw_only(name)) {
    return kernels::is_inference_norm(name) ? trial.between(1, 0.8) : trial.between(1.46, 1.3);
  }
  // These are bound by the number of elements, and not by their bytes.
  if (kernels::converts_layout(name)) {
    return trial.between(1, 0.9);
  }
  // It stays in fp32, and its result is cast for the next matmul.
  if (kernels::is_softmax(name)) {
    return trial.between(2.2, 1.8);
  }
  return kernels::stays_fp32_under_autocast(name) ? 1 : trial.between(0.69, 0.55);
}

/// Calls `visit(call, is_first)`, where the first is that of each unbroken run of the calls.
template <typename Visit>
void for_each_in_runs(Calls calls, Visit visit) {
  const Call* previous = nullptr;
  for (const Call* call : calls) {
    // Others come in between, such as the kernels that sum gradients.
    constexpr std::ptrdiff_t kMostBetween = 3;
    visit(*call, previous == nullptr || call - previous > kMostBetween ||
                     call->in_backward != previous->in_backward);
    previous = call;
  }
}

void remove_waits_of(const Analysis& analysis, Calls calls, Edit& edit) {
  const std::set<const Call*> own(calls.begin(), calls.end());
  for (const Wait& wait : analysis.waits) {
    if (own.contains(wait.first)) {
      edit.remove_waits({&wait, 1});
    }
  }
}

}  // namespace

Range saving_by_tf32(const Analysis& analysis, Calls matmuls) {
  return estimate(analysis, [&](Trial& trial) {
    for (const Call* call : matmuls) {
      for (const GpuEvent* work : call->work) {
        const std::string_view name = trial.name(*work);
        if (kernels::is_matmul(name) && kernels::precision(name) == Precision::kFp32) {
          trial.scale(*work, trial.tf32_share());
        }
      }
    }
  });
}

Range saving_by_autocast(const Analysis& analysis, Calls model) {
  return estimate(analysis, [&](Trial& trial) {
    for (const Call* call : model) {
      if (call->part != Part::kForward && call->part != Part::kBackward) {
        continue;
      }
      for (const GpuEvent* work : call->work) {
        if (work->kind == GpuKind::kKernel) {
          trial.scale(*work, share_in_half(trial, trial.name(*work)));
        }
      }
      // Its operands are cast, and so are their gradients.
      if (call->work.size() == 1 && kernels::is_matmul_or_conv(analysis.run.kernel_name(*call))) {
        trial.add_ops(*call, trial.between(2.2, 1.4));
      }
    }
  });
}

Range saving_by_channels_last(const Analysis& analysis, Calls model) {
  return estimate(analysis, [&](Trial& trial) {
    for (const Call* call : model) {
      for (const GpuEvent* work : call->work) {
        const std::string_view name = trial.name(*work);
        if (kernels::converts_layout(name)) {
          trial.scale(*work, trial.between(0.25, 0));
        } else if (kernels::is_inference_norm(name)) {
          trial.scale(*work, trial.between(1, 0.7));
        } else if (kernels::is_nchw_only(name)) {
          trial.scale(*work, trial.between(0.55, 0.3));
        }
      }
    }
  });
}

Range saving_by_graph(const Analysis& analysis, Calls model) {
  return estimate(analysis, [&](Trial& trial) {
    for_each_in_runs(model, [&](const Call& call, bool is_first) {
      trial.edit.retimed[&call].dispatch = trial.between(0.15, 0);
      for (const GpuEvent* work : call.work) {
        // A graph's kernels follow each other more closely.
        trial.edit.spacings[work] = std::llround(trial.between(800, 400));
      }
      // Copying the inputs, and launching the graph.
      if (is_first) {
        trial.add_ops(call, trial.between(2, 0));
      }
    });
    remove_waits_of(analysis, model, trial.edit);
  });
}

Range saving_by_fusing(const Analysis& analysis, Calls launches) {
  return estimate(analysis, [&](Trial& trial) {
    for_each_in_runs(launches, [&](const Call& call, bool is_first) {
      trial.edit.retimed[&call].dispatch = 0;
      for (const GpuEvent* work : call.work) {
        trial.edit.durations[work] =
            std::llround(trial.between(0.5, 0.25) * static_cast<double>(work->end - work->begin));
        trial.edit.spacings[work] = 0;
      }
      // What replaces them is a few launches over lists of tensors, which the host has to make.
      if (is_first) {
        trial.add_ops(call, trial.between(6, 2));
      }
    });
  });
}

Range saving_by_fused_attention(const Analysis& analysis, Calls attention) {
  const bool in_half = std::ranges::any_of(attention, [&](const Call* call) {
    const std::string_view name = analysis.run.kernel_name(*call);
    return kernels::is_matmul(name) && kernels::precision(name) == Precision::kHalf;
  });
  // The fused kernel skips what a causal mask hides.
  const bool is_masked = std::ranges::any_of(attention, [&](const Call* call) {
    return analysis.run.kernel_name(*call).find("masked_fill") != std::string_view::npos;
  });
  return estimate(analysis, [&](Trial& trial) {
    const double in_fp32 = is_masked ? trial.between(0.48, 0.3) : trial.between(0.74, 0.58);
    for (const Call* call : attention) {
      // A mask still has to be made, and converted for the fused kernel.
      trial.edit.retimed[call].dispatch =
          is_masked ? trial.between(0.75, 0.5) : trial.between(0.5, 0.25);
      for (const GpuEvent* work : call->work) {
        trial.scale(*work, in_half ? trial.between(0.4, 0.15) : in_fp32);
      }
    }
  });
}

Range saving_by_workers(const Analysis& analysis, Calls uploads) {
  return estimate(analysis, [&](Trial& trial) {
    for (const Call* call : uploads) {
      trial.edit.retimed[call].own_work = trial.between(0.35, 0);
    }
  });
}

Range saving_by_making_on_gpu(const Analysis& analysis, Calls uploads) {
  return estimate(analysis, [&](Trial& trial) {
    for (const Call* call : uploads) {
      // The host may have done other work there too.
      trial.edit.retimed[call].own_work = trial.between(0.3, 0);
      trial.scale(*call->work.front(), 0.05);
    }
    remove_waits_of(analysis, uploads, trial.edit);
  });
}

Range saving_by_pinning(const Analysis& analysis, Calls uploads) {
  return estimate(analysis, [&](Trial& trial) {
    for (const Call* call : uploads) {
      // The driver's staging copy is most of a pageable upload. Pinning makes it on the host.
      if (const GpuEvent& copy = *call->work.front(); copy.pageable) {
        trial.scale(copy, trial.between(0.45, 0.15));
        trial.edit.retimed[call].added =
            std::llround(trial.between(0.8, 0.4) * static_cast<double>(call->gpu_time()));
      }
    }
    remove_waits_of(analysis, uploads, trial.edit);
  });
}

Range saving_by_one_copy(const Analysis& analysis, Calls accesses) {
  Edit edit;
  const Call* previous = nullptr;
  for (const Call* call : accesses) {
    if (previous != nullptr && previous->step == call->step) {
      edit.removed.insert(call);
    }
    previous = call;
  }
  for (const Wait& wait : analysis.waits) {
    if (edit.removed.contains(wait.first)) {
      edit.removed.insert(wait.last);
    }
  }
  return estimate(analysis, [&](Trial& trial) { trial.edit = edit; });
}

Range saving_by_cpu(const Analysis& analysis) {
  const double ms = analysis.replay.step_ms() - analysis.replay.other_host_ms();
  return {0.5 * ms, 0.92 * ms};
}

}  // namespace trainlint::probe
