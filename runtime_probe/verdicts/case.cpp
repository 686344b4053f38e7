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

Place Case::site(std::string_view role) const {
  const Site* site = finding_.site(role);
  return site != nullptr ? Place{sources_.recorded_path(site->file), site->line, site->end_line}
                         : Place{};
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

Judgement Case::unseen() const {
  const auto seen = [&](const Place& place) {
    return std::ranges::any_of(run().process().stacks,
                               [&](const Stack& stack) { return place.is_on(stack); });
  };
  if (seen(statement_)) {
    return {Verdict::kInconclusive, "the statement ran, but the call in question was not seen"};
  }
  if (statement_.file.empty()) {
    return {Verdict::kNotReached,
            "no code of this file was seen in the recorded steps (if it ran, build it with -g)"};
  }
  const bool other_loop = finding_.site("loop") != nullptr && !seen(site("loop"));
  return {Verdict::kNotReached, other_loop ? "its loop did not run during the recorded steps"
                                           : "the line was not seen to run in the recorded steps"};
}

Judgement Case::without_launches() const {
  return ran() ? Judgement{Verdict::kRefuted, "the call ran and queued no work on the GPU"}
               : unseen();
}

Judgement Case::confirmed_gpu_work(std::string evidence, double ms,
                                   std::string_view outlook) const {
  const Bound bound = summary().bound;
  if (bound != Bound::kGpu) {
    evidence += fmt::format("; the step is bound by {}, so {}", describe(bound), outlook);
  }
  return {Verdict::kConfirmed, evidence, std::nullopt, bound == Bound::kGpu ? ms : 0};
}

std::string Case::time_and_share(double ms) const {
  return fmt::format("{} per step ({})", format_ms(ms), format_percent(summary().share(ms)));
}

}  // namespace trainlint::probe
