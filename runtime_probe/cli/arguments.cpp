#include "runtime_probe/cli/arguments.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "runtime_probe/error.h"
#include "runtime_probe/trace/step_mark.h"

namespace trainlint::probe {
namespace {

using command_line::Call;
using command_line::Command;
using command_line::Operands;
using command_line::Option;
using Value = const std::string&;

constexpr uint64_t kMaxSteps = 1'000'000;
constexpr double kMaxSeconds = 86'400;

uint64_t step_count(std::string_view text, uint64_t least) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < least || count > kMaxSteps) {
    throw Error(
        fmt::format("expected a whole number from {} to {}, not '{}'", least, kMaxSteps, text));
  }
  return count;
}

std::chrono::milliseconds duration_from(Value text) {
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  const bool in_range = seconds >= 0.001 && seconds <= kMaxSeconds;
  if (!in_range || (*end != 0 && std::string_view(end) != "s")) {
    throw Error(fmt::format("expected seconds from 0.001 to {}, not '{}'", kMaxSeconds, text));
  }
  return std::chrono::milliseconds(static_cast<int64_t>(seconds * 1000));
}

double share_from_percent(Value text) {
  constexpr double kMaxPercent = 1e6;
  char* end = nullptr;
  const double percent = std::strtod(text.c_str(), &end);
  const bool in_range = end != text.c_str() && percent >= 0 && percent <= kMaxPercent;
  if (!in_range || (*end != 0 && std::string_view(end) != "%")) {
    throw Error(fmt::format("expected a percentage such as 5, not '{}'", text));
  }
  return percent / 100;
}

Command record_command(RecordOptions& record, Invocation& chosen) {
  std::vector<Option> options = window_options(record);
  options.insert(options.begin(),
                 {"--output", "-o", "TRACE",
                  record.stopwatch ? "Where to write (default: trainlint-time.trace)"
                                   : "Where to write (default: trainlint.trace)",
                  [&](Value v) { record.output = v; }});
  return {.arguments = "[options] -- COMMAND...",
          .help = "Record; build the program with -g",
          .operands = Operands::kCommandLine,
          .options = options,
          .accept = [&](const Call& call) {
            if (call.operands.empty()) {
              throw Error("no command to record; see 'trainlint-probe --help'");
            }
            record.command = call.operands;
            chosen = record;
          }};
}

Command time_command(RecordOptions& stopwatch, Invocation& chosen) {
  Command command = record_command(stopwatch, chosen);
  command.name = "time";
  command.help = "Measure the step's time alone, with next to no overhead";
  command.options.push_back(
      {"--runs", "", "N", "Run the command this often (default: 1)",
       [&](Value v) { stopwatch.runs = static_cast<int>(step_count(v, 1)); }});
  return command;
}

Command report_command(ReportOptions& report, Invocation& chosen) {
  return {.name = "report",
          .arguments = "[options] TRACE...",
          .help = "Print the summary and verdicts",
          .options = {{"--findings", "", "JSON", "The output of 'trainlint --format=json'",
                       [&](Value v) { report.findings = v; }},
                      {"--format", "", "text|json|html|perfetto", "The format (default: text)",
                       [&](Value v) { report.format = v; }},
                      {"--fail-on", "", "error|warning|advice|never",
                       "The lowest level that exits 1 (default: warning)",
                       [&](Value v) { report.fail_on = v; }},
                      min_saving_option(report.min_saving),
                      {"--output", "-o", "FILE", "Where to write (default: standard output)",
                       [&](Value v) { report.output = v; }}},
          .accept = [&](const Call& call) {
            if (call.operands.empty()) {
              throw Error("'report' needs a trace; see 'trainlint-probe --help'");
            }
            report.traces = {call.operands.begin(), call.operands.end()};
            chosen = report;
          }};
}

Command diff_command(DiffOptions& diff, Invocation& chosen) {
  return {.name = "diff",
          .arguments = "[options] TRACE TRACE",
          .help = "Say why one run is slower than the other",
          .options = {{"--fail-over", "", "PERCENT",
                       "Exit 1 if the second is that much slower, and beyond the noise",
                       [&](Value v) { diff.fail_over = share_from_percent(v); }}},
          .accept = [&](const Call& call) {
            if (call.operands.size() != 2) {
              throw Error(fmt::format("'diff' takes two traces, not {}", call.operands.size()));
            }
            diff.first = call.operands[0];
            diff.second = call.operands[1];
            chosen = diff;
          }};
}

}  // namespace

std::vector<Option> window_options(RecordOptions& record) {
  // A duration lifts the limit on steps, unless --steps is given before or after it.
  const auto has_steps = std::make_shared<bool>(false);
  return {
      {"--steps", "", "N",
       record.stopwatch ? "Steps to time (default: at least 20, and 3 seconds' worth)"
                        : "Steps to time (default: 30)",
       [&record, has_steps](Value v) {
         record.timed_steps = step_count(v, 1);
         record.least_duration = {};
         *has_steps = true;
       }},
      {"--duration", "", "SECONDS", "Time steps for at most this long (default: 60)",
       [&record, has_steps](Value v) {
         record.duration = duration_from(v);
         if (!*has_steps) {
           record.timed_steps = kMaxSteps;
         }
       }},
      {"--warmup", "", "N",
       record.stopwatch ? "Steps to skip first (default: 10)" : "Steps to skip first (default: 5)",
       [&](Value v) { record.warmup_steps = step_count(v, 0); }},
      {"--boundary", "", "MARK",
       "What starts a step: auto (default), backward, forward, FILE:LINE or nvtx:NAME",
       [&](Value v) {
         if (!parse_step_mark(v)) {
           throw Error(fmt::format(
               "expected auto, backward, forward, FILE:LINE or nvtx:NAME, not '{}'", v));
         }
         record.boundary = v;
       }},
      {"--stop", "", "", "End the command once its steps are recorded",
       [&](Value) { record.stop_after_window = true; }}};
}

Option min_saving_option(std::optional<double>& share) {
  return {"--min-saving", "", "PERCENT",
          "A finding that the run shows to save less of the step does not fail it",
          [&](Value v) { share = share_from_percent(v); }};
}

Invocation parse_arguments(const std::vector<std::string>& arguments) {
  Invocation chosen;
  RecordOptions record;
  RecordOptions stopwatch = stopwatch_options();
  ReportOptions report;
  DiffOptions diff;
  const command_line::Program program{
      .name = "trainlint-probe",
      .version = TRAINLINT_PROBE_VERSION,
      .purpose =
          "Records a LibTorch training run on the GPU, and judges trainlint's findings by it.",
      .exit_codes =
          "the command's own after recording. Otherwise 0 for success, 1 for a finding that\n"
          "the run did not refute or a run that --fail-over finds slower, 2 for a wrong call or "
          "an\nunreadable file.",
      .commands = {record_command(record, chosen), time_command(stopwatch, chosen),
                   report_command(report, chosen), diff_command(diff, chosen)},
      .accepts_prefixes = true};
  const auto text = command_line::parse(program, {arguments.begin() + 1, arguments.end()});
  return text ? PrintText{*text} : chosen;
}

}  // namespace trainlint::probe
