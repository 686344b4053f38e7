#include "runtime_probe/launcher/record.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <future>
#include <iostream>
#include <map>
#include <optional>
#include <set>
#include <system_error>

#include "runtime_probe/analysis/run.h"
#include "runtime_probe/collector/protocol.h"
#include "runtime_probe/error.h"
#include "runtime_probe/files.h"
#include "runtime_probe/launcher/assemble.h"
#include "runtime_probe/launcher/child.h"
#include "runtime_probe/launcher/requirements.h"
#include "runtime_probe/launcher/spool.h"
#include "runtime_probe/report/wording.h"
#include "runtime_probe/trace/rank.h"
#include "runtime_probe/trace/trace_file.h"

namespace trainlint::probe {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto kPollInterval = 30ms;
// A rank that ends takes the others with it, so they get time to close their windows.
constexpr auto kGraceForOtherRanks = 2s;

void say(std::string_view message) { std::cerr << fmt::format("trainlint-probe: {}\n", message); }

fs::path preloadable_collector(const RecordOptions& options, const Spool& spool) {
  fs::path folder =
      find_folder_of(options.stopwatch ? protocol::kCollectorFile : protocol::kTracerFile);
  // LD_PRELOAD has no way to quote these.
  if (folder.native().find_first_of(" :") != std::string::npos) {
    fs::create_directory_symlink(folder, spool.folder() / "lib");
    folder = spool.folder() / "lib";
  }
  return folder / protocol::kCollectorFile;
}

/// Better now than after the run.
void check_writable(const fs::path& output) {
  const fs::path folder = fs::absolute(output).parent_path();
  if (fs::is_directory(output)) {
    throw Error(fmt::format("'{}' is a folder; name a file for the trace", output.native()));
  }
  if (access((fs::exists(output) ? output : folder).c_str(), W_OK) != 0) {
    throw Error(fmt::format("cannot write '{}': {}; choose another place for the trace",
                            output.native(), std::generic_category().message(errno)));
  }
}

class TraceWriter {
 public:
  /// `earlier` holds the stopwatch's runs before this one, whose number is `run`.
  TraceWriter(const RecordOptions& options, const Spool& spool, fs::path output,
              const Trace& earlier, int run)
      : options_(options),
        spool_(spool),
        output_(std::move(output)),
        earlier_(earlier),
        run_(run) {}

  void sample_power() {
    if (!options_.stopwatch) {
      meter_.sample();
    }
  }

  /// Writes in the background, so that signals still reach the command.
  void start_if_changed() {
    const size_t logs = spool_.logs().size();
    if (logs_written_ != logs &&
        (!writing_.valid() || writing_.wait_for(0s) == std::future_status::ready)) {
      logs_written_ = logs;
      writing_ =
          std::async(std::launch::async, [this, power = meter_.readings()] { write(power); });
    }
  }

  /// Returns the trace if it was written.
  std::optional<Trace> finish() {
    if (writing_.valid()) {
      writing_.wait();
    }
    if (logs_written_ != spool_.logs().size()) {
      write(meter_.readings());
    }
    return written_;
  }

 private:
  void write(const std::vector<PowerReadings>& power) {
    try {
      Trace trace = assemble_trace(spool_, power, options_);
      trace.command = options_.command;
      trace.world_size = rank_from_environment().value_or(Rank{}).world_size;
      warn_once(trace.problems);
      for (Process& process : trace.processes) {
        warn_once(process.problems);
        process.stopwatch_run = options_.stopwatch ? std::optional(run_) : std::nullopt;
      }
      trace.processes.insert(trace.processes.begin(), earlier_.processes.begin(),
                             earlier_.processes.end());
      write_file(output_, serialize_trace(trace));
      written_ = std::move(trace);
      say(fmt::format("wrote '{}': {}", output_.native(), outcome(*written_)));
    } catch (const std::exception& error) {
      say(fmt::format("error: {}", error.what()));
    }
  }

  [[nodiscard]] std::string outcome(const Trace& trace) const {
    if (options_.stopwatch) {
      const std::optional<StopwatchResult> result = read_stopwatch(trace);
      return result ? headline(result->time) : "no step was timed";
    }
    size_t steps = 0;
    for (const Process& process : trace.processes) {
      steps += Run(trace, process).timed().count;
    }
    const size_t count = trace.processes.size();
    return fmt::format("{} timed steps with GPU work{}", steps,
                       count > 1 ? fmt::format(" in {} processes", count) : "");
  }

