#include "runtime_probe/launcher/quiet_run.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <optional>
#include <system_error>
#include <utility>

#include "runtime_probe/collector/protocol.h"
#include "runtime_probe/files.h"
#include "runtime_probe/launcher/assemble.h"
#include "runtime_probe/launcher/child.h"
#include "runtime_probe/launcher/raw_log.h"
#include "runtime_probe/launcher/spool.h"
#include "runtime_probe/launcher/terminal.h"

namespace trainlint::probe {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto kPollInterval = 20ms;
// A program that catches SIGTERM gets this long, on each of many runs.
constexpr auto kGrace = 10s;

/// On a terminal, build tools would shorten their lines and redraw them.
enum class Output : uint8_t { kFile, kTerminal };

std::string end_of(const fs::path& log) {
  constexpr std::streamoff kKeptBytes = 1 << 18;
  std::ifstream file(log, std::ios::binary | std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, static_cast<std::streamoff>(file.tellg()) - kKeptBytes));
  return {std::istreambuf_iterator<char>(file), {}};
}

Ending ending_of(int status) {
  if (status == 0) {
    return {};
  }
  return {Ending::Kind::kFailed, WIFSIGNALED(status)
                                     ? fmt::format("was ended by signal {} ({})", WTERMSIG(status),
                                                   strsignal(WTERMSIG(status)))
                                     : fmt::format("exited with code {}", WEXITSTATUS(status))};
}

Ending supervise(Child& child, const Spool& spool, const Supervision& supervision) {
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    const std::optional<int> status = child.wait_for(kPollInterval);
    if (supervision.goes_on && !supervision.goes_on()) {
      return {Ending::Kind::kCancelled};
    }
    if (status) {
      return ending_of(*status);
    }
    if (spool.is_complete()) {
      return {};
    }
    if (std::chrono::steady_clock::now() - start > supervision.time_limit) {
      return {Ending::Kind::kTimedOut,
              fmt::format("was not done after {:.0f} s", supervision.time_limit.count())};
    }
  }
}

Ending run(const std::vector<std::string>& command,
           const std::map<std::string, std::string>& variables, const Spool& spool,
           const Supervision& supervision, Output output) {
  const fs::path log = spool.folder() / "output";
  std::optional<Terminal> terminal;
  if (output == Output::kTerminal) {
    terminal.emplace(log);
  }
  std::optional<Child> child;
  try {
    child.emplace(command, variables, terminal ? terminal->device() : log);
  } catch (const std::system_error& error) {
    return {Ending::Kind::kFailed, "could not be started: " + error.code().message()};
  }
  Ending ending = supervise(*child, spool, supervision);
  child->end_all(kGrace);
  // Until it has gone, it holds its GPU memory.
  const auto deadline = std::chrono::steady_clock::now() + kGrace;
  while (!child->wait_for(kPollInterval) && std::chrono::steady_clock::now() < deadline) {
  }
  terminal.reset();
  ending.output = as_shown(end_of(log));
  return ending;
}

}  // namespace

Ending run_quietly(const std::vector<std::string>& command, const Supervision& supervision) {
  return run(command, {}, Spool(), supervision, Output::kFile);
}

QuietRun record_quietly(const RecordOptions& options, const Conditions& conditions,
                        const Supervision& supervision) {
  const Spool spool;
  std::map<std::string, std::string> variables = collector_variables(options, spool);
  variables.insert(conditions.variables.begin(), conditions.variables.end());
  // Nobody types on its terminal, so a wrapper's `git diff` must not wait in a pager.
  variables["PAGER"] = variables["GIT_PAGER"] = "cat";
  variables[protocol::kSeedVariable] = std::to_string(conditions.seed);
  if (conditions.reads_values) {
    variables[protocol::kValuesVariable] = "1";
  }
  QuietRun result{run(options.command, variables, spool, supervision, Output::kTerminal)};
  if (result.ending.kind == Ending::Kind::kCancelled) {
    return result;
  }
  result.trace = assemble_trace(spool, {}, options);
  for (Process& process : result.trace.processes) {
    process.stopwatch_run = options.stopwatch ? std::optional(0) : std::nullopt;
  }
  std::optional<std::pair<int, int64_t>> best;
  for (const fs::path& file : spool.logs()) {
    RawLog log = decode_log(read_file(file, "collector's log"));
    for (const RawLog::Module& module : log.modules) {
      result.binaries.push_back(module.path);
    }
    // A wrapper may have run some short program too.
    const std::pair order(log.process.rank.value_or(0), -std::ssize(log.process.steps));
    if (!best || order < *best) {
      best = order;
      result.values = std::move(log.values);
    }
  }
  return result;
}

}  // namespace trainlint::probe
