#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <set>

#include "runtime_probe/analysis/kernels.h"
#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

constexpr auto kCasts = std::to_array<std::string_view>({"to_", "_to_copy", "type_as"});

using CallSet = std::set<const Call*>;

/// The kernels that go when the cast goes.
struct CastKernels {
  CallSet own;
  CallSet undoing;   ///< Autocast's cast back, in the next op.
  CallSet backward;  ///< The gradient's way through both.

  [[nodiscard]] CallSet all() const {
    CallSet calls = own;
    calls.insert(undoing.begin(), undoing.end());
    calls.insert(backward.begin(), backward.end());
    return calls;
  }
};

/// Cast kernels give each thread a power of two of elements, between 2 and 16.
bool may_cast_same_tensor(const Call& first, const Call& second) {
  const auto [fewer, more] = std::minmax(first.work.front()->size, second.work.front()->size);
  const auto near = [&](uint64_t factor) {
    constexpr uint64_t kBlock = 256;
    return fewer * factor + kBlock >= more && more + kBlock * factor >= fewer * factor;
  };
  return near(1) || near(2) || near(4);
}

const Call* closest(const Call& model, const std::vector<const Call*>& candidates) {
  const Call* best = nullptr;
  const auto distance = [&](const Call* call) {
    return std::abs(call->gpu_time() - model.gpu_time());
  };
  for (const Call* call : candidates) {
    if (may_cast_same_tensor(model, *call) &&
        (best == nullptr || distance(call) < distance(best))) {
      best = call;
    }
  }
  return best;
}

class CastFinder {
 public:
  CastFinder(const Case& at, const Steps& steps) : at_(at), calls_(steps.calls) {}

  CastKernels find() && {
    for (const Call& call : calls_) {
      if (call.in_backward && is_cast(call)) {
        in_backward_[call.step].push_back(&call);
      }
    }
    for (size_t index = 0; index < calls_.size(); ++index) {
      const Call& call = calls_[index];
      if (!is_own(call)) {
        continue;
      }
      found_.own.insert(&call);
      const Call* undoing = closest(call, casts_after(index));
      take_from_backward(undoing != nullptr ? *undoing : call);
      if (undoing != nullptr) {
        found_.undoing.insert(undoing);
        take_from_backward(call);
      }
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is_cast(const Call& call) const {
    return kernels::is_cast(at_.run().kernel_name(call));
  }

  [[nodiscard]] bool is_own(const Call& call) const {
    const Stack& stack = at_.run().stack(call.stack);
    return is_cast(call) && at_.statement().ends(stack) && calls_one_of(stack, kCasts);
  }

  /// The casts with which the next op begins: of its input, and of its weights.
  [[nodiscard]] std::vector<const Call*> casts_after(size_t index) const {
    std::vector<const Call*> casts;
    for (const Call& call : calls_.subspan(index + 1)) {
      if (!call.in_step || is_own(call) || found_.undoing.contains(&call)) {
        continue;
      }
      if (!is_cast(call) || call.in_backward) {
        break;
      }
      casts.push_back(&call);
    }
    return casts;
  }

  /// Steps are alike, so the backward pass of the same step stands for that of the next.
  void take_from_backward(const Call& model) {
    std::vector<const Call*>& candidates = in_backward_[model.step];
    if (const Call* match = closest(model, candidates)) {
      found_.backward.insert(match);
      std::erase(candidates, match);
    }
  }

  const Case& at_;
  std::span<const Call> calls_;
  std::map<size_t, std::vector<const Call*>> in_backward_;
  CastKernels found_;
};

double ms_per_step(const CallSet& calls, const Steps& steps) {
  Nanoseconds total = 0;
  for (const Call* call : calls) {
    total += call->gpu_time();
  }
  return steps.ms_per_step(total);
}

}  // namespace

Judgement judge_fp32_cast_in_autocast(const Case& at) {
  const Steps& detailed = at.run().detailed();
  const CastKernels casts = CastFinder(at, detailed).find();
  if (casts.own.empty()) {
    return at.called(kCasts)
               ? Judgement{Verdict::kRefuted,
                           "the cast ran and launched no cast kernel: its tensor already had that "
                           "type, or is on the CPU"}
               : at.unseen();
  }
  std::string evidence = fmt::format(
      "this line runs {} per step, for {}",
      format_count(detailed.per_step(static_cast<double>(casts.own.size())), "cast kernel"),
      format_ms(ms_per_step(casts.own, detailed)));
  if (casts.undoing.empty() && at.finding().level == "advice") {
    return {Verdict::kConfirmed, evidence + "; without it the next op would make the same cast", 0};
  }
  if (!casts.undoing.empty()) {
    evidence += fmt::format("; the next op casts back for {}",
                            format_ms(ms_per_step(casts.undoing, detailed)));
  }
  evidence += fmt::format("; their gradients' casts take {}",
                          format_ms(ms_per_step(casts.backward, detailed)));
  if (casts.undoing.empty()) {
    evidence += "; the saving leaves out later ops, which now run in fp32";
  }
  const CallSet timed = CastFinder(at, at.run().timed()).find().all();
  double saving = at.analysis().replay.saving_ms({.removed = timed});
  if (timed.empty() && at.summary().bound == Bound::kGpu) {
    saving = ms_per_step(casts.all(), detailed);  // The steps differ too much to be matched.
  }
  return {Verdict::kConfirmed, evidence, saving, saving};
}

}  // namespace trainlint::probe
