#include "runtime_probe/trace/trace_file.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "runtime_probe/error.h"
#include "runtime_probe/files.h"

namespace trainlint::probe {

using Json = nlohmann::ordered_json;

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormat = "trainlint-trace";
// Far beyond any run, and small enough that sums of times cannot overflow.
constexpr Nanoseconds kMaxTime = Nanoseconds{1} << 52U;

// Rows are arrays of these fields, since a trace holds a great many.
auto fields(Frame& row) { return std::tie(row.file, row.line); }
auto fields(Stack& row) { return std::tie(row.callee, row.frames, row.makes_node); }
auto fields(Power& row) { return std::tie(row.watts, row.limit_watts); }
auto fields(Lap& row) { return std::tie(row.steps, row.duration); }
auto fields(Step& row) {
  return std::tie(row.phase, row.begin, row.end, row.thread, row.held_bytes, row.peak_bytes,
                  row.reserved_bytes);
}
auto fields(HostEvent& row) {
  return std::tie(row.kind, row.thread, row.begin, row.end, row.name, row.stack, row.correlation,
                  row.origin);
}
auto fields(GpuEvent& row) {
  return std::tie(row.kind, row.device, row.stream, row.begin, row.end, row.name, row.correlation,
                  row.size, row.pageable);
}

/// The fields after these were added later, so older traces lack them.
template <typename T>
constexpr size_t kRequiredFields = std::numeric_limits<size_t>::max();
template <>
constexpr size_t kRequiredFields<Stack> = 2;
template <>
constexpr size_t kRequiredFields<Step> = 3;
template <>
constexpr size_t kRequiredFields<HostEvent> = 7;

template <typename T>
concept Row = requires(T& row) { fields(row); };

/// nlohmann-json would cast a number such as 1e300 to an integer, which is undefined.
template <typename T>
void read_field(const Json& json, T& field) {
  if (json.is_number_float() && !std::is_floating_point_v<T>) {
    throw std::range_error(json.dump() + " is no integer");
  }
  json.get_to(field);
}

}  // namespace

// nlohmann-json finds these by argument-dependent lookup.
template <Row T>
static void to_json(Json& json, T row) {
  json = fields(row);
}

template <Row T>
static void from_json(const Json& json, T& row) {
  size_t index = 0;
  const auto read_next = [&](auto& field) {
    if (index < std::max(json.size(), kRequiredFields<T>)) {
      read_field(json.at(index++), field);
    }
  };
  std::apply([&](auto&... field) { (read_next(field), ...); }, fields(row));
}

static void to_json(Json& json, const Process& process) {
  json = {{"program", process.program},
          {"rank", process.rank ? Json(*process.rank) : Json()},
          {"versions", process.versions},
          {"problems", process.problems},
          {"power", process.power},
          {"lost_records", process.lost_records},
          {"has_debug_info", process.has_debug_info},
          {"names", process.names},
          {"stacks", process.stacks},
          {"steps", process.steps},
          {"host", process.host},
          {"gpu", process.gpu},
          {"boundary", process.boundary}};
  if (process.stopwatch_run) {
    json["stopwatch_run"] = *process.stopwatch_run;
    json["laps"] = process.laps;
  }
}

static void from_json(const Json& json, Process& process) {
  json.at("program").get_to(process.program);
  if (!json.at("rank").is_null()) {
    read_field(json.at("rank"), process.rank.emplace());
  }
  json.at("versions").get_to(process.versions);
  json.at("problems").get_to(process.problems);
  process.power = json.value("power", Power{});
  read_field(json.at("lost_records"), process.lost_records);
  json.at("has_debug_info").get_to(process.has_debug_info);
  json.at("names").get_to(process.names);
  json.at("stacks").get_to(process.stacks);
  json.at("steps").get_to(process.steps);
  json.at("host").get_to(process.host);
  json.at("gpu").get_to(process.gpu);
  process.boundary = json.value("boundary", process.boundary);
  if (json.contains("stopwatch_run")) {
    read_field(json.at("stopwatch_run"), process.stopwatch_run.emplace());
    json.at("laps").get_to(process.laps);
  }
}

