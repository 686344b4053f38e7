#include "runtime_probe/report/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

/// The replay cannot know what pinning the upload's memory will cost.
bool is_upper_bound(const UnreportedWait& wait) { return wait.kind == WaitKind::kUpload; }

bool pays(const UnreportedWait& wait, const Assessment& assessment) {
  return assessment.pays({wait.saving_ms, wait.saving_ms}) ||
         std::ranges::count(assessment.joint_waits.places, Frame{wait.file, wait.line}) > 0;
}

std::string location(const Frame& place) {
  return place.file.empty() ? "(no source line)" : fmt::format("{}:{}", place.file, place.line);
}

bool is_replayed_whole(const Run& run) {
  const auto is_replay = [&](const Call& call) { return call.work.size() > 1; };
  return run.process().boundary == "backward" &&
         std::ranges::any_of(run.timed().calls, is_replay) &&
         std::ranges::none_of(run.timed().calls, &Call::in_backward);
}

}  // namespace

std::string headline(const Summary& summary) {
  if (summary.step_ms == 0) {
    return "no timed step with GPU work";
  }
  return fmt::format("{} per step{}, GPU busy {}, bound by {}", format_ms(summary.step_ms),
                     summary.uneven ? " on average" : "",
                     format_percent(summary.share(summary.gpu_busy_ms)), describe(summary.bound));
}

std::string headline(const StepTime& time) {
  const std::string steps = format_count(static_cast<double>(time.steps), "step");
  return fmt::format("{:.3f} ms per step, give or take {:.3f} ms ({}{})", time.ms, time.error_ms,
                     steps, time.runs > 1 ? fmt::format(" in {} runs", time.runs) : "");
}

std::string memory_use(const Memory& memory) {
  return fmt::format("GPU memory: at most {} in tensors, {} reserved; {}",
                     format_bytes(memory.peak), format_bytes(memory.reserved),
                     memory.growth > 0
                         ? fmt::format("it grows by {} per step", format_bytes(memory.growth))
                         : "it does not grow");
}

std::string workload(const Summary& summary) {
  return fmt::format(
      "per step: {} of GPU work; on the host, {} for {:.0f} launches, {} of input and other "
      "work, {}",
      format_ms(summary.gpu_busy_ms), format_ms(summary.launching_ms), summary.launches,
      format_ms(summary.input_ms), format_count(summary.waits, "wait"));
}

std::vector<std::string> details(const Analysis& analysis) {
  const Summary& summary = analysis.summary;
  if (!analysis.has_steps()) {
    return {};
  }
  std::string steps = format_count(static_cast<double>(analysis.run.timed().count), "timed step");
  if (const Power& power = analysis.run.process().power; power.watts > 0) {
    steps += fmt::format(" at {:.0f} of {:.0f} W", power.watts, power.limit_watts);
  }
  if (summary.plain_step_ms) {
    steps += fmt::format("; {} per step before tracing began", format_ms(*summary.plain_step_ms));
  }
  std::vector<std::string> lines;
  if (const std::optional<Unevenness>& uneven = summary.uneven) {
    lines.push_back(fmt::format(
        "the steps are uneven: a usual one takes {}, and {} of {} take {}; what runs between the "
        "usual steps is {} of the time",
        format_ms(uneven->usual_ms), uneven->long_steps, analysis.run.timed().count,
        format_ms(uneven->long_ms), format_percent(uneven->share)));
  }
  lines.push_back(fmt::format("per step: {} of GPU work, {:.0f} launch{}, {}",
                              format_ms(summary.gpu_busy_ms), summary.launches,
                              std::lround(summary.launches) == 1 ? "" : "es",
                              format_count(summary.waits, "wait")));
  lines.push_back(steps);
  if (const std::string& boundary = analysis.run.process().boundary; boundary != "backward") {
    lines.push_back(fmt::format("a step starts at {}", boundary == "forward"
                                                           ? "each repeated call of the model"
                                                           : boundary));
  }
  if (is_replayed_whole(analysis.run)) {
    lines.emplace_back("the step is replayed as a CUDA graph, all of which counts as forward");
  }
  if (const std::optional<Memory> memory = gpu_memory(analysis.run.process())) {
    lines.push_back(memory_use(*memory));
  }
  return lines;
}

