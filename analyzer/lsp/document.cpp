#include "analyzer/lsp/document.h"

#include "analyzer/support/text.h"

namespace trainlint::lsp {
namespace {

Value diagnostic_of(const Mark& mark, const Positions& positions) {
  Value diagnostic = parse(mark.diagnostic);
  (*diagnostic.getAsObject())["range"] = positions.range_of(mark.span);
  return diagnostic;
}

}  // namespace

void move_marks(std::vector<Mark>& marks, std::string_view before, std::string_view after) {
  if (marks.empty() || before == after) return;
  const Difference difference(before, after);
  std::erase_if(marks, [&](const Mark& mark) { return !difference.moved(mark.span); });
  for (Mark& mark : marks) {
    mark.span = *difference.moved(mark.span);
    mark.actions.clear();
  }
}

void Document::update(const Value& parameters, Encoding encoding) {
  if (const auto whole = member(parameters, "textDocument.text").getAsString()) text = *whole;
  for (const Value& change : array_at(parameters, "contentChanges")) {
    const Value& range = member(change, "range");
    const Span span =
        range.getAsNull() ? Span{0, text.size()} : Positions(text, encoding).span_of(range);
    const std::string before = text;
    text.replace(span.begin, span.end - span.begin, string_at(change, "text"));
    move_marks(marks, before, text);
  }
  version = member(parameters, "textDocument.version").getAsInteger().value_or(version + 1);
  text_hashes[version] = text::hash(text);
}

void Document::keep_clangd_diagnostics(const Value& parameters) {
  clangd_diagnostics = array_at(parameters, "diagnostics");
  const int64_t judged = member(parameters, "version").getAsInteger().value_or(version);
  text_hashes.erase(text_hashes.begin(), text_hashes.lower_bound(std::min(judged, version)));
  clangd_text_hash = text_hashes.contains(judged) ? text_hashes.at(judged) : 0;
}

bool Document::is_clangd_current() const { return clangd_text_hash == text::hash(text); }

Array Document::diagnostics(Encoding encoding) const {
  Array all = clangd_diagnostics;
  const Positions positions(text, encoding);
  for (const Mark& mark : marks) all.push_back(diagnostic_of(mark, positions));
  return all;
}

Array Document::quick_fixes(const Value& range, Encoding encoding) const {
  const Positions positions(text, encoding);
  // Whole lines, since few editors ask with the cursor exactly on the mark.
  const Span asked = positions.span_of(range);
  const Span lines{positions.line_at(asked.begin).begin, positions.line_at(asked.end).end};
  Array fixes;
  for (const Mark& mark : marks) {
    if (mark.span.begin > lines.end || mark.span.end < lines.begin) continue;
    for (const std::string& json : mark.actions) {
      Value action = parse(json);
      (*action.getAsObject())["diagnostics"] = Array{diagnostic_of(mark, positions)};
      fixes.push_back(std::move(action));
    }
  }
  return fixes;
}

}  // namespace trainlint::lsp
