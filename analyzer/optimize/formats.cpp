#include "analyzer/optimize/formats.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "analyzer/support/json.h"
#include "analyzer/support/text.h"
#include "rules/fixes/remedies_header.h"
#include "runtime_probe/report/formats.h"
#include "runtime_probe/report/markup.h"
#include "runtime_probe/text.h"

namespace trainlint::optimize {
namespace {

using llvm::json::Array;
using llvm::json::Object;
using llvm::json::Value;
using probe::escaped;
using text::valid_utf8;

std::string headline(const Result& result) {
  if (!result.after) {
    return result.program + (result.ran_out_of_time
                                 ? ": nothing was shown to help in the time given"
                                 : ": nothing helped");
  }
  return fmt::format("{}: {:.2f}x faster ({:.2f}x to {:.2f}x)", result.program,
                     result.speedup.factor, result.speedup.low, result.speedup.high);
}

std::string describe(const Measured& measured) {
  // Rounded up, so that a small error does not read as none.
  const double error_ms = std::ceil(measured.time.error_ms * 100) / 100;
  std::string text = fmt::format("{} per step, give or take {}", probe::format_ms(measured.time.ms),
                                 probe::format_ms(error_ms));
  if (measured.memory) {
    // The peak in tensors leaves out what a CUDA graph works in.
    text += fmt::format("; peak GPU memory {}", probe::format_bytes(measured.memory->reserved));
  }
  return text;
}

std::string places_of(const Entry& entry) {
  constexpr size_t kMostPlaces = 3;
  std::vector<std::string> places;
  places.reserve(entry.places.size());
  for (const Place& place : entry.places)
    places.push_back(fmt::format("{}:{}", place.file, place.line));
  return text::list(places, kMostPlaces);
}

std::string added_by(const Entry& entry) {
  return entry.gain ? fmt::format("{:.2f}x", entry.gain->factor) : "?";
}

std::string describe(const Blocker& blocker) {
  return fmt::format("{}:{}{}: {} [{}]", blocker.place.file, blocker.place.line,
                     blocker.is_in_patched_code ? " (after the patch)" : "", blocker.text,
                     blocker.rule);
}

std::string quoted(const std::string& word) {
  const auto is_plain = [](char c) {
    return llvm::isAlnum(c) || llvm::StringRef("_-./").contains(c);
  };
  return llvm::all_of(word, is_plain) ? word
                                      : "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
}

std::string minutes_and_seconds(double seconds) {
  const auto whole = static_cast<long>(seconds);
  return whole < 60 ? fmt::format("{} s", whole)
                    : fmt::format("{} min {} s", whole / 60, whole % 60);
}

/// The sentences that end the text and the page.
std::vector<std::string> remarks(const Result& result) {
  std::vector<std::string> lines;
  if (result.kept.empty() && result.dropped.empty())
    lines.emplace_back("No fix applies to this code.");
  if (llvm::any_of(result.kept, [](const Entry& entry) { return !entry.gain; })) {
    lines.emplace_back("A change marked '?' was measured only together with the others.");
  }
  const Checked& checked = result.checked;
  if (result.after && checked.steps == 0) {
    lines.emplace_back("No loss or output was seen, so checking the results is up to you.");
  } else if (result.after) {
    lines.push_back(
        fmt::format("The {} of the first {} steps agree with the original's, judged by {} seeds{}. "
                    "A longer run is "
                    "yours to check.",
                    checked.what, checked.steps, checked.seeds,
                    checked.what == "outputs" ? " and with CUDA graphs off" : ""));
  }
  lines.push_back(fmt::format(
      "{}{}. It took {}, {} and {}.",
      result.gpu.empty() ? "The program used no GPU, so it was measured on the CPU"
                         : "Measured on " + result.gpu,
      result.processes > 1 ? fmt::format(", by the slowest of {} processes", result.processes) : "",
      text::count(result.builds, "build"), text::count(result.runs, "run"),
      minutes_and_seconds(result.seconds)));
  for (const std::string& note : result.notes) lines.push_back("Note: " + note + ".");
  if (result.is_applied) {
    lines.push_back(fmt::format("The changes are in your sources, and in {}.", result.patch_file));
  } else if (result.after) {
    lines.push_back(
        fmt::format("Your sources are unchanged. To take the changes: patch -p1{} < {}",
                    result.patch_folder == "." ? "" : " -d " + quoted(result.patch_folder),
                    quoted(result.patch_file)));
  }
  return lines;
}

Value to_json(const Gain& gain) {
  return Object{{"factor", gain.factor}, {"low", gain.low}, {"high", gain.high}};
}

Value to_json(const Measured& measured) {
  Object object{{"step_ms", measured.time.ms},
                {"error_ms", measured.time.error_ms},
                {"steps", measured.time.steps},
                {"runs", measured.time.runs}};
  if (measured.memory) {
    object["memory"] = Object{{"peak_bytes", measured.memory->peak},
                              {"reserved_bytes", measured.memory->reserved}};
  }
  return object;
}

Array to_json(const std::vector<Entry>& entries) {
  Array array;
  for (const Entry& entry : entries) {
    Array fixes;
    for (const auto& [place, id] : llvm::zip(entry.places, entry.ids)) {
      fixes.push_back(Object{{"id", id}, {"file", valid_utf8(place.file)}, {"line", place.line}});
    }
    Object object{{"rule", entry.rule},
                  {"title", valid_utf8(entry.title)},
                  {"changes", std::string(name_of(entry.changes))},
                  {"fixes", std::move(fixes)}};
    if (entry.gain) object["adds"] = to_json(*entry.gain);
    if (!entry.reason.empty()) object["reason"] = valid_utf8(entry.reason);
    array.push_back(std::move(object));
  }
  return array;
}

Value text_or_null(const std::string& text) {
  return text.empty() ? Value(nullptr) : valid_utf8(text);
}

/// Without the remedies header, which is thousands of lines long.
std::string patch_html(const std::string& patch) {
  std::string rows;
  bool is_shown = true;
  const std::vector<std::string_view> lines = text::lines(patch);
  for (const auto& [index, line] : llvm::enumerate(lines)) {
    if (line.starts_with("--- ") && index + 1 < lines.size() &&
        lines[index + 1].starts_with("+++ ")) {
      is_shown = !llvm::StringRef(lines[index + 1]).contains(rules::fixes::kRemediesHeader);
    }
    if (!is_shown) continue;
    rows += fmt::format("<{0}{1}> {2}</{0}>", line.starts_with('+') ? "mark" : "span",
                        line.starts_with('-') ? " class=\"dim\"" : "", escaped(line));
  }
  return rows.empty() ? "" : fmt::format("<h2>The patch</h2>\n<pre>{}</pre>\n", rows);
}

}  // namespace

std::string render_text(const Result& result) {
  std::vector<std::string> lines = {headline(result), "  before  " + describe(result.before)};
  if (result.after) lines.push_back("  after   " + describe(*result.after));
  if (!result.kept.empty()) llvm::append_values(lines, "", "Kept:", "   adds  may change");
  for (const Entry& entry : result.kept) {
    lines.push_back(fmt::format("  {:>5}  {:10}  {}: {} [{}]", added_by(entry),
                                name_of(entry.changes), places_of(entry), entry.title, entry.rule));
  }
  if (!result.dropped.empty()) llvm::append_values(lines, "", "Dropped:");
  for (const Entry& entry : result.dropped) {
    lines.push_back(fmt::format("  {}: {} [{}]", places_of(entry), entry.reason, entry.rule));
  }
  if (!result.bound.empty())
    llvm::append_values(lines, "", "The step is bound by " + result.bound + ".");
  if (!result.blockers.empty()) llvm::append_values(lines, "", "In the way of a further gain:");
  for (const Blocker& blocker : result.blockers) lines.push_back("  " + describe(blocker));
  lines.emplace_back();
  llvm::append_range(lines, remarks(result));
  std::string text;
  for (const std::string& line : lines) text += text::printable(line) + "\n";
  return text;
}

std::string render_json(const Result& result) {
  Array blockers;
  for (const Blocker& blocker : result.blockers) {
    blockers.push_back(Object{{"rule", blocker.rule},
                              {"file", valid_utf8(blocker.place.file)},
                              {"line", blocker.place.line},
                              {"after_patch", blocker.is_in_patched_code},
                              {"message", valid_utf8(blocker.text)}});
  }
  Array notes;
  for (const std::string& note : result.notes) notes.push_back(valid_utf8(note));
  Value patch = nullptr;
  if (result.after) {
    patch = Object{{"file", valid_utf8(result.patch_file)},
                   {"folder", valid_utf8(result.patch_folder)},
                   {"applied", result.is_applied}};
  }
  return print_json(Object{{"version", 1},
                           {"program", valid_utf8(result.program)},
                           {"gpu", text_or_null(result.gpu)},
                           {"processes", result.processes},
                           {"before", to_json(result.before)},
                           {"after", result.after ? to_json(*result.after) : nullptr},
                           {"speedup", to_json(result.speedup)},
                           {"kept", to_json(result.kept)},
                           {"dropped", to_json(result.dropped)},
                           {"checked", Object{{"what", result.checked.what},
                                              {"steps", result.checked.steps},
                                              {"seeds", result.checked.seeds},
                                              {"deterministic", result.checked.is_deterministic}}},
                           {"bound", text_or_null(result.bound)},
                           {"blockers", std::move(blockers)},
                           {"notes", std::move(notes)},
                           {"patch", std::move(patch)},
                           {"builds", result.builds},
                           {"runs", result.runs},
                           {"seconds", result.seconds}});
}

std::string render_html(const Result& result) {
  std::string html = fmt::format("{}<h1>{}</h1>\n", probe::page_head(), escaped(headline(result)));
  const auto add_time = [&](std::string_view name, const Measured& measured,
                            std::string_view colour) {
    html += fmt::format(
        "<p><b>{}</b> {}</p>\n<div class=\"{}\" style=\"height: 1em; border-radius: 2px; "
        "width: {:.1f}%\"></div>\n",
        name, escaped(describe(measured)), colour,
        std::min(100 * measured.time.ms / result.before.time.ms, 100.0));
  };
  add_time("Before", result.before, "before");
  if (result.after) add_time("After", *result.after, "after");
  if (!result.kept.empty()) html += "<h2>Kept</h2>\n";
  for (const Entry& entry : result.kept) {
    html += fmt::format(
        "<article><h3><span class=\"saving\">adds {}</span>{} <span class=\"dim\">{}</span></h3>\n"
        "<p>{}. <span class=\"dim\">May change: {}.</span></p></article>\n",
        added_by(entry), escaped(entry.rule), escaped(places_of(entry)), escaped(entry.title),
        name_of(entry.changes));
  }
  if (!result.dropped.empty()) html += "<h2>Dropped</h2>\n";
  for (const Entry& entry : result.dropped) {
    html += fmt::format("<p><b>{}</b> <span class=\"dim\">{}</span>: {}</p>\n", escaped(entry.rule),
                        escaped(places_of(entry)), escaped(entry.reason));
  }
  if (!result.bound.empty() || !result.blockers.empty())
    html += "<h2>In the way of a further gain</h2>\n";
  if (!result.bound.empty())
    html += fmt::format("<p>The step is bound by {}.</p>\n", escaped(result.bound));
  for (const Blocker& blocker : result.blockers) {
    html += fmt::format("<p>{}</p>\n", escaped(describe(blocker)));
  }
  html += "<h2>How it was measured</h2>\n";
  for (const std::string& line : remarks(result)) html += fmt::format("<p>{}</p>\n", escaped(line));
  return probe::printable(valid_utf8(html + patch_html(result.patch))) + "</html>\n";
}

}  // namespace trainlint::optimize
