#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/rules/rules.h"
#include "runtime_probe/verdicts/uploads.h"
#include "runtime_probe/verdicts/waiting.h"

namespace trainlint::probe {
namespace {

using Paths = std::set<std::vector<Frame>>;

Place move_site(const Case& at) {
  return at.finding().site("upload") != nullptr ? at.site("upload") : at.statement();
}

/// The ways in which the move was reached. A helper may move other tensors too, so those through
/// the factory's own statement are preferred.
Paths paths_to_move(const Case& at) {
  const Place move = move_site(at);
  Paths all;
  Paths own;
  for (const Stack& stack : at.run().process().stacks) {
    if (moves_at(move, stack)) {
      (at.statement().is_on(stack) ? own : all).insert(stack.frames);
    }
  }
  return own.empty() ? all : own;
}

std::vector<const Call*> own_uploads(const Case& at, std::span<const Call> calls) {
  const Paths paths = paths_to_move(at);
  std::vector<const Call*> uploads = uploads_at(at.run(), move_site(at), calls);
  std::erase_if(uploads, [&](const Call* call) {
    return !paths.contains(at.run().stack(call->stack).frames);
  });
  return uploads;
}

/// Since the same thread's last CUDA call: the factory's time, and any other work on the host.
Nanoseconds host_time_before(const Steps& steps, std::span<const Call* const> uploads) {
  const std::set<const Call*> own(uploads.begin(), uploads.end());
  std::map<uint32_t, Nanoseconds> last_end;
  Nanoseconds total = 0;
  for (const Call& call : steps.calls) {
    const auto last = last_end.try_emplace(call.event->thread, call.event->begin).first;
    total += own.contains(&call) ? call.event->begin - last->second : 0;
    last->second = call.event->end;
  }
  return total;
}

}  // namespace

std::vector<Wait> cpu_tensor_then_move_waits(const Case& at) {
  return waits_of(at, own_uploads(at, at.run().timed().calls));
}

Judgement judge_cpu_tensor_then_move(const Case& at) {
  if (!at.ran()) {
    return at.unseen();
  }
  const Paths paths = paths_to_move(at);
  if (paths.empty()) {
    return {Verdict::kInconclusive, "the factory ran, but the move of its tensor was not seen"};
  }
  Paths uploading;
  for (const Call* call : own_uploads(at, at.run().calls())) {
    uploading.insert(at.run().stack(call->stack).frames);
  }
  if (uploading.empty()) {
    return {Verdict::kRefuted,
            "the move ran and uploaded nothing: the tensor was made on its device"};
  }
  if (uploading != paths) {
    return {Verdict::kInconclusive,
            "the line that moves it has several callers, and only some of them upload"};
  }
  const Steps& steps = at.run().timed();
  const std::vector<const Call*> uploads = own_uploads(at, steps.calls);
  if (!steps.is_frequent(uploads.size())) {
    return {Verdict::kInconclusive,
            fmt::format("only {} in {} steps",
                        format_count(static_cast<double>(uploads.size()), "upload"), steps.count)};
  }
  const double host_ms = steps.ms_per_step(host_time_before(steps, uploads));
  std::string evidence = fmt::format("the move {}; the host's work just before it takes {}",
                                     describe_uploads(steps, uploads), at.time_and_share(host_ms));
  if (const std::vector<Wait> waits = waits_of(at, uploads); !waits.empty()) {
    evidence += fmt::format("; {}", describe_waits(at, waits));
  }
  return confirmed(evidence, saving_by_making_on_gpu(at.analysis(), uploads));
}

}  // namespace trainlint::probe
