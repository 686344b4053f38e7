#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "runtime_probe/analysis/memory.h"
#include "runtime_probe/analysis/profile.h"
#include "runtime_probe/analysis/step_time.h"
#include "runtime_probe/report/formats.h"

namespace trainlint::probe {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double value) { return std::round(value * 1000) / 1000; }

void set_if_known(Json& json, const char* key, const std::optional<double>& value) {
  if (value) {
    json[key] = rounded(*value);
  }
}

Json range_json(const Range& range) { return {rounded(range.low), rounded(range.high)}; }

Json costs_json(const std::vector<Cost>& costs, bool has_host_time) {
  constexpr size_t kMostRows = 100;
  Json rows = Json::array();
  for (const Cost& cost : std::span(costs).first(std::min(costs.size(), kMostRows))) {
    Json row = {{"name", cost.label},
                {"ms_per_step", rounded(cost.total_ms())},
                {"gpu_ms_per_step", rounded(cost.busy_ms)},
                {"launches_per_step", rounded(cost.count)}};
    if (has_host_time) {
      row["host_ms_per_step"] = rounded(cost.host_ms);
    }
    if (!cost.place.file.empty()) {
      row.update({{"file", cost.place.file},
                  {"line", cost.place.line},
                  {"is_host_work_before", cost.is_work_before}});
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

Json judgement_json(const Judgement& judgement) {
  Json json = {{"verdict", name_of(judgement.verdict)}, {"evidence", judgement.evidence}};
  set_if_known(json, "saving_ms_per_step", judgement.saving_ms);
  if (judgement.saving_range) {
    json["saving_range_ms_per_step"] = range_json(*judgement.saving_range);
  }
  if (judgement.verdict == Verdict::kConfirmed && judgement.worth()) {
    json["pays"] = judgement.standing == Standing::kListed;
  }
  return json;
}

Json run_findings_json(const Assessment& assessment) {
  Json rows = Json::array();
  for (const auto& [finding, judgement] : assessment.run_findings) {
    rows.push_back({{"rule", finding.rule},
                    {"level", finding.level},
                    {"file", finding.file},
                    {"line", finding.line},
                    {"message", finding.message},
                    {"help", finding.help},
                    {"runtime", judgement_json(judgement)}});
  }
  return rows;
}

Json next_steps_json(const Assessment& assessment) {
  Json rows = Json::array();
  for (const NextStep& step : assessment.next_steps) {
    Json places = Json::array();
    for (const Frame& place : step.places) {
      places.push_back({{"file", place.file}, {"line", place.line}});
    }
    rows.push_back({{"rule", step.rule},
                    {"action", step.action},
                    {"places", std::move(places)},
                    {"saving_range_ms_per_step", range_json(step.saving)}});
  }
  return rows;
}

Json process_json(const Analysis& analysis) {
  const Process& process = analysis.run.process();
  const Summary& summary = analysis.summary;
  Json json = {{"program", process.program},
               {"versions", process.versions},
               {"boundary", process.boundary},
               {"timed_steps", analysis.run.timed().count}};
  if (process.rank) {
    json["rank"] = *process.rank;
  }
  if (analysis.has_steps()) {
    json["step_ms"] = rounded(summary.step_ms);
    set_if_known(json, "untraced_step_ms", summary.plain_step_ms);
    json["gpu_busy_share"] = rounded(summary.share(summary.gpu_busy_ms));
    json["bound"] = summary.bound == Bound::kGpu ? "gpu" : describe(summary.bound);
    json["launches_per_step"] = rounded(summary.launches);
    json["waits_per_step"] = rounded(summary.waits);
    json["replayed_step_ms"] = rounded(analysis.replay.step_ms());
    json["phases"] = costs_json(costs_by_part(analysis), true);
    json["lines"] = costs_json(ranked(costs_by_line(analysis)), true);
    json["kernels"] = costs_json(ranked(costs_by_kernel(analysis)), false);
  }
  if (summary.uneven) {
    json["uneven"] = {{"usual_step_ms", rounded(summary.uneven->usual_ms)},
                      {"long_steps", summary.uneven->long_steps},
                      {"long_step_ms", rounded(summary.uneven->long_ms)},
                      {"share", rounded(summary.uneven->share)}};
  }
  if (const std::optional<Memory> memory = gpu_memory(process)) {
    json["memory"] = {{"peak_bytes", std::llround(memory->peak)},
                      {"reserved_bytes", std::llround(memory->reserved)},
                      {"growth_bytes_per_step", std::llround(memory->growth)}};
  }
  return json;
}

Json run_json(const Assessment& assessment) {
  Json json = {{"processes", Json::array()},
               {"problems", assessment.problems},
               {"findings", run_findings_json(assessment)},
               {"next_steps", next_steps_json(assessment)},
               {"unreported_waits", Json::array()}};
  for (const Analysis& analysis : assessment.analyses) {
    json["processes"].push_back(process_json(analysis));
  }
  if (const std::optional<StopwatchResult> stopwatch = read_stopwatch(*assessment.trace)) {
    json["stopwatch"] = {{"step_ms", stopwatch->time.ms},
                         {"error_ms", stopwatch->time.error_ms},
                         {"noise_ms", stopwatch->time.noise_ms},
                         {"steps", stopwatch->time.steps},
                         {"runs", stopwatch->time.runs}};
  }
  for (const UnreportedWait& wait : assessment.unreported_waits) {
    json["unreported_waits"].push_back({{"file", wait.file},
                                        {"line", wait.line},
                                        {"kind", describe(wait.kind)},
                                        {"waits_per_step", rounded(wait.per_step)},
                                        {"saving_ms_per_step", rounded(wait.saving_ms)}});
  }
  set_if_known(json, "confirmed_waits_saving_ms_per_step", assessment.confirmed_waits_saving_ms);
  set_if_known(json, "all_waits_saving_ms_per_step", assessment.all_waits_saving_ms);
  return json;
}

}  // namespace

std::string render_json(const Assessment& assessment) {
  const std::string& linted = assessment.lint->json;
  Json root =
      linted.empty() ? Json{{"version", 1}, {"findings", Json::array()}} : Json::parse(linted);
  for (size_t index = 0; index < assessment.judgements.size(); ++index) {
    root["findings"][index]["runtime"] = judgement_json(assessment.judgements[index]);
  }
  root["runtime"] = run_json(assessment);
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace trainlint::probe
