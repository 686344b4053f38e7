#include "runtime_probe/cli/arguments.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "runtime_probe/error.h"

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

Command record_command(RecordOptions& record, Invocation& chosen) {
  std::vector<Option> options = window_options(record);
  options.insert(options.begin(),
                 {"--output", "-o", "TRACE", "Where to write (default: trainlint.trace)",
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

Command diff_command(Invocation& chosen) {
  return {.name = "diff",
          .arguments = "TRACE TRACE",
          .help = "Say why one run is slower than the other",
          .accept = [&](const Call& call) {
            if (call.operands.size() != 2) {
              throw Error(fmt::format("'diff' takes two traces, not {}", call.operands.size()));
            }
            chosen = DiffOptions{call.operands[0], call.operands[1]};
          }};
}

}  // namespace

std::vector<Option> window_options(RecordOptions& record) {
  // A duration lifts the limit on steps, unless --steps is given before or after it.
  const auto has_steps = std::make_shared<bool>(false);
  return {{"--steps", "", "N", "Steps to time (default: 30)",
           [&record, has_steps](Value v) {
             record.timed_steps = step_count(v, 1);
             *has_steps = true;
           }},
          {"--duration", "", "SECONDS", "Time steps for at most this long (default: 60)",
           [&record, has_steps](Value v) {
             record.duration = duration_from(v);
             if (!*has_steps) {
               record.timed_steps = kMaxSteps;
             }
           }},
          {"--warmup", "", "N", "Steps to skip first (default: 5)",
           [&](Value v) { record.warmup_steps = step_count(v, 0); }},
          {"--stop", "", "", "End the command once its steps are recorded",
           [&](Value) { record.stop_after_window = true; }}};
}

Invocation parse_arguments(const std::vector<std::string>& arguments) {
  Invocation chosen;
  RecordOptions record;
  ReportOptions report;
  const command_line::Program program{
      .name = "trainlint-probe",
      .version = TRAINLINT_PROBE_VERSION,
      .purpose =
          "Records a LibTorch training run on the GPU, and judges trainlint's findings by it.",
      .exit_codes =
          "the command's own after recording. Otherwise 0 for success, 1 for a finding that\n"
          "the run did not refute, 2 for a wrong call or an unreadable file.",
      .commands = {record_command(record, chosen), report_command(report, chosen),
                   diff_command(chosen)},
      .accepts_prefixes = true};
  const auto text = command_line::parse(program, {arguments.begin() + 1, arguments.end()});
  return text ? PrintText{*text} : chosen;
}

}  // namespace trainlint::probe
