#include "rules/reporter.h"

#include <llvm/ADT/STLExtras.h>

namespace trainlint::rules {
namespace {

using analysis::Scope;
using analysis::ScopeKind;

SourcePosition position_of(const ir::Unit& unit, const ir::Location& at) {
  return {unit.files[at.file], at.line, at.column, at.length};
}

bool on_same_line(const SourcePosition& one, const SourcePosition& other) {
  return one.line == other.line && one.file == other.file;
}

}  // namespace

SourcePosition position_of(const Site& site) {
  return site.node != nullptr ? position_of(*site.unit, site.node->at) : SourcePosition{};
}

SourcePosition position_of_loop(const Facts& facts, ScopeId loop) {
  const analysis::FunctionRef entry = facts.run().entry.function;
  return facts.scope(loop).is_outside ? position_of(*entry.unit, entry->at)
                                      : position_of(facts.scope(loop).site);
}

EvidenceSite evidence_of(std::string role, const Site& site) {
  const SourcePosition at = position_of(site);
  EvidenceSite evidence{std::move(role), at.file, at.line, at.line};
  for (const ir::Node* node : {site.node, site.statement}) {
    if (node != nullptr && node->range.first_line <= at.line && at.line <= node->range.last_line) {
      evidence.line = node->range.first_line;
      evidence.end_line = node->range.last_line;
    }
  }
  return evidence;
}

void Reporter::note(Finding& finding, const Site& site, std::string message) {
  const SourcePosition at = position_of(site);
  const auto is_there = [&](const Note& known) { return on_same_line(known.at, at); };
  if (at.line == 0 || on_same_line(finding.at, at) || llvm::any_of(finding.notes, is_there)) return;
  finding.notes.push_back({at, std::move(message)});
}

Finding& Reporter::report(const Site& site, ScopeId scope, ScopeId loop, std::string message,
                          std::string help) {
  Finding& finding = findings_.emplace_back(Finding{
      .rule = std::string(rule_.name),
      .level = rule_.level,
      .at = position_of(site),
      .function =
          site.function != nullptr ? analysis::without_template_arguments(site.function->name) : "",
      .message = std::move(message),
      .help = std::move(help),
      .sites = {evidence_of("statement", site)}});
  for (const BatchLoop& candidate : llvm::reverse(facts_.batch_loops())) {
    if (loop == 0 && facts_.is_inside(scope, candidate.scope)) loop = candidate.scope;
  }
  if (loop != 0) add_path(finding, scope, loop);
  return finding;
}

void Reporter::write_fix(llvm::function_ref<void(fixes::Editor&)> write) {
  Finding& finding = findings_.back();
  if (finding.at.line == 0) return;
  // A fix allows for every run of its code, so one per place is enough.
  const auto [fix, is_new] = fixes_.try_emplace(finding.at);
  if (is_new) {
    fixes::Editor editor(facts_, sources_);
    std::string reason;
    try {
      write(editor);
    } catch (const fixes::Withheld& withheld) {
      reason = withheld.what();
    }
    fix->second = std::move(editor).finish();
    if (!reason.empty()) fix->second.withhold(std::move(reason));
  }
  finding.fix = fix->second;
}

void Reporter::add_path(Finding& finding, ScopeId scope, ScopeId loop) const {
  const Scope& outer = facts_.scope(loop);
  constexpr size_t kMostCalls = 32;
  for (ScopeId id = scope; id > loop && finding.notes.size() < kMostCalls;
       id = facts_.scope(id).parent) {
    const Scope& call = facts_.scope(id);
    if (call.kind != ScopeKind::kCall || call.site.statement == nullptr) continue;
    const size_t known = finding.notes.size();
    note(finding, call.site, "reached through this call");
    if (finding.notes.size() > known) finding.sites.push_back(evidence_of("call", call.site));
  }
  const char* where = outer.reaches_backward ? "in this training loop" : "in this batch loop";
  if (outer.has_unseen_loop()) {
    where = "in this step function, whose loop is outside the project";
  }
  finding.notes.push_back({position_of_loop(facts_, loop), where});
  finding.sites.push_back(
      evidence_of("loop", {outer.site.unit, nullptr, nullptr, outer.site.node}));
}

}  // namespace trainlint::rules
