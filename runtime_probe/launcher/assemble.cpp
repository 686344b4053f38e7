#include "runtime_probe/launcher/assemble.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime_probe/error.h"
#include "runtime_probe/files.h"
#include "runtime_probe/launcher/diagnosis.h"
#include "runtime_probe/launcher/raw_log.h"
#include "runtime_probe/launcher/symbolizer.h"

namespace trainlint::probe {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMaxSourceBytes = uintmax_t{1} << 20U;

/// Calls `visit(stack, binary, address)` for each frame, with the address of its call.
template <typename Visit>
void for_each_frame(const RawLog& log, Visit visit) {
  for (size_t stack = 0; stack < log.return_addresses.size(); ++stack) {
    for (const uint64_t address : log.return_addresses[stack]) {
      for (const RawLog::Module& module : log.modules) {
        if (module.begin <= address && address < module.end) {
          visit(stack, module.path, address - module.bias - 1);
        }
      }
    }
  }
}

/// A binary built elsewhere names its sources by paths that may exist here only in part.
std::optional<fs::path> find_source(fs::path path) {
  std::error_code ignored;
  while (!path.empty() && !fs::is_regular_file(path, ignored)) {
    path = path.lexically_relative(*path.begin());
    if (path == ".") {
      return std::nullopt;
    }
  }
  return path.empty() ? std::nullopt : std::optional(path);
}

class Assembler {
 public:
  explicit Assembler(const Spool& spool) : spool_(spool) {}

  Trace run(const std::vector<PowerReadings>& power, const RecordOptions& options) && {
    std::vector<RawLog> logs;
    for (const fs::path& file : spool_.logs()) {
      logs.push_back(decode_log(read_file(file, "collector's log")));
    }
    symbolize_all(logs);
    for (RawLog& log : logs) {
      add_frames(log);
      add_power(power, log);
      std::ranges::move(diagnose_process(log, spool_, options),
                        std::back_inserter(log.process.problems));
      trace_.processes.push_back(std::move(log.process));
    }
    std::ranges::stable_sort(trace_.processes, {}, &Process::rank);
    std::ranges::move(diagnose_run(spool_, options), std::back_inserter(trace_.problems));
    add_sources();
    return std::move(trace_);
  }

 private:
  /// Ranks share a binary, and reading its debug information is the slow part.
  void symbolize_all(const std::vector<RawLog>& logs) {
    std::map<fs::path, std::set<uint64_t>> wanted;
    for (const RawLog& log : logs) {
      for_each_frame(log, [&](size_t /*stack*/, const fs::path& binary, uint64_t address) {
        wanted[binary].insert(address);
      });
    }
    for (const auto& [binary, addresses] : wanted) {
      try {
        frames_[binary] = symbolize(binary, addresses, spool_.folder());
      } catch (const Error& error) {
        trace_.problems.emplace_back(error.what());
      }
    }
  }

  void add_frames(RawLog& log) {
    for_each_frame(log, [&](size_t stack, const fs::path& binary, uint64_t address) {
      for (const Frame& frame : frames_[binary][address]) {
        log.process.stacks[stack].frames.push_back(frame);
        log.process.has_debug_info = true;
        binary_of_source_.try_emplace(frame.file, binary);
      }
    });
  }

  void add_sources() {
    std::vector<std::string> missing;
    std::vector<std::string> newer;
    for (const auto& [file, binary] : binary_of_source_) {
      std::error_code ignored;
      const std::optional<fs::path> path = find_source(file);
      std::optional<std::string> text;
      if (path && fs::file_size(*path, ignored) <= kMaxSourceBytes) {
        text = try_read_file(*path);
      }
      if (!path || !text) {
        missing.push_back(file);
        continue;
      }
      trace_.sources[file] = std::move(*text);
      if (fs::last_write_time(*path, ignored) > fs::last_write_time(binary, ignored)) {
        newer.push_back(file);
      }
    }
    report_sources(missing,
                   "could not be copied into the trace, so later edits will go unnoticed; record "
                   "from the project's folder");
    report_sources(newer, "changed after the build, so lines may be off; rebuild and record again");
  }

  void report_sources(const std::vector<std::string>& files, std::string_view what) {
    if (!files.empty()) {
      const std::string more =
          files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : "";
      trace_.problems.push_back(fmt::format("'{}'{} {}", files.front(), more, what));
    }
  }

  const Spool& spool_;
  Trace trace_;
  std::map<fs::path, FramesByAddress> frames_;
  std::map<std::string, fs::path> binary_of_source_;
};

}  // namespace

Trace assemble_trace(const Spool& spool, const std::vector<PowerReadings>& power,
                     const RecordOptions& options) {
  return Assembler(spool).run(power, options);
}

}  // namespace trainlint::probe
