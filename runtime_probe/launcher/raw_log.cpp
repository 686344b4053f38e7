#include "runtime_probe/launcher/raw_log.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "runtime_probe/collector/protocol.h"
#include "runtime_probe/symbol_names.h"

namespace trainlint::probe {
namespace {

using protocol::Record;
using protocol::RecordType;

class Decoder {
 public:
  void add(const Record& record, std::string_view payload) {
    Process& process = log_.process;
    if (record.name >= process.names.size() || record.stack >= process.stacks.size()) {
      ++process.lost_records;
      return;
    }
    switch (record.type) {
      case RecordType::kFact:
        add_fact(payload);
        break;
      case RecordType::kProblem:
        process.problems.emplace_back(payload);
        break;
      case RecordType::kName:
        process.names.push_back(demangled(std::string(payload)));
        break;
      case RecordType::kModule:
        log_.modules.push_back({payload, record.begin, record.end, record.size});
        break;
      case RecordType::kStack:
        add_stack(payload);
        break;
      case RecordType::kCallee:
        process.stacks[record.stack].callee = bare_function_name(process.names[record.name]);
        break;
      case RecordType::kStep:
        add_step(record);
        break;
      case RecordType::kHost:
        process.host.push_back(
            {static_cast<HostKind>(record.kind), thread_number(record.lane), time(record.begin),
             time(record.end), record.name, record.stack, record.correlation,
             record.size < process.stacks.size() ? static_cast<uint32_t>(record.size) : 0});
        break;
      case RecordType::kGpu:
        process.gpu.push_back({static_cast<GpuKind>(record.kind), record.device, record.lane,
                               time(record.begin), time(record.end), record.name,
                               record.correlation, record.size, record.pageable != 0});
        break;
      case RecordType::kLost:
        process.lost_records += record.size;
        break;
      case RecordType::kNode:
        process.stacks[record.stack].makes_node = true;
        break;
      case RecordType::kMemory:
        add_memory(record);
        break;
      case RecordType::kLoss:
        values_of_step().push_back(std::bit_cast<double>(record.begin));
        break;
      case RecordType::kOutput:
        values_of_step() = {std::bit_cast<double>(record.begin), std::bit_cast<double>(record.end)};
        break;
      case RecordType::kLap:
        process.laps.push_back(
            {static_cast<uint32_t>(record.size), static_cast<Nanoseconds>(record.end)});
        break;
    }
  }

  RawLog finish() && {
    Process& process = log_.process;
    std::ranges::stable_sort(process.host, {}, &HostEvent::begin);
    std::ranges::stable_sort(process.gpu, {}, &GpuEvent::begin);
    if (!log_.modules.empty()) {
      process.program = log_.modules.front().path.filename();
    }
    if (!log_.window_closed) {
      time_settling_steps();
    }
    drop_work_without_call();
    drop_unused_names();
    return std::move(log_);
  }

 private:
  [[nodiscard]] Nanoseconds time(uint64_t clock) const {
    return clock > log_.origin ? static_cast<Nanoseconds>(clock - log_.origin) : 0;
  }

  uint32_t thread_number(uint32_t id) {
    return threads_.try_emplace(id, threads_.size()).first->second;
  }

  std::vector<double>& values_of_step() {
    log_.values.resize(log_.process.steps.size() + 1);
    return log_.values.back();
  }

  void add_fact(std::string_view fact) {
    const size_t equals = fact.find('=');
    const std::string key(fact.substr(0, equals));
    const std::string value(fact.substr(equals + 1));
    if (key == protocol::kRankFact) {
      log_.process.rank = static_cast<int>(std::strtol(value.c_str(), nullptr, 10));
    } else if (key == protocol::kBoundaryFact) {
      log_.process.boundary = value;
    } else if (key == protocol::kGpuUuidFact) {
      log_.gpu_uuid = value;
    } else {
      log_.process.versions[key] = value;
    }
  }

  void add_stack(std::string_view payload) {
    auto& addresses = log_.return_addresses.emplace_back(payload.size() / sizeof(uint64_t));
    std::memcpy(addresses.data(), payload.data(), addresses.size() * sizeof(uint64_t));
    log_.process.stacks.emplace_back();
  }

  void add_memory(const Record& record) {
    if (open_step_) {
      open_step_->held_bytes = record.begin;
      open_step_->peak_bytes = record.end;
      open_step_->reserved_bytes = record.size;
    }
  }

  void add_step(const Record& record) {
    if (open_step_) {
      open_step_->end = std::max(time(record.begin), open_step_->begin + 1);
      log_.process.steps.push_back(*open_step_);
    } else {
      log_.origin = record.begin;
    }
    open_step_ = Step{.phase = static_cast<Phase>(record.kind),
                      .begin = time(record.begin),
                      .thread = thread_number(record.lane)};
    log_.window_closed = open_step_->phase == Phase::kClosed;
  }

  /// A run that was cut short has no step to spare. Only the first after a change is left out.
  void time_settling_steps() {
    Phase previous = Phase::kWarmup;
    for (Step& step : log_.process.steps) {
      if (std::exchange(previous, step.phase) == Phase::kSettle && step.phase == Phase::kSettle) {
        step.phase = Phase::kTimed;
      }
    }
  }

  /// The GPU's records run on for a moment after the window has closed.
  void drop_work_without_call() {
    std::set<uint32_t> calls;
    for (const HostEvent& event : log_.process.host) {
      calls.insert(event.correlation);
    }
    std::erase_if(log_.process.gpu,
                  [&](const GpuEvent& work) { return !calls.contains(work.correlation); });
  }

  /// Callees' symbols and the names of CUDA calls that were never made are most of the table.
  void drop_unused_names() {
    Process& process = log_.process;
    std::vector<std::string> kept(1);
    std::map<uint32_t, uint32_t> numbers = {{0, 0}};
    const auto renumber = [&](auto& events) {
      for (auto& event : events) {
        const auto [entry, is_new] = numbers.try_emplace(event.name, kept.size());
        if (is_new) {
          kept.push_back(std::move(process.names[event.name]));
        }
        event.name = entry->second;
      }
    };
    renumber(process.host);
    renumber(process.gpu);
    process.names = std::move(kept);
  }

  RawLog log_;
  std::optional<Step> open_step_;
  std::map<uint32_t, uint32_t> threads_;
};

}  // namespace

RawLog decode_log(std::string_view bytes) {
  Decoder decoder;
  for (Record record; bytes.size() >= sizeof record;) {
    std::memcpy(&record, bytes.data(), sizeof record);
    bytes.remove_prefix(sizeof record);
    if (record.payload_bytes > bytes.size()) {
      break;
    }
    decoder.add(record, bytes.substr(0, record.payload_bytes));
    bytes.remove_prefix(record.payload_bytes);
  }
  return std::move(decoder).finish();
}

}  // namespace trainlint::probe
