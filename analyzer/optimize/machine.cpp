#include "analyzer/optimize/machine.h"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "runtime_probe/analysis/step_time.h"
#include "runtime_probe/error.h"

namespace trainlint::optimize {
namespace {

using namespace std::chrono_literals;
using Kind = probe::Ending::Kind;

constexpr size_t kFewestSteps = 7;
// The steps whose values are read come first. They also let graphs and cuDNN warm up.
constexpr size_t kFewestCheckedSteps = 6;
constexpr size_t kMostCheckedSteps = 200;
constexpr size_t kMostCheckedOutputs = 20;
constexpr double kLongestFirstRun = 15 * 60;

/// The line that says what went wrong, after a colon; or nothing.
std::string gist_of(const std::string& output) {
  constexpr size_t kLongestLine = 160;
  const std::vector<std::string_view> lines = text::lines(output);
  for (const char* word : {"out of memory", "what():", "error"}) {
    const auto line = llvm::find_if(llvm::reverse(lines), [&](llvm::StringRef text) {
      return text.contains_insensitive(word);
    });
    if (line != lines.rend()) {
      return ": " + text::printable(llvm::StringRef(*line).trim().take_front(kLongestLine));
    }
  }
  return {};
}

std::string first_problem(const probe::Trace& trace) {
  for (const probe::Process& process : trace.processes) {
    if (!process.problems.empty()) return process.problems.front();
  }
  return trace.problems.empty() ? "" : trace.problems.front();
}

}  // namespace

std::string last_lines(const std::string& output) {
  constexpr size_t kLines = 40;
  const std::vector<std::string_view> lines = text::lines(llvm::StringRef(output).rtrim());
  std::string text;
  for (const std::string_view line : llvm::ArrayRef(lines).take_back(kLines)) {
    if (!line.empty()) text += "\n  " + text::printable(line);
  }
  return text.empty() ? "" : ". Its output ends:" + text;
}

Machine::Machine(const Settings& settings, Workspace& workspace, const fix::EditedFiles& files,
                 Progress& progress)
    : settings_(settings),
      workspace_(workspace),
      files_(files),
      progress_(progress),
      budget_(settings.budget_seconds, settings.apply),
      stopwatch_{.command = settings.command,
                 .warmup_steps = 5,
                 .timed_steps = 24,
                 .duration = 15s,
                 .least_duration = 1500ms,
                 .boundary = settings.boundary,
                 .stopwatch = true} {}

void Machine::start(Result& result) {
  const auto hint = [](const probe::Ending& ending) {
    return ending.kind == Kind::kTimedOut ? "; --budget sets the time" : "";
  };
  const probe::Ending built =
      run_build("the original", budget_.time_for_command(progress_.seconds()));
  if (built.kind != Kind::kWell) {
    throw Error("before any edit, the build {}{}{}", built.cause, hint(built),
                last_lines(built.output));
  }
  progress_.say("running the original, to find its steps");
  const double start = progress_.seconds();
  const probe::QuietRun run = record({"the original"}, stopwatch_, {});
  if (run.ending.kind != Kind::kWell) {
    throw Error("before any edit, the program {}{}{}", run.ending.cause, hint(run.ending),
                last_lines(run.ending.output));
  }
  const std::optional<probe::StopwatchResult> timed = probe::read_stopwatch(run.trace);
  if (!timed || timed->slowest->steps.size() < kFewestSteps) {
    throw Error("{}{}",
                run.trace.processes.empty()
                    ? first_problem(run.trace)
                    : fmt::format("the program must make more than {} steps to be measured; let it "
                                  "run longer, or choose other steps with --boundary",
                                  kFewestSteps),
                last_lines(run.ending.output));
  }
  const probe::Process& process = *timed->slowest;
  result.program = process.program;
  result.processes = run.trace.processes.size();
  if (process.versions.contains("GPU")) result.gpu = process.versions.at("GPU");
  // A variant may have to tune cuDNN and capture graphs first.
  hang_seconds_ = 30 + (4 * (progress_.seconds() - start));
  plan_runs(process);
  binaries_.emplace(workspace_.folder(), run.binaries);
}

/// Every run times the same steps, which the original is known to reach.
void Machine::plan_runs(const probe::Process& process) {
  is_inference_ = process.boundary == "forward";
  const size_t steps = process.steps.size();
  const size_t fewest = std::min(kFewestCheckedSteps, steps - 3);
  stopwatch_.warmup_steps =
      std::clamp(steps * 2 / 5, fewest, is_inference_ ? kMostCheckedOutputs : kMostCheckedSteps);
  stopwatch_.timed_steps = steps - stopwatch_.warmup_steps - 1;
  stopwatch_.least_duration = {};
  stopwatch_.duration = 1h;
}

probe::Ending Machine::run_build(const std::string& name, double time_limit) {
  Progress::stop_if_asked();
  progress_.say("building " + name);
  const double start = progress_.seconds();
  probe::Ending ending = probe::run_quietly({"/bin/sh", "-c", settings_.build},
                                            progress_.supervise("building " + name, time_limit));
  ++builds_;
  budget_.note_build(progress_.seconds() - start);
  Progress::stop_if_asked();
  return ending;
}

void Machine::with_sources(const UnsavedFiles& texts, const std::function<void()>& task) {
  try {
    workspace_.edit(files_, texts);
    task();
  } catch (...) {
    workspace_.restore();
    throw;
  }
  workspace_.restore();
}

Built Machine::build(const std::string& name, const UnsavedFiles& texts) {
  const auto require_unchanged = [&] {
    if (const std::string file = files_.first_changed(); !file.empty()) {
      throw Error("{} was edited meanwhile, so the builds cannot be compared. Your edit is kept",
                  file);
    }
  };
  require_unchanged();
  for (const auto& [path, text] : texts) {
    if (!files_.original(path)) made_files_[path] = text;
  }
  UnsavedFiles all = texts;
  all.insert(made_files_.begin(), made_files_.end());
  Built built;
  with_sources(all, [&] {
    has_built_a_change_ = true;
    built.ending = run_build(name, budget_.time_for_changed_build(progress_.seconds()));
  });
  require_unchanged();
  if (built.ending.kind != Kind::kWell) {
    binaries_->install(Binaries::kOriginal);
    return built;
  }
  if (!binaries_->were_rebuilt()) {
    throw Error(
        "the sources were edited and the build ran, but the program did not change. Check that "
        "--build makes the program that the command runs, from the sources that were named");
  }
  built.build = binaries_->keep();
  return built;
}

void Machine::install(Binaries::Build build) { binaries_->install(build); }

bool Machine::put_back() {
  if (has_built_a_change_) install(Binaries::kOriginal);
  return has_built_a_change_;
}

std::string Machine::rebuild() {
  if (!put_back()) return {};
  // The user's own patch may have brought the header meanwhile.
  std::erase_if(made_files_,
                [&](const auto& file) { return !files_.obstacle(file.first).empty(); });
  probe::Ending ending;
  // It is not cut short, whatever the budget.
  with_sources(made_files_, [&] { ending = run_build("the sources as they are", 24 * 60 * 60); });
  if (ending.kind == Kind::kWell) {
    has_built_a_change_ = false;
    return {};
  }
  put_back();
  return fmt::format(
      "the last build {}{}. The program is the one from before; run your build again", ending.cause,
      gist_of(ending.output));
}

probe::QuietRun Machine::record(const Program& program, const probe::RecordOptions& options,
                                probe::Conditions conditions) {
  Progress::stop_if_asked();
  if (binaries_) install(program.build);
  conditions.variables = program.variables;
  const double start = progress_.seconds();
  const double limit =
      std::min(budget_.time_for_command(start),
               hang_seconds_.value_or(settings_.budget_seconds.value_or(kLongestFirstRun)));
  probe::QuietRun run = probe::record_quietly(
      options, conditions, progress_.supervise("running " + program.name, limit));
  Progress::stop_if_asked();
  ++runs_;
  if (run.ending.kind == Kind::kWell) budget_.note_run(progress_.seconds() - start);
  if (binaries_ && binaries_->were_rebuilt()) {
    throw Error(
        "the program was rebuilt during a run. After '--', give a command that only runs it");
  }
  return run;
}

Run Machine::measure(const Program& program, unsigned seed, bool reads_values) {
  probe::QuietRun recorded = record(program, stopwatch_, {seed, reads_values});
  const probe::Ending& ending = recorded.ending;
  Run run{.output = ending.output, .values = std::move(recorded.values)};
  const std::optional<probe::StopwatchResult> timed = probe::read_stopwatch(recorded.trace);
  if (ending.kind == Kind::kTimedOut) {
    run.ran_out_of_time = budget_.time_for_command(progress_.seconds()) == 0;
    run.failure = "the program " + ending.cause;
  } else if (ending.kind != Kind::kWell) {
    run.failure = "the program " + ending.cause + gist_of(ending.output);
  } else if (!timed || 2 * timed->time.steps < stopwatch_.timed_steps) {
    // It may have caught an exception, and a few steps could be the quick ones.
    run.failure = "the program ended before its steps were timed" + gist_of(ending.output);
  } else {
    run.measured = {timed->time, probe::gpu_memory(*timed->slowest)};
  }
  return run;
}

Run Machine::time(const Program& program, unsigned seed) {
  return measure(program, seed, /*reads_values=*/!is_inference_);
}

Run Machine::read_outputs(Program program, unsigned seed) {
  program.variables["TRAINLINT_CUDA_GRAPHS"] = "0";
  return measure(program, seed, /*reads_values=*/true);
}

std::optional<probe::Trace> Machine::trace(const Program& program) {
  progress_.say("recording " + program.name);
  try {
    probe::QuietRun run =
        record(program,
               {.command = settings_.command, .duration = 10s, .boundary = settings_.boundary}, {});
    if (run.ending.kind == Kind::kWell) return std::move(run.trace);
  } catch (const probe::Error& error) {
    progress_.say(fmt::format("going on without a trace: {}", error.what()));
  }
  return std::nullopt;
}

}  // namespace trainlint::optimize
