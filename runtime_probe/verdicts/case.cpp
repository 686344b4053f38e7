#include "runtime_probe/verdicts/case.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime_probe/text.h"

namespace trainlint::probe {

bool Place::holds(const Frame& frame) const {
  return line <= frame.line && frame.line <= end_line && frame.file == file &&
         !except.contains(frame.line);
}

bool Place::ends(const Stack& stack) const {
  return !stack.frames.empty() && holds(stack.frames.front());
}

bool Place::is_on(const Stack& stack) const {
  return std::ranges::any_of(stack.frames, [&](const Frame& frame) { return holds(frame); });
}

bool calls_one_of(const Stack& stack, std::span<const std::string_view> operations) {
  const std::string_view name = operation_name(stack);
  return std::ranges::any_of(operations,
                             [&](std::string_view start) { return name.starts_with(start); });
}

Case::Case(const Finding& finding, const Lint& lint, const SourceMap& sources,
           const Analysis& analysis)
    : finding_(finding), sources_(sources), analysis_(analysis), statement_(site("statement")) {
  if (statement_.line == 0) {
    statement_ = {sources.recorded_path(finding.file), finding.line, finding.line};
  }
  for (const Finding& other : lint.findings) {
    if (other.rule == finding.rule && other.file == finding.file && other.line != finding.line) {
      statement_.except.insert(other.line);
    }
  }
}

Case::Case(const Finding& finding, Place statement, const SourceMap& sources,
           const Analysis& analysis)
    : finding_(finding), sources_(sources), analysis_(analysis), statement_(std::move(statement)) {}

Place Case::site(std::string_view role) const {
  const Site* site = finding_.site(role);
  return site != nullptr ? place_of(*site) : Place{};
}

Place Case::place_of(const Site& site) const {
  return {sources_.recorded_path(site.file), site.line, site.end_line};
}

bool Case::was_seen(const Place& place) const {
  return std::ranges::any_of(run().process().stacks,
                             [&](const Stack& stack) { return place.is_on(stack); });
}

bool Case::called(std::span<const std::string_view> operations) const {
  return std::ranges::any_of(run().process().stacks, [&](const Stack& stack) {
    return statement_.ends(stack) && calls_one_of(stack, operations);
  });
}

bool Case::ran() const {
  return std::ranges::any_of(run().process().stacks, [&](const Stack& stack) {
    return !stack.callee.empty() && statement_.is_on(stack);
  });
}

std::vector<const Call*> Case::launches() const {
  std::vector<const Call*> launches;
  for (const Call& call : run().detailed().calls) {
    if (!call.work.empty() && !call.in_backward && statement_.is_on(run().stack(call.stack))) {
      launches.push_back(&call);
    }
  }
  return launches;
}

std::vector<const Call*> Case::caused() const {
  std::vector<bool> is_own;
  for (const Stack& stack : run().process().stacks) {
    is_own.push_back(statement_.is_on(stack));
  }
  const std::span<const Call> timed = run().timed().calls;
  const bool tells_origins =
      std::ranges::any_of(timed, [](const Call& call) { return call.origin != 0; });
  std::vector<const Call*> calls;
  bool has_own = false;
  for (const Call& call : timed) {
    has_own = has_own || is_own[call.stack];
    if (is_own[call.stack] || is_own[call.origin] || (call.in_backward && !tells_origins)) {
      calls.push_back(&call);
    }
  }
  return has_own ? calls : std::vector<const Call*>();
}

bool Case::is_of_this_run() const {
  return finding_.site("loop") != nullptr ? was_seen(site("loop")) : !statement_.file.empty();
}

/// A function's line is on no stack if the compiler folded the function into an identical one, or
/// made its last call a jump. Only the calls that lead to it can show that it did not run.
bool Case::may_have_run_unseen() const {
  const Site* loop = finding_.site("loop");
  if (loop != nullptr && !was_seen(place_of(*loop))) {
    return false;
  }
  if (finding_.site("call") != nullptr) {
    return std::ranges::any_of(finding_.sites, [&](const Site& site) {
      return site.role == "call" && was_seen(place_of(site));
    });
  }
  return loop != nullptr && !place_of(*loop).holds({statement_.file, finding_.line});
}

Judgement Case::unseen() const {
  if (was_seen(statement_)) {
    return {Verdict::kInconclusive, "the statement ran, but the call in question was not seen"};
  }
  if (may_have_run_unseen()) {
    return {Verdict::kInconclusive,
            "its caller ran and the line was not seen; it was skipped, or the compiler folded its "
            "function into another or made its call a jump"};
  }
  if (statement_.file.empty()) {
    return {Verdict::kNotReached,
            "no code of this file was seen in the recorded steps (if it ran, build it with -g)"};
  }
  const bool other_loop = finding_.site("loop") != nullptr && !was_seen(site("loop"));
  return {Verdict::kNotReached, other_loop ? "its loop did not run during the recorded steps"
                                           : "the line was not seen to run in the recorded steps"};
}

Judgement Case::without_launches() const {
  if (!launches().empty()) {
    return {Verdict::kInconclusive,
            "the steps differ too much to find the call's launches in them"};
  }
  return ran() ? Judgement{Verdict::kRefuted, "the call ran and queued no work on the GPU"}
               : unseen();
}

Judgement Case::confirmed_gpu_work(std::string evidence, const Range& saving,
                                   std::string_view outlook) const {
  constexpr double kLittle = 0.05;
  if (const Bound bound = summary().bound;
      bound != Bound::kGpu && summary().share(saving.middle()) < kLittle) {
    evidence += fmt::format("; the step is bound by {}, so {}", describe(bound), outlook);
  }
  return confirmed(std::move(evidence), saving);
}

std::string Case::describe_launches(Calls calls) const {
  double launches = 0;
  Nanoseconds work = 0;
  for (const Call* call : calls) {
    launches += call->work.empty() ? 0 : 1;
    work += call->gpu_time();
  }
  return fmt::format("{:.0f} launches per step, for {} of GPU work",
                     run().timed().per_step(launches), format_ms(run().timed().ms_per_step(work)));
}

std::string Case::time_and_share(double ms) const {
  return fmt::format("{} per step ({})", format_ms(ms), format_percent(summary().share(ms)));
}

}  // namespace trainlint::probe