std::string equipment(const std::map<std::string, std::string>& versions) {
  std::vector<std::string> parts;
  for (const char* key : {"GPU", "driver", "LibTorch", "CUDA", "cuBLAS", "cuDNN", "NCCL"}) {
    if (const auto entry = versions.find(key); entry != versions.end()) {
      parts.push_back(entry->first == "GPU" ? entry->second : entry->first + " " + entry->second);
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string saving(const Range& range, const Assessment& assessment) {
  const auto amount = [&](double low, double high) {
    const auto percent = [&](double ms) { return 100 * ms / std::max(assessment.step_ms, 1e-6); };
    const int digits = high < 10 ? 2 : 1;
    return format_ms(low) == format_ms(high)
               ? fmt::format("{} per step ({:.0f}%)", format_ms(high), percent(high))
               : fmt::format("{:.{}f} to {} per step ({:.0f}% to {:.0f}%)", low, digits,
                             format_ms(high), percent(low), percent(high));
  };
  constexpr double kShownAsZero = 0.005;
  if (range.low > -kShownAsZero) {
    return "saves " + amount(std::abs(range.low), std::abs(range.high));
  }
  return range.high < kShownAsZero ? "costs " + amount(std::abs(range.high), -range.low)
                                   : fmt::format("may cost {} per step, or save {}",
                                                 format_ms(-range.low), format_ms(range.high));
}

std::string saving(const Judgement& judgement, const Assessment& assessment) {
  const std::optional<Range> worth = judgement.worth();
  return worth ? saving(*worth, assessment) : "";
}

std::string verdict_line(const Judged& judged, const Assessment& assessment) {
  const Judgement& judgement = *judged.judgement;
  return fmt::format(
      "{}{}{}: {}", judged.is_from_run ? "found in the run" : name_of(judgement.verdict),
      judgement.worth() ? ", " : "", saving(judgement, assessment), judgement.evidence);
}

std::string location(const UnreportedWait& wait) { return location(Frame{wait.file, wait.line}); }

std::string description(const UnreportedWait& wait) {
  return fmt::format("{}{}, {} per step; removing it saves {}{} per step", describe(wait.kind),
                     wait.kind == WaitKind::kReadBack && !wait.operation.empty()
                         ? fmt::format(" in '{}'", wait.operation)
                         : "",
                     format_count(wait.per_step, "wait"), is_upper_bound(wait) ? "at most " : "",
                     format_ms(wait.saving_ms));
}

std::vector<std::string> joint_savings(const Assessment& assessment) {
  std::vector<std::string> lines;
  const auto is_worth_a_line = [&](const std::optional<double>& ms) {
    return ms && assessment.pays({*ms, *ms});
  };
  if (const auto& ms = assessment.confirmed_waits_saving_ms; is_worth_a_line(ms)) {
    lines.push_back(fmt::format("Removing the confirmed waits together{} saves {} per step.",
                                assessment.joint_saving_omits_uploads ? ", the uploads apart," : "",
                                format_ms(*ms)));
  }
  if (const auto& ms = assessment.all_waits_saving_ms; is_worth_a_line(ms)) {
    const bool is_bound = std::ranges::any_of(assessment.unreported_waits, is_upper_bound);
    lines.push_back(fmt::format("Removing every wait saves {}{} per step.",
                                is_bound ? "at most " : "", format_ms(*ms)));
  }
  return lines;
}

std::vector<UnreportedWait> waits_that_pay(const Assessment& assessment) {
  std::vector<UnreportedWait> waits = assessment.unreported_waits;
  std::erase_if(waits, [&](const UnreportedWait& wait) { return !pays(wait, assessment); });
  return waits;
}

std::string set_apart_title(const Assessment& assessment) {
  return fmt::format("Not worth changing in this run (under {:g}% of the step)",
                     100 * assessment.least_share());
}

std::vector<std::string> set_apart(const Assessment& assessment) {
  std::vector<std::string> lines;
  for (const Judged& judged : assessment.in_order(Standing::kDoesNotPay)) {
    lines.push_back(fmt::format("{}:{}: {} [{}]", judged.finding->file, judged.finding->line,
                                saving(*judged.judgement, assessment), judged.finding->rule));
  }
  for (const UnreportedWait& wait : assessment.unreported_waits) {
    if (!pays(wait, assessment)) {
      lines.push_back(fmt::format("{}: {} [{}]", location(wait),
                                  saving(Range{wait.saving_ms, wait.saving_ms}, assessment),
                                  describe(wait.kind)));
    }
  }
  return lines;
}

std::string not_run(const Assessment& assessment) {
  const size_t count = assessment.in_order(Standing::kNotRun).size();
  return count == 0
             ? ""
             : fmt::format(
                   "{} in code that this run did not reach, or in other programs; "
                   "--format=json has {}",
                   format_count(static_cast<double>(count), "finding"), count == 1 ? "it" : "them");
}

std::vector<std::string> advice(const Assessment& assessment) {
  constexpr size_t kMostSteps = 5;
  std::vector<std::string> lines;
  for (const NextStep& step : assessment.next_steps) {
    std::vector<std::string> places;
    places.reserve(step.places.size());
    for (const Frame& place : step.places) {
      places.push_back(location(place));
    }
    lines.push_back(fmt::format("{}: {}; {} [{}]", fmt::join(places, ", "), step.action,
                                saving(step.saving, assessment), step.rule));
  }
  lines.resize(std::min(lines.size(), kMostSteps));
  return lines;
}

std::string closing(const Assessment& assessment) {
  const Analysis* analysis = slowest(assessment.analyses);
  if (analysis == nullptr) {
    return "";
  }
  if (!assessment.next_steps.empty()) {
    return "Each saving is for that change alone. Make the first and record again, since it "
           "changes "
           "what the others are worth.";
  }
  return analysis->run.process().has_debug_info
             ? "No change that the probe knows would pay. Look at the costliest lines above."
             : "Build the program with -g and record again, to get advice at its lines.";
}

std::string tally(const Assessment& assessment) {
  std::map<Verdict, int> counts;
  for (const Judgement& judgement : assessment.judgements) {
    ++counts[judgement.verdict];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  return parts.empty() ? format_count(static_cast<double>(assessment.ranking.size()), "finding")
                       : fmt::format("{}", fmt::join(parts, ", "));
}

std::string event_name(const Run& run, const HostEvent& event) {
  if (event.kind == HostKind::kBackward) {
    return "backward";
  }
  return event.kind == HostKind::kUpdate ? "optimizer step" : run.name(event.name);
}

std::string location(const Stack& stack) {
  return stack.frames.empty()
             ? ""
             : fmt::format("{}:{}", stack.frames.front().file, stack.frames.front().line);
}

}  // namespace trainlint::probe
