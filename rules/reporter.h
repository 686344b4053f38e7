#pragma once

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <string>
#include <vector>

#include "analyzer/analysis/facts/facts.h"
#include "rules/catalogue.h"
#include "rules/fixes/editor.h"
#include "rules/results.h"

// All that a rule's source file needs, apart from the facts in analyzer/analysis/facts.
namespace trainlint::rules {

using analysis::BatchLoop;
using analysis::Facts;
using analysis::ModelCall;
using analysis::Operation;
using analysis::OpKind;
using analysis::ScopeId;
using analysis::Site;
using analysis::Wait;
using enum analysis::LoopRole;
using torch::LayerKind;
using torch::Work;

SourcePosition position_of(const Site& site);

/// Where a loop starts; for a library's step function, its name.
SourcePosition position_of_loop(const Facts& facts, ScopeId loop);

EvidenceSite evidence_of(std::string role, const Site& site);
/// The variable or member that an expression names, for the help; `fallback` for anything else.
std::string name_in(const ir::Node* expression, std::string_view fallback);
/// The same for the object of a method call.
std::string object_name(const Site& call, std::string_view fallback);

/// Why a rule leaves something alone, as the end of "silent, because ...". `--why` prints it.
using Silence = std::string_view;
/// What a rule returns once it has reported.
inline constexpr Silence kReported;
inline constexpr Silence kOnCpu = "the tensor is taken to be on the CPU";
inline constexpr Silence kNotEveryPass = "it does not run on every pass";
inline constexpr Silence kUnseenLoop = "the loop is outside the project, so some of it is not seen";

using OperationFilter = llvm::function_ref<bool(const Operation&)>;
template <OpKind kind>
bool is_a(const Operation& operation) {
  return operation.kind == kind;
}

/// What a rule sees of one program, and where it puts its findings.
class Reporter {
 public:
  Reporter(const Facts& facts, analysis::HostCode& host_code, const Rule& rule,
           fixes::Sources& sources, const std::optional<analysis::SourceLine>& watched)
      : facts_(facts), host_code_(host_code), rule_(rule), sources_(sources), watched_(watched) {}

  [[nodiscard]] const Facts& facts() const { return facts_; }
  /// The text of the site's file.
  [[nodiscard]] const fixes::SourceText& source(const Site& site) const {
    return sources_.of(position_of(site).file);
  }
  /// Those that have one of the rule's roles.
  [[nodiscard]] auto loops() const { return facts_.loops_with(rule_.roles); }

  // Each of these hands the rule its candidates, and keeps the answers for `--why`.
  void judge_operations(OperationFilter is_candidate,
                        llvm::function_ref<Silence(Reporter&, const Operation&)> judge);
  void judge_operations_in_loops(
      OperationFilter is_candidate,
      llvm::function_ref<Silence(Reporter&, const BatchLoop&, const Operation&)> judge);
  /// An answer about a loop also counts for its calls into models.
  void judge_loops(llvm::function_ref<Silence(Reporter&, const BatchLoop&)> judge);
  /// The same, but a step whose trainer is chosen at run time is handed over once for each choice.
  void judge_variants(llvm::function_ref<Silence(Reporter&, const BatchLoop&)> judge);
  /// An answer also counts for the line that takes the pointer.
  void judge_pointer_uses(
      llvm::function_ref<Silence(Reporter&, const analysis::Access&, const analysis::PointerUse&)>
          judge);
  /// Keeps the answer for a candidate that the rule found by itself.
  void remark(const Site& site, Silence answer);
  /// Adds a line that is to blame for the answer about `site`.
  void remark_on_cause(const Site& site, const Site& cause, std::string text);

  /// Adds a finding at `site`, which runs in `scope`, with notes for the calls that lead there
  /// from `loop`, or from the nearest loop if that is 0. The reference lasts until the next call.
  Finding& report(const Site& site, ScopeId scope, ScopeId loop, std::string message,
                  std::string help);
  Finding& report(const Operation& operation, ScopeId loop, std::string message, std::string help) {
    return report(operation.site, operation.scope, loop, std::move(message), std::move(help));
  }
  Finding& report(const ModelCall& call, std::string message, std::string help) {
    return report(call.site, call.scope, call.loop, std::move(message), std::move(help));
  }

  /// Adds a note unless the finding already points at that line.
  static void note(Finding& finding, const Site& site, std::string message);

  /// Gives the last finding the fix that `write(editor, subjects...)` makes.
  template <typename Write, typename... Subjects>
  void fix(const Write& write, const Subjects&... subjects) {
    write_fix([&](fixes::Editor& editor) { write(editor, subjects...); });
  }

  /// What the rule made of the watched line.
  [[nodiscard]] const WhyLines& remarks() const { return remarks_; }
  std::vector<Finding> take_findings() && { return std::move(findings_); }

 private:
  [[nodiscard]] bool is_watched(const Site& site) const;
  void remark_on_loop(const BatchLoop& loop, Silence answer);
  void remark_outside_loops(const Site& site, ScopeId loop);
  void add_remark(Silence answer);
  void write_fix(llvm::function_ref<void(fixes::Editor&)> write);
  void add_path(Finding& finding, ScopeId scope, ScopeId loop) const;

  const Facts& facts_;
  analysis::HostCode& host_code_;
  const Rule& rule_;
  fixes::Sources& sources_;
  const std::optional<analysis::SourceLine>& watched_;
  std::vector<Finding> findings_;
  WhyLines remarks_;
  std::map<SourcePosition, Fix> fixes_;
};

}  // namespace trainlint::rules
