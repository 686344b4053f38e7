#include "rules/reporter.h"

#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/training.h"

namespace trainlint::rules {
namespace {

using analysis::Scope;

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
  return facts.scope(loop).is_unseen_loop() ? position_of(*entry.unit, entry->at)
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

std::string name_in(const ir::Node* expression, std::string_view fallback) {
  using ir::Kind;
  while (expression != nullptr && expression->kind == Kind::kConstruct &&
         expression->children.size() == 1)
    expression = expression->children.data();
  if (expression == nullptr || expression->has(ir::kMacro)) return std::string(fallback);
  if (expression->kind == Kind::kLocal) return expression->name;
  const bool is_own_member =
      expression->kind == Kind::kField && expression->children[0].kind == Kind::kThis;
  return is_own_member ? expression->name : std::string(fallback);
}

std::string object_name(const Site& call, std::string_view fallback) {
  const bool is_method = call.node != nullptr && call.node->kind == ir::Kind::kMethodCall;
  return name_in(is_method ? call.node->children.data() : nullptr, fallback);
}

bool Reporter::is_watched(const Site& site) const {
  return watched_ && site.node != nullptr && watched_->holds(*site.unit, site.node->at);
}

void Reporter::add_remark(Silence answer) {
  WhyLine line{1, fmt::format("{} is silent, because {}", rule_.name, answer)};
  if (answer == kReported) {
    const Finding& finding = findings_.back();
    line = {1, fmt::format("{} reports: {}", rule_.name, finding.message), finding.at};
  }
  const auto is_same = [&](const WhyLine& known) {
    return known.text == line.text && on_same_line(known.at, line.at);
  };
  if (llvm::none_of(remarks_, is_same)) remarks_.push_back(std::move(line));
}

void Reporter::remark(const Site& site, Silence answer) {
  if (is_watched(site)) add_remark(answer);
}

void Reporter::remark_on_cause(const Site& site, const Site& cause, std::string text) {
  if (!is_watched(site)) return;
  WhyLine line{2, std::move(text), position_of(cause)};
  const auto is_same = [&](const WhyLine& known) {
    return known.text == line.text && on_same_line(known.at, line.at);
  };
  if (llvm::none_of(remarks_, is_same)) remarks_.push_back(std::move(line));
}

void Reporter::remark_on_loop(const BatchLoop& loop, Silence answer) {
  remark(facts_.scope(loop.scope).site, answer);
  for (const ModelCall& call : loop.model_calls) remark(call.site, answer);
}

void Reporter::remark_outside_loops(const Site& site, ScopeId loop) {
  if (!is_watched(site) || (loop != 0 && (*facts_.role_of(loop) & rule_.roles) != 0)) return;
  std::vector<std::string_view> roles;
  for (const analysis::LoopRole role : {kTraining, kEpochs, kEvaluation, kServing}) {
    if ((role & rule_.roles) != 0) roles.push_back(name_of(role));
  }
  add_remark(fmt::format("it is not directly in a {}", fmt::join(roles, " or ")));
}

void Reporter::judge_operations(OperationFilter is_candidate,
                                llvm::function_ref<Silence(Reporter&, const Operation&)> judge) {
  for (const Operation& operation : llvm::drop_begin(facts_.run().operations)) {
    if (is_candidate(operation)) remark(operation.site, judge(*this, operation));
  }
}

void Reporter::judge_operations_in_loops(
    OperationFilter is_candidate,
    llvm::function_ref<Silence(Reporter&, const BatchLoop&, const Operation&)> judge) {
  for (const BatchLoop& loop : loops()) {
    for (const Operation* operation : loop.operations) {
      if (is_candidate(*operation)) remark(operation->site, judge(*this, loop, *operation));
    }
  }
  if (!watched_) return;
  for (const Operation& operation : llvm::drop_begin(facts_.run().operations)) {
    if (is_candidate(operation)) {
      remark_outside_loops(operation.site, facts_.batch_loop_around(operation.scope));
    }
  }
}

void Reporter::judge_loops(llvm::function_ref<Silence(Reporter&, const BatchLoop&)> judge) {
  // Training loops come first, so that a fault that several loops share is reported in one of them.
  for (const bool in_training : {true, false}) {
    for (const BatchLoop& loop : loops()) {
      if ((loop.role == kTraining) != in_training) continue;
      remark_on_loop(loop, judge(*this, loop));
    }
  }
  for (const ModelCall& call : facts_.model_calls()) remark_outside_loops(call.site, call.loop);
}

void Reporter::judge_variants(llvm::function_ref<Silence(Reporter&, const BatchLoop&)> judge) {
  for (const BatchLoop& step : loops()) {
    const std::vector<BatchLoop> variants = variants_of(facts_, step);
    for (const BatchLoop& one : variants.empty() ? llvm::ArrayRef(step) : llvm::ArrayRef(variants))
      remark_on_loop(one, judge(*this, one));
  }
  for (const ModelCall& call : facts_.model_calls()) remark_outside_loops(call.site, call.loop);
}

void Reporter::judge_pointer_uses(
    llvm::function_ref<Silence(Reporter&, const analysis::Access&, const analysis::PointerUse&)>
        judge) {
  for (const analysis::PointerUse& use : facts_.run().pointer_uses) {
    const analysis::Access& access = facts_.run().accesses[use.access];
    const Silence answer = judge(*this, access, use);
    remark(use.site, answer);
    remark(access.site, answer);
  }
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
  remark(site, kReported);
  return finding;
}

void Reporter::write_fix(llvm::function_ref<void(fixes::Editor&)> write) {
  Finding& finding = findings_.back();
  if (finding.at.line == 0) return;
  // A fix allows for every run of its code, so one per place is enough.
  const auto [fix, is_new] = fixes_.try_emplace(finding.at);
  if (is_new) {
    fixes::Editor editor(facts_, host_code_, sources_, rule_.fix == FixKind::kSafe);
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
    if (!call.is_call() || call.site.statement == nullptr) continue;
    const size_t known = finding.notes.size();
    note(finding, call.site, "reached through this call");
    if (finding.notes.size() > known) finding.sites.push_back(evidence_of("call", call.site));
  }
  const char* where = facts_.trains(loop) ? "in this training loop" : "in this batch loop";
  if (!outer.is_loop() || outer.is_unseen_loop()) {
    where = facts_.trains(loop) ? "in this step function, whose loop is outside the project"
                                : "in this function, whose loop is outside the project";
  }
  finding.notes.push_back({position_of_loop(facts_, loop), where});
  finding.sites.push_back(
      evidence_of("loop", {outer.site.unit, nullptr, nullptr, outer.site.node}));
}

}  // namespace trainlint::rules
