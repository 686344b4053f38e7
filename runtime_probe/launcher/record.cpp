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
#include "runtime_probe/launcher/spool.h"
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

/// The folder of the collector's libraries, in a build tree or an installation.
fs::path find_collector_folder() {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : {TRAINLINT_BUILT_COLLECTOR, TRAINLINT_INSTALLED_COLLECTOR}) {
    if (fs::exists(programs / relative / protocol::kCollectorFile)) {
      return fs::canonical(programs / relative);
    }
  }
  throw Error(fmt::format(
      "cannot record: {} is missing, as it is where the build found no CUPTI; install the CUDA "
      "toolkit, or set CUDAToolkit_ROOT, and build again",
      protocol::kCollectorFile));
}

fs::path preloadable_collector(const Spool& spool) {
  fs::path folder = find_collector_folder();
  // LD_PRELOAD has no way to quote these.
  if (folder.native().find_first_of(" :") != std::string::npos) {
    fs::create_directory_symlink(folder, spool.folder() / "lib");
    folder = spool.folder() / "lib";
  }
  return folder / protocol::kCollectorFile;
}

std::map<std::string, std::string> collector_variables(const RecordOptions& options,
                                                       const Spool& spool) {
  const std::string collector = preloadable_collector(spool);
  const char* preloaded = std::getenv("LD_PRELOAD");
  std::map<std::string, std::string> variables = {
      {"LD_PRELOAD", preloaded != nullptr ? preloaded + (":" + collector) : collector},
      {protocol::kSpoolVariable, spool.folder()},
      {protocol::kWarmupVariable, std::to_string(options.warmup_steps)},
      {protocol::kStepsVariable, std::to_string(options.timed_steps)},
      {protocol::kDurationVariable, std::to_string(options.duration.count())}};
  for (const char* variable : {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}) {
    if (std::getenv(variable) == nullptr) {  // Another profiler keeps its place.
      variables[variable] = collector;
    }
  }
  return variables;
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
  TraceWriter(const RecordOptions& options, const Spool& spool, fs::path output)
      : options_(options), spool_(spool), output_(std::move(output)) {}

  void sample_power() { meter_.sample(); }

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

  /// Returns whether the trace was written.
  bool finish() {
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
      Trace trace = assemble_trace(spool_, power);
      trace.command = options_.command;
      trace.world_size = rank_from_environment().value_or(Rank{}).world_size;
      warn_once(trace.problems);
      size_t steps = 0;
      for (const Process& process : trace.processes) {
        warn_once(process.problems);
        steps += Run(trace, process).timed().count;
      }
      write_file(output_, serialize_trace(trace));
      written_ = true;
      const size_t count = trace.processes.size();
      say(fmt::format("wrote '{}': {} timed steps with GPU work{}", output_.native(), steps,
                      count > 1 ? fmt::format(" in {} processes", count) : ""));
    } catch (const std::exception& error) {
      say(fmt::format("error: {}", error.what()));
    }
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
  std::optional<size_t> logs_written_;
  PowerMeter meter_;
  bool written_ = false;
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

}  // namespace

Recording record(const RecordOptions& options) {
  const std::optional<Rank> rank = rank_from_environment();
  const fs::path output = rank ? rank_path(options.output, rank->index) : options.output;
  check_writable(output);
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
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  TraceWriter writer(options, spool, output);
  const int status = supervise(*child, options, spool, writer);
  return {status, writer.finish() ? std::optional(output) : std::nullopt};
}

}  // namespace trainlint::probe