  void warn_once(const std::vector<std::string>& problems) {
    for (const std::string& problem : problems) {
      if (warned_.insert(problem).second) {
        say("warning: " + problem);
      }
    }
  }

  const RecordOptions& options_;
  const Spool& spool_;
  const fs::path output_;
  const Trace& earlier_;
  const int run_;
  std::optional<size_t> logs_written_;
  PowerMeter meter_;
  std::optional<Trace> written_;
  std::set<std::string> warned_;
  std::future<void> writing_;
};

int supervise(Child& child, const RecordOptions& options, const Spool& spool, TraceWriter& writer) {
  std::optional<std::chrono::steady_clock::time_point> stop_at;
  for (;;) {
    if (const std::optional<int> status = child.wait_for(kPollInterval)) {
      // Once the windows have closed, a rank may fail only because another was stopped.
      return stop_at ? 0 : *status;
    }
    if (!spool.is_complete()) {
      // Opening the meter slows a running program, so that is done while CUDA starts.
      if (spool.has_marker(protocol::kCudaMarker) || !spool.logs().empty()) {
        writer.sample_power();
      }
      continue;
    }
    writer.start_if_changed();
    const auto now = std::chrono::steady_clock::now();
    if (options.stop_after_window && !stop_at) {
      stop_at = now + (rank_from_environment() ? kGraceForOtherRanks : 0s);
    }
    if (stop_at && now >= *stop_at) {
      say("the window has closed; ending the program");
      child.end_all();
      return 0;
    }
  }
}

/// Adds the run to `trace`, which holds the runs before it.
Recording record_run(const RecordOptions& options, const fs::path& output, int run, Trace& trace) {
  const Spool spool;
  const auto variables = collector_variables(options, spool);
  std::optional<Child> child;
  try {
    child.emplace(options.command, variables, options.output_to_stderr);
  } catch (const std::system_error& error) {
    say(fmt::format("error: cannot run '{}': {}", options.command.front(), error.code().message()));
    return {W_EXITCODE(error.code().value() == ENOENT ? 127 : 126, 0)};  // As a shell does.
  }
  // A reader that has gone, as in '| head', or a limit on file size must not end the launcher.
  const auto on_pipe = std::signal(SIGPIPE, SIG_IGN);
  const auto on_size_limit = std::signal(SIGXFSZ, SIG_IGN);
  TraceWriter writer(options, spool, output, trace, run);
  Recording recording{supervise(*child, options, spool, writer)};
  if (std::optional<Trace> written = writer.finish()) {
    trace = std::move(*written);
    recording.trace = output;
  }
  // The next run would inherit them.
  std::ignore = std::signal(SIGPIPE, on_pipe);
  std::ignore = std::signal(SIGXFSZ, on_size_limit);
  return recording;
}

}  // namespace

std::map<std::string, std::string> collector_variables(const RecordOptions& options,
                                                       const Spool& spool) {
  const std::string collector = preloadable_collector(options, spool);
  const char* preloaded = std::getenv("LD_PRELOAD");
  std::map<std::string, std::string> variables = {
      {"LD_PRELOAD", preloaded != nullptr ? preloaded + (":" + collector) : collector},
      {protocol::kSpoolVariable, spool.folder()},
      {protocol::kWarmupVariable, std::to_string(options.warmup_steps)},
      {protocol::kStepsVariable, std::to_string(options.timed_steps)},
      {protocol::kDurationVariable, std::to_string(options.duration.count())},
      {protocol::kLeastDurationVariable, std::to_string(options.least_duration.count())},
      {protocol::kStopwatchVariable, options.stopwatch ? "1" : "0"},
      {protocol::kBoundaryVariable, options.boundary}};
  for (const char* variable : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
    if (std::getenv(variable) == nullptr) {  // Another profiler keeps its place.
      variables[variable] = collector;
    }
  }
  return variables;
}

RecordOptions stopwatch_options() {
  return {.output = "trainlint-time.trace",
          .warmup_steps = 10,
          .timed_steps = 20,
          .least_duration = 3s,
          .stopwatch = true};
}

Recording record(const RecordOptions& options) {
  const std::optional<Rank> rank = rank_from_environment();
  const fs::path output = rank ? rank_path(options.output, rank->index) : options.output;
  check_writable(output);
  Trace trace;
  Recording recording = record_run(options, output, 0, trace);
  for (int run = 1; run < options.runs && recording.trace && recording.status == 0; ++run) {
    recording = record_run(options, output, run, trace);
  }
  return recording;
}

}  // namespace trainlint::probe