namespace {

template <typename T, typename Check>
bool rows_are_sound(const std::vector<T>& rows, Check check) {
  return std::ranges::is_sorted(rows, {}, &T::begin) &&
         std::ranges::all_of(rows, [&](const T& row) {
           return 0 <= row.begin && row.begin <= row.end && row.end < kMaxTime && check(row);
         });
}

bool is_sound(const Process& process) {
  const size_t names = process.names.size();
  const size_t stacks = process.stacks.size();
  const auto is_sound_lap = [](const Lap& lap) {
    return lap.steps > 0 && 0 <= lap.duration && lap.duration < kMaxTime;
  };
  return names > 0 && stacks > 0 && std::ranges::all_of(process.laps, is_sound_lap) &&
         rows_are_sound(process.steps,
                        [](const Step& step) {
                          return step.phase < Phase::kClosed && step.begin < step.end;
                        }) &&
         rows_are_sound(process.host,
                        [&](const HostEvent& event) {
                          return event.kind <= HostKind::kRange && event.name < names &&
                                 event.stack < stacks && event.origin < stacks;
                        }) &&
         rows_are_sound(process.gpu, [&](const GpuEvent& event) {
           return event.kind <= GpuKind::kFill && event.name < names;
         });
}

Trace trace_from(const Json& json, std::string_view file_name) {
  int version = 0;
  read_field(json.at("version"), version);
  if (version != kTraceVersion) {
    throw Error(fmt::format(
        "'{}' is a trace of version {}, and this program reads version {}; record and read with "
        "the same release of trainlint",
        file_name, version, kTraceVersion));
  }
  Trace trace;
  json.at("command").get_to(trace.command);
  json.at("problems").get_to(trace.problems);
  json.at("sources").get_to(trace.sources);
  json.at("processes").get_to(trace.processes);
  read_field(json.value("world_size", Json(0)), trace.world_size);
  if (!std::ranges::all_of(trace.processes, is_sound)) {
    throw Error(fmt::format(
        "the trace '{}' is damaged (an event is out of order or range); copy or record it again",
        file_name));
  }
  return trace;
}

Trace read_trace(const fs::path& file) {
  return parse_trace(read_file(file, "trace"), file.native());
}

std::map<unsigned, fs::path> rank_files(const fs::path& path) {
  const std::string prefix = path.filename().native() + ".rank";
  std::error_code error;
  std::map<unsigned, fs::path> files;
  for (const auto& entry : fs::directory_iterator(fs::absolute(path).parent_path(), error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix)) {
      continue;
    }
    unsigned rank = 0;
    const char* const end = name.data() + name.size();
    const auto [stop, failure] = std::from_chars(name.data() + prefix.size(), end, rank);
    if (failure == std::errc() && stop == end) {
      files[rank] = path.parent_path() / name;
    }
  }
  return files;
}

/// The files of the latest run that was told to write to `path`.
std::vector<fs::path> files_of(const fs::path& path) {
  const auto written = [](const fs::path& file) {
    std::error_code ignored;
    return fs::last_write_time(file, ignored);
  };
  const std::map<unsigned, fs::path> ranks = rank_files(path);
  const auto newest =
      std::ranges::max_element(ranks, {}, [&](const auto& rank) { return written(rank.second); });
  if (ranks.empty() || written(path) > written(newest->second)) {
    return {path};
  }
  const int world_size = read_trace(newest->second).world_size;
  std::vector<fs::path> files;
  for (const auto& [rank, file] : ranks) {
    if (world_size <= 0 || std::cmp_less(rank, world_size)) {
      files.push_back(file);
    }
  }
  return files;
}

void merge(Trace from, Trace& into) {
  if (into.command.empty()) {
    into.command = std::move(from.command);
  }
  for (std::string& problem : from.problems) {
    if (std::ranges::find(into.problems, problem) == into.problems.end()) {
      into.problems.push_back(std::move(problem));
    }
  }
  into.sources.merge(from.sources);
  std::ranges::move(from.processes, std::back_inserter(into.processes));
}

}  // namespace

std::string serialize_trace(const Trace& trace) {
  const Json json = {{"format", kFormat},
                     {"version", kTraceVersion},
                     {"command", trace.command},
                     {"problems", trace.problems},
                     {"sources", trace.sources},
                     {"processes", trace.processes},
                     {"world_size", trace.world_size}};
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Trace parse_trace(std::string_view text, std::string_view file_name) {
  if (text.substr(0, 64).find(kFormat) == std::string_view::npos) {
    throw Error(fmt::format("'{}' is {}; record one with 'trainlint-probe -o TRACE -- COMMAND'",
                            file_name,
                            text.empty() ? "empty, not a trace" : "not a trainlint trace"));
  }
  try {
    return trace_from(Json::parse(text), file_name);
  } catch (const Json::parse_error& error) {
    throw Error(fmt::format("the trace '{}' is {} at byte {}; copy or record it again", file_name,
                            error.byte > text.size() ? "cut short" : "damaged",
                            std::min(error.byte, text.size())));
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(fmt::format("the trace '{}' is damaged ({}); copy or record it again", file_name,
                            error.what()));
  }
}

fs::path rank_path(const fs::path& path, int rank) {
  return fmt::format("{}.rank{}", path.native(), rank);
}

Trace read_traces(std::span<const fs::path> paths) {
  Trace run;
  for (const fs::path& path : paths) {
    if (path.empty()) {
      throw Error("the trace's path is empty");
    }
    for (const fs::path& file : files_of(path)) {
      merge(read_trace(file), run);
    }
  }
  std::ranges::stable_sort(run.processes, {}, &Process::rank);
  return run;
}

}  // namespace trainlint::probe
