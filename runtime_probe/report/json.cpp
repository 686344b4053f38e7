#include <nlohmann/json.hpp>

#include <cmath>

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

Json process_json(const Analysis& analysis) {
  const Process& process = analysis.run.process();
  const Summary& summary = analysis.summary;
  Json json = {{"program", process.program},
               {"versions", process.versions},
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
  }
  return json;
}

Json run_json(const Assessment& assessment) {
  Json json = {{"processes", Json::array()},
               {"problems", assessment.problems},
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
    const Judgement& judgement = assessment.judgements[index];
    Json runtime = {{"verdict", name_of(judgement.verdict)}, {"evidence", judgement.evidence}};
    set_if_known(runtime, "saving_ms_per_step", judgement.saving_ms);
    root["findings"][index]["runtime"] = std::move(runtime);
  }
  root["runtime"] = run_json(assessment);
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace trainlint::probe
