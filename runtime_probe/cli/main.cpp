#include <exception>
#include <iostream>
#include <map>
#include <variant>

#include "runtime_probe/cli/arguments.h"
#include "runtime_probe/error.h"
#include "runtime_probe/files.h"
#include "runtime_probe/launcher/child.h"
#include "runtime_probe/report/diff.h"
#include "runtime_probe/report/formats.h"
#include "runtime_probe/trace/trace_file.h"

namespace trainlint::probe {
namespace {

constexpr int kExitFindings = 1;
constexpr int kExitError = 2;

void print(std::string_view text) {
  if (!(std::cout << text << std::flush)) {
    throw Error("cannot write to standard output");
  }
}

int execute(const PrintText& request) {
  print(request.text);
  return 0;
}

int execute(const RecordOptions& options) { exit_like(record(options).status); }

int execute(const ReportOptions& options) {
  const std::map<std::string, std::string (*)(const Assessment&)> renderers = {
      {"text", render_text},
      {"json", render_json},
      {"html", render_html},
      {"perfetto", render_perfetto}};
  const Trace trace = read_traces(options.traces);
  Lint lint;
  if (options.findings) {
    lint = parse_lint(read_file(*options.findings, "findings"), options.findings->native());
  }
  const Assessment assessment = assess(trace, lint, options.min_saving);
  const std::string report = renderers.at(options.format)(assessment);
  if (options.output) {
    write_file(*options.output, report);
  } else {
    print(report);
  }
  return assessment.fails_at(options.fail_on) ? kExitFindings : 0;
}

int execute(const DiffOptions& options) {
  const Comparison comparison = compare({options.first, read_traces({&options.first, 1})},
                                        {options.second, read_traces({&options.second, 1})});
  if (options.fail_over && comparison.mixes_kinds()) {
    throw Error(
        "--fail-over cannot compare a trace with the stopwatch, since tracing slows a step; "
        "measure "
        "both runs with 'trainlint-probe time'");
  }
  print(render_diff(comparison));
  if (!options.fail_over) {
    return 0;
  }
  print(render_gate(comparison, *options.fail_over));
  return comparison.is_slower_by(*options.fail_over) ? kExitFindings : 0;
}

}  // namespace
}  // namespace trainlint::probe

int main(int argc, char** argv) {
  namespace probe = trainlint::probe;
  try {
    return std::visit([](const auto& request) { return probe::execute(request); },
                      probe::parse_arguments({argv, argv + argc}));
  } catch (const std::exception& error) {
    std::cerr << "trainlint-probe: error: " << error.what() << '\n';
    return probe::kExitError;
  }
}
