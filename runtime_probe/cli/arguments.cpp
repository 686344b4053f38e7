#include "runtime_probe/cli/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <map>
#include <span>
#include <string_view>

#include "runtime_probe/error.h"

namespace trainlint::probe {
namespace {

constexpr std::string_view kUsage =
    R"(Records a LibTorch training run on the GPU, and judges trainlint's findings by it.

  trainlint-probe [options] -- COMMAND...    record; build the program with -g
    -o, --output=TRACE    where to write (default: trainlint.trace)
    --steps=N             steps to time (default: 30)
    --duration=SECONDS    time steps for at most this long (default: 60)
    --warmup=N            steps to skip first (default: 5)
    --stop                end the program when the window closes

  trainlint-probe report [options] TRACE...  summary and verdicts
    --findings=JSON       the output of 'trainlint --format=json'
    --format=FORMAT       text (default), json, html or perfetto
    --fail-on=LEVEL       error, warning (default), advice or never
    -o, --output=FILE     where to write (default: standard output)

  trainlint-probe diff TRACE TRACE           why one run is slower than the other

Recording exits as the command does. Otherwise 0 is success, 1 a finding that the run did not
refute, and 2 a wrong call or an unreadable file.
)";

constexpr uint64_t kMaxSteps = 1'000'000;
constexpr double kMaxSeconds = 86'400;

struct Parsed {
  std::map<std::string, std::string, std::less<>> options;
  std::vector<std::string> operands;

  [[nodiscard]] std::optional<std::string> value(std::string_view name) const {
    const auto entry = options.find(name);
    return entry != options.end() ? std::optional(entry->second) : std::nullopt;
  }
};

/// `letters` is getopt's; a leading '+' stops at the first operand.
Parsed parse(std::span<char*> words, const char* letters, std::vector<option> known) {
  known.push_back({"help", no_argument, nullptr, 0});
  known.push_back({});
  Parsed parsed;
  optind = 0;
  const int count = static_cast<int>(words.size());
  for (int index = 0, found = 0;
       (found = getopt_long(count, words.data(), letters, known.data(), &index)) != -1;) {
    const std::string word =
        optopt != 0 ? fmt::format("-{:c}", optopt) : std::string(words[optind - 1]);
    if (found == '?') {
      throw Error(fmt::format("unknown option '{}'; see 'trainlint-probe --help'", word));
    }
    if (found == ':' || (optarg != nullptr && *optarg == 0)) {
      throw Error(fmt::format("'{}' needs a value", words[optind - 1]));
    }
    const char* short_name = found == 'o' ? "output" : "help";
    parsed.options[found == 0 ? known[index].name : short_name] = optarg != nullptr ? optarg : "";
  }
  parsed.operands.assign(words.begin() + optind, words.end());
  return parsed;
}

option valued(const char* name) { return {name, required_argument, nullptr, 0}; }
option flag(const char* name) { return {name, no_argument, nullptr, 0}; }

uint64_t step_count(std::string_view name, std::string_view text, uint64_t least) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < least || count > kMaxSteps) {
    throw Error(fmt::format("--{} takes a whole number from {} to {}, not '{}'", name, least,
                            kMaxSteps, text));
  }
  return count;
}

std::chrono::milliseconds duration_from(const std::string& text) {
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  const bool in_range = seconds >= 0.001 && seconds <= kMaxSeconds;
  if (!in_range || (*end != 0 && std::string_view(end) != "s")) {
    throw Error(
        fmt::format("--duration takes seconds from 0.001 to {}, not '{}'", kMaxSeconds, text));
  }
  return std::chrono::milliseconds(static_cast<int64_t>(seconds * 1000));
}

std::string choice(const Parsed& parsed, std::string_view name, const std::string& fallback,
                   std::initializer_list<std::string_view> choices) {
  std::string value = parsed.value(name).value_or(fallback);
  if (std::ranges::find(choices, value) == choices.end()) {
    throw Error(fmt::format("--{} takes {}, not '{}'", name,
                            fmt::join(choices.begin(), choices.end(), ", "), value));
  }
  return value;
}

Invocation record_options(const Parsed& parsed) {
  if (parsed.value("version")) {
    return PrintText{"trainlint-probe " TRAINLINT_PROBE_VERSION "\n"};
  }
  if (parsed.operands.empty()) {
    throw Error("no command to record; see 'trainlint-probe --help'");
  }
  RecordOptions options{.command = parsed.operands,
                        .stop_after_window = parsed.value("stop").has_value()};
  options.output = parsed.value("output").value_or(options.output);
  if (const auto seconds = parsed.value("duration")) {
    options.duration = duration_from(*seconds);
    options.timed_steps = kMaxSteps;
  }
  if (const auto steps = parsed.value("steps")) {
    options.timed_steps = step_count("steps", *steps, 1);
  }
  if (const auto steps = parsed.value("warmup")) {
    options.warmup_steps = step_count("warmup", *steps, 0);
  }
  return options;
}

Invocation report_options(const Parsed& parsed) {
  if (parsed.operands.empty()) {
    throw Error("'report' needs a trace; see 'trainlint-probe --help'");
  }
  ReportOptions options{.traces = {parsed.operands.begin(), parsed.operands.end()},
                        .findings = parsed.value("findings"),
                        .output = parsed.value("output")};
  options.format = choice(parsed, "format", options.format, {"text", "json", "html", "perfetto"});
  options.fail_on =
      choice(parsed, "fail-on", options.fail_on, {"error", "warning", "advice", "never"});
  return options;
}

Invocation diff_options(const Parsed& parsed) {
  if (parsed.operands.size() != 2) {
    throw Error(fmt::format("'diff' takes two traces, not {}", parsed.operands.size()));
  }
  return DiffOptions{parsed.operands[0], parsed.operands[1]};
}

Invocation unless_help(const Parsed& parsed, Invocation (*convert)(const Parsed&)) {
  return parsed.value("help") ? PrintText{std::string(kUsage)} : convert(parsed);
}

}  // namespace

Invocation parse_arguments(std::vector<std::string> arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](std::string& word) { return word.data(); });
  const std::span words(pointers.data(), arguments.size());
  const std::string_view verb = words.size() > 1 ? words[1] : "";
  if (verb == "report") {
    return unless_help(
        parse(words.subspan(1),
              ":ho:", {valued("findings"), valued("format"), valued("fail-on"), valued("output")}),
        report_options);
  }
  if (verb == "diff") {
    return unless_help(parse(words.subspan(1), ":h", {}), diff_options);
  }
  return unless_help(parse(words, "+:ho:",
                           {valued("output"), valued("steps"), valued("duration"), valued("warmup"),
                            flag("stop"), flag("version")}),
                     record_options);
}

}  // namespace trainlint::probe
