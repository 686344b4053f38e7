#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "runtime_probe/files.h"
#include "runtime_probe/report/formats.h"
#include "runtime_probe/report/markup.h"
#include "runtime_probe/report/tables.h"
#include "runtime_probe/report/timeline.h"
#include "runtime_probe/report/wording.h"
#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

constexpr uint32_t kContextLines = 2;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>trainlint report</title>
<style>
:root { color-scheme: light dark; --text: #1c2128; --dim: #59636e; --line: #d1d9e0;
  --panel: #f6f8fa; --mark: #fff3c4; --page: #fff; }
@media (prefers-color-scheme: dark) { :root { --text: #e6edf3; --dim: #9198a1; --line: #3d444d;
  --panel: #161b22; --mark: #4a3d10; --page: #0d1117; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--text); background: var(--page);
  max-width: 1060px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h1 { font-size: 1.5em; margin: .6em 0 .2em; }
h2 { font-size: 1.15em; margin: 1.6em 0 .5em; }
h3 { font-size: 1em; margin: 0; }
p { margin: .35em 0; }
.dim { color: var(--dim); font-weight: normal; }
.problem { border-left: 4px solid #bf8700; background: var(--panel); padding: .4em .8em; }
article { border: 1px solid var(--line); border-radius: 6px; padding: .8em 1em; margin: .8em 0; }
.saving { float: right; }
.badge { color: #fff; background: #59636e; border-radius: 1em; padding: .1em .7em;
  margin-right: .5em; font-size: .85em; }
.confirmed { background: #cf222e; } .inconclusive { background: #9a6700; }
.refuted { background: #1a7f37; }
pre { background: var(--panel); padding: .5em 0; margin: .5em 0; overflow-x: auto;
  font-size: 13px; tab-size: 4; }
pre span, pre mark { display: block; } mark { background: var(--mark); color: inherit; }
svg { width: 100%; font-size: 12px; } svg text { fill: var(--dim); pointer-events: none; }
svg line { stroke: var(--line); } svg .label { fill: #fff; }
rect:hover { opacity: .6; } .span { fill: #6e7781; } .call { fill: #8250df; }
.clock { fill: #1a7f37; } .wait { fill: #cf222e; } .copy { fill: #bf8700; }
.kernel { fill: #0969da; } .found { background: #8250df; }
table { border-collapse: collapse; table-layout: fixed; width: 100%; font-size: 13px; }
th, td { text-align: right; padding: .15em .6em; white-space: nowrap; width: 4.5em; }
th { color: var(--dim); font-weight: normal; border-bottom: 1px solid var(--line); }
td.name { text-align: left; white-space: normal; font-family: monospace; }
th:nth-child(3) { width: 8em; } th:last-child { width: auto; }
td.bar div { background: #0969da; height: .8em; border-radius: 2px; }
.filter > input { position: absolute; opacity: 0; }
.filter > label { display: inline-block; border: 1px solid var(--line); border-radius: 1em;
  padding: 0 .8em; margin: .15em .3em .15em 0; cursor: pointer; font-size: .9em; }
.filter > input:checked + label { background: var(--text); color: var(--page); }
.filter > input:focus-visible + label { outline: 2px solid #0969da; }
.before { background: #6e7781; } .after { background: #1a7f37; }
li { margin: .3em 0; }
</style>
)";

std::string paragraph(std::string_view text, std::string_view style = "") {
  return text.empty() ? "" : fmt::format("<p class=\"{}\">{}</p>\n", style, escaped(text));
}

/// The line with its neighbours where the file is at hand and still holds it; else alone.
std::string excerpt(const Assessment& assessment, const std::string& file, uint32_t line,
                    std::string_view source) {
  if (trimmed(source).empty()) {
    return "";
  }
  std::vector<std::string> texts = {try_read_file(file).value_or("")};
  if (assessment.trace != nullptr) {
    for (const auto& [recorded, text] : assessment.trace->sources) {
      if (std::filesystem::path(recorded).filename() == std::filesystem::path(file).filename()) {
        texts.push_back(text);
      }
    }
  }
  const auto row = [&](size_t number, std::string_view text) {
    return fmt::format("<{0}>{1:5}  {2}</{0}>", number == line ? "mark" : "span", number,
                       escaped(text));
  };
  for (const std::string& text : texts) {
    const std::vector<std::string_view> lines = split_lines(text);
    if (line >= 1 && line <= lines.size() && trimmed(lines[line - 1]) == trimmed(source)) {
      std::string rows;
      const size_t last = std::min<size_t>(lines.size(), line + kContextLines);
      for (size_t number = line - std::min(line - 1, kContextLines); number <= last; ++number) {
        rows += row(number, lines[number - 1]);
      }
      return fmt::format("<pre>{}</pre>\n", rows);
    }
  }
  return fmt::format("<pre>{}</pre>\n", row(line, source));
}

std::string list(std::string_view tag, const std::vector<std::string>& lines) {
  std::string items;
  for (const std::string& line : lines) {
    items += fmt::format("<li>{}</li>\n", escaped(line));
  }
  return items.empty() ? "" : fmt::format("<{0}>\n{1}</{0}>\n", tag, items);
}

std::string table_html(const Table& table, const Summary& summary) {
  std::string html = fmt::format(
      "<h2>{}</h2>\n<table><tr><th>ms</th><th>share</th><th></th><th>{}</th><th>GPU</th>"
      "<th>launches</th><th></th></tr>\n",
      escaped(table.title), table.has_host_time ? "host" : "");
  for (const Cost& row : table.rows) {
    html += fmt::format(
        R"(<tr><td>{0:.2f}</td><td>{1}</td><td class="bar"><div style="width: {1}"></div></td>)"
        "<td>{2}</td><td>{3:.2f}</td><td>{4:.0f}</td><td class=\"name\">{5}</td></tr>\n",
        row.total_ms(), format_percent(summary.share(row.total_ms())),
        table.has_host_time ? fmt::format("{:.2f}", row.host_ms) : "", row.busy_ms, row.count,
        escaped(row.label));
  }
  return html + "</table>\n";
}

std::string summary_html(const Assessment& assessment) {
  std::string html;
  if (const auto stopwatch =
          assessment.trace != nullptr ? read_stopwatch(*assessment.trace) : std::nullopt) {
    html += fmt::format("<h1>{}: {}</h1>\n", escaped(label_of(*stopwatch->slowest)),
                        headline(stopwatch->time));
  }
  for (const Analysis& analysis : assessment.analyses) {
    if (stopwatch_time(analysis.run.process())) {
      continue;
    }
    html +=
        fmt::format("<h1>{}: {}</h1>\n", escaped(analysis.run.label()), headline(analysis.summary));
    for (const std::string& line : details(analysis)) {
      html += paragraph(line, "dim");
    }
    html += paragraph(equipment(analysis.run.process().versions), "dim");
  }
  if (html.empty()) {
    html = "<h1>trainlint</h1>\n";
  }
  for (const std::string& problem : assessment.problems) {
    html += paragraph(problem, "problem");
  }
  if (const Analysis* analysis = slowest(assessment.analyses)) {
    for (const Table& table : time_tables(*analysis)) {
      html += table_html(table, analysis->summary);
    }
    html += fmt::format("<h2>A typical step of {}</h2>\n{}", escaped(analysis->run.label()),
                        render_timeline(*analysis, Shown::kTypicalStep));
    if (analysis->summary.uneven) {
      html += "<h2>The longest step</h2>\n" + render_timeline(*analysis, Shown::kLongestStep);
    }
    html += paragraph(
        "Point at a bar for its name and source line. Green marks are clock readings; gaps in the "
        "GPU's lane are idle time.",
        "dim");
  }
  return html;
}

std::string badge_of(const Judged& judged) {
  if (judged.judgement == nullptr) {
    return judged.finding->level;
  }
  return judged.is_from_run ? "found in the run" : std::string(name_of(judged.judgement->verdict));
}

/// Radio buttons and style rules that hide the articles without the chosen tag, with no script.
class Filter {
 public:
  explicit Filter(const std::vector<Judged>& findings) {
    for (const Judged& judged : findings) {
      add(badge_of(judged));
    }
    for (const Judged& judged : findings) {
      add(judged.finding->rule);
    }
  }

  [[nodiscard]] std::string classes(const Judged& judged) const {
    return fmt::format("tag{} tag{}", number_of(badge_of(judged)), number_of(judged.finding->rule));
  }

  [[nodiscard]] std::string controls() const {
    std::string html;
    std::string style;
    for (size_t number = 0; number < tags_.size(); ++number) {
      html += fmt::format(
          R"(<input type="radio" name="tag" id="tag{0}"{1}><label for="tag{0}">{2}</label>)",
          number, number == 0 ? " checked" : "", escaped(tags_[number]));
      if (number > 0) {
        style +=
            fmt::format("#tag{0}:checked ~ article:not(.tag{0}) {{ display: none; }}\n", number);
      }
    }
    return fmt::format("<style>\n{}</style>\n{}\n", style, html);
  }

 private:
  [[nodiscard]] size_t number_of(const std::string& tag) const {
    return std::ranges::find(tags_, tag) - tags_.begin();
  }

  void add(const std::string& tag) {
    if (number_of(tag) == tags_.size()) {
      tags_.push_back(tag);
    }
  }

  std::vector<std::string> tags_ = {"all"};
};

std::string finding_html(const Assessment& assessment, const Judged& judged, const Filter& filter) {
  const Finding& finding = *judged.finding;
  const Judgement* judgement = judged.judgement;
  std::string html = fmt::format(
      R"(<article class="{4}"><h3><span class="saving">{0}</span><span class="badge {1}">{1}</span>)"
      "{2} <span class=\"dim\">{3}:{5}</span></h3>\n",
      judgement != nullptr ? saving(*judgement, assessment) : "", escaped(badge_of(judged)),
      escaped(finding.rule), escaped(finding.file), filter.classes(judged), finding.line);
  html += paragraph(finding.message);
  html += excerpt(assessment, finding.file, finding.line, finding.source);
  if (judgement != nullptr) {
    html += fmt::format("<p><b>In this run:</b> {}</p>\n", escaped(judgement->evidence));
  }
  if (judgement == nullptr || judgement->verdict != Verdict::kRefuted) {
    for (const Note& note : finding.notes) {
      html += paragraph(fmt::format("{}:{}: {}", note.file, note.line, note.message), "dim");
    }
    if (!finding.help.empty()) {
      html += fmt::format("<p><b>Help:</b> {}</p>\n", escaped(finding.help));
    }
  }
  return html + "</article>\n";
}

}  // namespace

std::string_view page_head() { return kHead; }

std::string render_html(const Assessment& assessment) {
  std::string html = std::string(kHead) + summary_html(assessment);
  const bool linted = !assessment.lint->json.empty();
  const std::vector<Judged> findings = assessment.in_order(Standing::kListed);
  if (linted || !findings.empty()) {
    html += fmt::format("<h2>Findings <span class=\"dim\">{}</span></h2>\n",
                        linted ? tally(assessment) : "");
  }
  const Filter filter(findings);
  html += "<div class=\"filter\">\n" + (findings.size() > 1 ? filter.controls() : "");
  for (const Judged& judged : findings) {
    html += finding_html(assessment, judged, filter);
  }
  html += "</div>\n";
  const std::vector<UnreportedWait> waits = waits_that_pay(assessment);
  if (!waits.empty()) {
    html += fmt::format("<h2>Waits in the step{}</h2>\n", linted ? " that have no finding" : "");
  }
  for (const UnreportedWait& wait : waits) {
    html += fmt::format("<article><h3>{}</h3>\n{}{}</article>\n", escaped(location(wait)),
                        paragraph(description(wait)),
                        excerpt(assessment, wait.file, wait.line, wait.source));
  }
  for (const std::string& line : joint_savings(assessment)) {
    html += paragraph(line);
  }
  if (const std::vector<std::string> lines = set_apart(assessment); !lines.empty()) {
    html += fmt::format("<h2>{}</h2>\n{}", set_apart_title(assessment), list("ul", lines));
  }
  html += paragraph(not_run(assessment), "dim");
  if (const std::string last = closing(assessment); !last.empty()) {
    html += "<h2>What to do next</h2>\n" + list("ol", advice(assessment)) + paragraph(last, "dim");
  }
  return printable(html) + "</html>\n";
}

}  // namespace trainlint::probe
