#include "runtime_probe/report/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

/// The replay cannot know what pinning the upload's memory will cost.
bool is_upper_bound(const UnreportedWait& wait) { return wait.kind == WaitKind::kUpload; }

}  // namespace

std::string headline(const Summary& summary) {
  if (summary.step_ms == 0) {
    return "no timed step with GPU work";
  }
  return fmt::format("{} per step, GPU busy {}, bound by {}", format_ms(summary.step_ms),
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
  return {workload(summary), steps};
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

std::string saving(const Judgement& judgement) {
  return judgement.saving_ms ? fmt::format("saves {} per step", format_ms(*judgement.saving_ms))
                             : "";
}

std::string location(const UnreportedWait& wait) {
  return wait.file.empty() ? "(no source line)" : fmt::format("{}:{}", wait.file, wait.line);
}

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
  if (const auto& ms = assessment.confirmed_waits_saving_ms) {
    lines.push_back(fmt::format("Removing the confirmed waits together{} saves {} per step.",
                                assessment.joint_saving_omits_uploads ? ", the uploads apart," : "",
                                format_ms(*ms)));
  }
  if (const auto& ms = assessment.all_waits_saving_ms) {
    const bool is_bound = std::ranges::any_of(assessment.unreported_waits, is_upper_bound);
    lines.push_back(fmt::format("Removing every wait saves {}{} per step.",
                                is_bound ? "at most " : "", format_ms(*ms)));
  }
  return lines;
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
