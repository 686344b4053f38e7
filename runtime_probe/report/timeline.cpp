#include "runtime_probe/report/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <vector>

#include "runtime_probe/report/markup.h"
#include "runtime_probe/report/wording.h"

namespace trainlint::probe {
namespace {

constexpr double kLeft = 110;
constexpr double kWidth = 930;
constexpr double kTop = 26;
constexpr double kLaneHeight = 30;
constexpr double kLetterWidth = 6.6;

struct Bar {
  Nanoseconds begin = 0;
  Nanoseconds end = 0;
  std::string_view style;
  std::string name;
  uint32_t stack = 0;
  bool labelled = false;
};

struct Lane {
  std::string name;
  std::vector<Bar> bars;
};

/// Steps are found at backward(), but read better from one weight update to the next.
Step shown_step(const Run& run, Shown shown) {
  const auto all = std::span(run.process().steps).subspan(run.timed().first, run.timed().count);
  std::vector<Step> steps(all.begin(), all.end());
  std::map<size_t, Nanoseconds> last_update;
  for (const HostEvent& event : run.process().host) {
    if (event.kind == HostKind::kUpdate && run.timed().holds(run.step_at(event.begin))) {
      last_update[run.step_at(event.begin)] = event.end;
    }
  }
  if (last_update.size() > 1 && last_update.size() == steps.size()) {
    steps.clear();
    for (auto next = ++last_update.begin(); next != last_update.end(); ++next) {
      steps.push_back({Phase::kTimed, std::prev(next)->second, next->second});
    }
  }
  std::ranges::sort(steps, {}, [](const Step& step) { return step.end - step.begin; });
  Step step = shown == Shown::kLongestStep ? steps.back() : steps[steps.size() / 2];
  step.end = std::max(step.end, step.begin + 1);
  return step;
}

std::vector<Lane> lanes_of(const Run& run) {
  Lane ranges{"NVTX"};
  Lane host{"Host"};
  Lane calls{"CUDA calls"};
  Lane waits{"Waits"};
  std::map<std::pair<uint32_t, uint32_t>, Lane> streams;
  for (const HostEvent& event : run.process().host) {
    if (!is_cuda_call(event.kind)) {
      (event.kind == HostKind::kRange ? ranges : host)
          .bars.push_back({event.begin, event.end,
                           event.kind == HostKind::kClock ? "clock" : "span",
                           event_name(run, event), event.stack, true});
    }
  }
  for (const Call& call : run.calls()) {
    if (!blocks(run, call)) {
      calls.bars.push_back(
          {call.event->begin, call.event->end, "call", event_name(run, *call.event), call.stack});
    }
    for (const GpuEvent* work : call.work) {
      streams[{work->device, work->stream}].bars.push_back(
          {work->begin, work->end, work->kind == GpuKind::kKernel ? "kernel" : "copy",
           work_name(run, *work), call.stack});
    }
  }
  for (const Wait& wait : find_waits(run, run.calls())) {
    const std::string place =
        std::filesystem::path(location(run.stack(wait.first->stack))).filename();
    waits.bars.push_back({wait.begin(), wait.end(), "wait",
                          place.empty() ? std::string(describe(wait.kind)) : place,
                          wait.first->stack, true});
  }
  std::vector<Lane> lanes = {std::move(host), std::move(calls), std::move(waits)};
  if (!ranges.bars.empty()) {
    lanes.insert(lanes.begin(), std::move(ranges));
  }
  for (auto& [key, lane] : streams) {
    lane.name =
        streams.size() > 1 ? fmt::format("GPU {}, stream {}", key.first, key.second) : "GPU";
    lanes.push_back(std::move(lane));
  }
  return lanes;
}

class Drawing {
 public:
  Drawing(const Run& run, Shown shown) : run_(run), step_(shown_step(run, shown)) {}

  std::string draw() && {
    const std::vector<Lane> lanes = lanes_of(run_);
    const double height = kTop + (kLaneHeight * static_cast<double>(lanes.size()));
    svg_ = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="Timeline of one step">)",
                       kLeft + kWidth + 20, height);
    draw_axis(height);
    double top = kTop;
    for (const Lane& lane : lanes) {
      svg_ += fmt::format(R"(<text x="0" y="{}">{}</text>)", top + 16, escaped(lane.name));
      last_left_ = 0;
      for (const Bar& bar : lane.bars) {
        draw_bar(bar, top);
      }
      top += kLaneHeight;
    }
    return svg_ + "</svg>\n";
  }

 private:
  [[nodiscard]] double x_of(Nanoseconds time) const {
    const Nanoseconds offset = std::clamp(time, step_.begin, step_.end) - step_.begin;
    return kLeft + (kWidth * to_ms(offset) / to_ms(step_.end - step_.begin));
  }

  void draw_axis(double height) {
    const Nanoseconds length = step_.end - step_.begin;
    Nanoseconds tick = 1;
    for (int turn = 0; length / tick > 10; ++turn) {
      tick = turn % 3 == 1 ? tick * 5 / 2 : tick * 2;  // 1, 2, 5, 10
    }
    for (Nanoseconds time = 0; time <= length; time += tick) {
      svg_ += fmt::format(R"(<line x1="{0:.1f}" x2="{0:.1f}" y1="18" y2="{1}"/>)"
                          R"(<text x="{0:.1f}" y="12" text-anchor="middle">{2:g} ms</text>)",
                          x_of(step_.begin + time), height, to_ms(time));
    }
  }

  void draw_bar(const Bar& bar, double top) {
    if (bar.end < step_.begin || bar.begin > step_.end) {
      return;
    }
    const double left = x_of(bar.begin);
    const double width = std::max(bar.style == "clock" ? 2.0 : 0.6, x_of(bar.end) - left);
    // A long step has thousands of bars that would fall on each other.
    if (width < 1 && std::abs(left - last_left_) < 1) {
      return;
    }
    last_left_ = left;
    svg_ += fmt::format(R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="24"><title>{})"
                        "\n{:.3f} ms\n{}</title></rect>\n",
                        bar.style, left, top, width, escaped(bar.name), to_ms(bar.end - bar.begin),
                        escaped(location(run_.stack(bar.stack))));
    if (bar.labelled && width > (kLetterWidth * static_cast<double>(bar.name.size())) + 8) {
      svg_ += fmt::format(R"(<text class="label" x="{:.1f}" y="{}">{}</text>)", left + 4, top + 16,
                          escaped(bar.name));
    }
  }

  const Run& run_;
  const Step step_;
  std::string svg_;
  double last_left_ = 0;
};

}  // namespace

std::string render_timeline(const Analysis& analysis, Shown shown) {
  return Drawing(analysis.run, shown).draw();
}

}  // namespace trainlint::probe
