#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <set>

#include "runtime_probe/error.h"
#include "runtime_probe/report/diff.h"
#include "runtime_probe/report/formats.h"
#include "runtime_probe/text.h"
#include "tests/probe/recorded.h"

namespace trainlint::probe::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class Reports : public testing::Test {
 protected:
  ScratchFolder folder;
  Trace trace = recorded("gpu_bound");
  Lint lint = recorded_findings();
};

TEST_F(Reports, TextOpensWithTheStep) {
  const std::string text = render_text(assess(trace, lint));
  EXPECT_THAT(std::string(split_lines(text).front()),
              testing::MatchesRegex("gpu_bound: .* ms per step, GPU busy .*%, bound by the GPU"));
  EXPECT_THAT(text, HasSubstr("LibTorch 2."));
  EXPECT_LT(text.find("\nconfirmed"), text.find("\nrefuted"));
}

TEST_F(Reports, TextWithoutFindingsSaysWhereTheTimeGoesAndEndsWithAdvice) {
  const std::string text = render_text(assess(trace, {}));
  size_t at = 0;
  for (const char* part : {"ms go:", "backward\n", "Costliest lines", "Costliest kernels",
                           "found in the run, saves", "What to do next:\n  1. docs/examples/"}) {
    at = text.find(part, at);
    ASSERT_NE(at, std::string::npos) << part;
  }
}

TEST_F(Reports, TextSetsApartWhatWouldNotPayAndCountsWhatDidNotRun) {
  const std::string text = render_text(assess(recorded("launch_bound"), lint));
  EXPECT_THAT(text, testing::ContainsRegex("launch_bound.cpp:25: costs [^\n]*missing-autocast"));
  EXPECT_THAT(text, HasSubstr("findings in code that this run did not reach"));
  for (const char* absent : {"\nconfirmed", "gpu_bound.cpp", "autocast,"}) {
    EXPECT_THAT(text, Not(HasSubstr(absent)));
  }
}

TEST_F(Reports, UnevenStepsAreToldAndDrawn) {
  const Trace bursts = recorded("bursts");
  EXPECT_THAT(render_text(assess(bursts, {})), HasSubstr("the steps are uneven"));
  EXPECT_THAT(render_html(assess(bursts, {})), HasSubstr("The longest step"));
}

TEST_F(Reports, HtmlCanBeFilteredByVerdictAndRule) {
  const std::string html = render_html(assess(trace, lint));
  for (const char* tag : {">all</label>", ">refuted</label>", ">sync-in-step</label>",
                          "#tag1:checked ~ article:not(.tag1)", "<article class=\"tag1 "}) {
    EXPECT_THAT(html, HasSubstr(tag));
  }
}

TEST_F(Reports, JsonOnlyAddsToTheLintersOwn) {
  json judged = json::parse(render_json(assess(trace, lint)));
  EXPECT_EQ(judged["runtime"]["processes"][0]["bound"], "gpu");
  double total = 0;
  for (const json& phase : judged["runtime"]["processes"][0]["phases"]) {
    total += phase["ms_per_step"].get<double>();
  }
  EXPECT_NEAR(total, judged["runtime"]["processes"][0]["step_ms"].get<double>(), 0.005);
  EXPECT_EQ(judged["runtime"]["next_steps"][0]["rule"], "conv-not-channels-last");
  judged.erase("runtime");
  for (json& finding : judged["findings"]) {
    const json& runtime = finding["runtime"];
    const bool has_saving = runtime["verdict"] == "confirmed" && finding["rule"] == "sync-in-step";
    EXPECT_EQ(runtime.contains("saving_ms_per_step"), has_saving);
    EXPECT_NE(runtime["evidence"], "");
    finding.erase("runtime");
  }
  EXPECT_EQ(judged, json::parse(lint.json));
}

TEST_F(Reports, HtmlHasSourceAndTimelineAndLoadsNothing) {
  const std::string html = render_html(assess(trace, lint));
  EXPECT_THAT(html, testing::ContainsRegex("<mark>[ 0-9]*total_loss \\+= loss.item&#60;double"));
  for (const char* bar : {"kernel", "wait", "span", "call"}) {
    EXPECT_THAT(html, HasSubstr(std::string("<rect class=\"") + bar));
  }
  for (const char* external : {"http:", "https:", "src=", "href=", "<script"}) {
    EXPECT_THAT(html, Not(HasSubstr(external)));
  }
}

TEST_F(Reports, UsersTextStaysText) {
  const std::string hostile = "\"'><script>alert(1)</script>\x1b[2J";
  Process& process = trace.processes.front();
  process.program = hostile;
  process.problems = {hostile};
  process.versions["GPU"] = hostile;
  for (std::string& name : process.names) {
    name += hostile;
  }
  for (Stack& stack : process.stacks) {
    stack.callee += hostile;
    for (Frame& frame : stack.frames) {
      frame.file += hostile;
    }
  }
  lint.findings = {
      {hostile, hostile, hostile, 1, 1, hostile, hostile, hostile, {{hostile, 1, hostile}}}};
  for (const std::string& html : {render_html(assess(trace, lint)), render_html(unjudged(lint))}) {
    EXPECT_THAT(html, Not(HasSubstr("<script")));
    EXPECT_THAT(html, HasSubstr("&#34;&#39;&#62;&#60;script&#62;"));
  }
  EXPECT_THAT(render_text(assess(trace, lint)), Not(HasSubstr("\x1b")));
}

TEST_F(Reports, PerfettoHasEveryKernelOnANamedTrack) {
  const json exported = json::parse(render_perfetto(assess(trace, lint)));
  std::set<int> gpu_tracks;
  size_t on_gpu = 0;
  for (const json& event : exported["traceEvents"]) {
    if (event["name"] == "thread_name" &&
        event["args"]["name"].get<std::string>().starts_with("GPU")) {
      gpu_tracks.insert(event["tid"].get<int>());
    } else if (event["ph"] == "X") {
      on_gpu += gpu_tracks.count(event["tid"]);
    }
  }
  EXPECT_EQ(on_gpu, trace.processes.front().gpu.size());
}

TEST_F(Reports, AComparisonsLinesAddUpToItsChange) {
  const Comparison comparison = compare({"slow", trace}, {"fast", recorded("gpu_bound_fixed")});
  double total = 0;
  for (const Change& line : comparison.lines) {
    total += line.ms();
  }
  EXPECT_LT(comparison.change_ms(), -5);
  EXPECT_NEAR(total, comparison.change_ms(), 1e-6);
}

TEST_F(Reports, DiffRanksLinesAndKernels) {
  Trace fixed = recorded("gpu_bound_fixed");
  fixed.processes.front().versions["driver"] = "1.2";
  const std::string text = render_diff(compare({"slow", trace}, {"fast", fixed}));
  EXPECT_THAT(text, HasSubstr("less per step"));
  EXPECT_THAT(text, HasSubstr("driver differs"));
  EXPECT_THAT(text, testing::ContainsRegex("of it idle *\n +-[^\n]*loss.backward"));
  EXPECT_THAT(text, testing::ContainsRegex("\n +-[^\n]*nchwToNhwcKernel"));
}

TEST_F(Reports, DiffOfARunWithItselfIsEmpty) {
  const std::string text = render_diff(compare({"a", trace}, {"b", trace}));
  EXPECT_THAT(text, HasSubstr("by source line, ms per step:\n  no difference"));
  EXPECT_THROW(compare({"a", trace}, {"b", {}}), Error);
}

}  // namespace
}  // namespace trainlint::probe::test
