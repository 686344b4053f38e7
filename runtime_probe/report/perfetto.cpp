#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <map>

#include "runtime_probe/report/formats.h"
#include "runtime_probe/report/wording.h"

namespace trainlint::probe {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array kPhaseNames = {"warm-up", "untraced", "settling", "detailed", "timed"};

double microseconds(Nanoseconds time) { return static_cast<double>(time) / 1e3; }

class ProcessWriter {
 public:
  ProcessWriter(const Run& run, int pid, Json& events) : run_(run), pid_(pid), events_(events) {}

  void write() {
    events_.push_back(
        {{"ph", "M"}, {"name", "process_name"}, {"pid", pid_}, {"args", {{"name", run_.label()}}}});
    for (const Step& step : run_.process().steps) {
      const char* phase = kPhaseNames.at(static_cast<size_t>(step.phase));
      add("steps", fmt::format("{} step", phase), step.begin, step.end, 0);
    }
    for (const HostEvent& event : run_.process().host) {
      if (!is_cuda_call(event.kind)) {
        const char* lane = event.kind == HostKind::kRange ? "NVTX ranges of thread" : "thread";
        add(fmt::format("{} {}", lane, event.thread), event_name(run_, event), event.begin,
            event.end, event.stack);
      }
    }
    for (const Call& call : run_.calls()) {
      add_call(call);
    }
  }

 private:
  void add_call(const Call& call) {
    const HostEvent& event = *call.event;
    Json& launch = add(fmt::format("thread {}", event.thread), event_name(run_, event), event.begin,
                       event.end, call.stack);
    const auto flow = (int64_t{pid_} << 32U) + event.correlation;
    if (!call.work.empty()) {
      launch.update({{"bind_id", flow}, {"flow_out", true}});
    }
    for (const GpuEvent* work : call.work) {
      add(fmt::format("GPU {} stream {}", work->device, work->stream), work_name(run_, *work),
          work->begin, work->end, call.stack)
          .update({{"bind_id", flow}, {"flow_in", true}});
    }
  }

  Json& add(const std::string& lane, const std::string& name, Nanoseconds begin, Nanoseconds end,
            uint32_t stack) {
    const auto [entry, is_new] = lanes_.try_emplace(lane, (pid_ * 1000) + lanes_.size() + 1);
    if (is_new) {
      events_.push_back({{"ph", "M"},
                         {"name", "thread_name"},
                         {"pid", pid_},
                         {"tid", entry->second},
                         {"args", {{"name", lane}}}});
    }
    events_.push_back({{"ph", "X"},
                       {"name", name},
                       {"pid", pid_},
                       {"tid", entry->second},
                       {"ts", microseconds(begin)},
                       {"dur", microseconds(end - begin)}});
    if (const std::string source = location(run_.stack(stack)); !source.empty()) {
      events_.back()["args"] = {{"source", source}};
    }
    return events_.back();
  }

  const Run& run_;
  int pid_;
  Json& events_;
  std::map<std::string, size_t> lanes_;
};

}  // namespace

std::string render_perfetto(const Assessment& assessment) {
  Json events = Json::array();
  int pid = 0;
  for (const Analysis& analysis : assessment.analyses) {
    ProcessWriter(analysis.run, ++pid, events).write();
  }
  const Json root = {{"traceEvents", std::move(events)}};
  return root.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace trainlint::probe
