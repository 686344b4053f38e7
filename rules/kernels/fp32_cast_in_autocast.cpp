#include "analyzer/analysis/facts/precision.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using namespace fixes;

void require_unneeded(const Facts& facts, const Operation& cast) {
  if (!cast.modes.autocast
          ? cast.input.dtype != cast.result.dtype
          : !torch::is_half(cast.input.dtype) && cast.input.dtype != cast.result.dtype) {
    withhold("on another path the cast converts something else", cast.site);
  }
  if (!cast.modes.autocast) return;
  if (follow_cast(facts, cast).fate == analysis::CastFate::kNeeded) {
    withhold("on another path the cast is needed", cast.site);
  }
  facts.follow(cast, [&](const Operation& user) {
    const bool has_policy =
        user.policy() != torch::CastPolicy::kNone && user.policy() != torch::CastPolicy::kPromote;
    const bool overwrites_it = user.is_in_place && user.input.origin == cast.result.origin;
    if (rejects_bf16(user) || overwrites_it || user.kind == OpKind::kRawAccess ||
        (!user.modes.autocast && user.does(Work::kLayer))) {
      withhold(fmt::format("'{}' needs the copy in full precision", user.name), user.site);
    }
    return !has_policy && user.kind != OpKind::kCast;
  });
}

void drop_cast(Editor& editor, const Operation& cast) {
  editor.describe("Remove the cast", Changes::kPrecision);
  const Site& site = cast.site;
  const std::string object = editor.object_of(site);
  const llvm::ArrayRef<ir::Node> arguments = arguments_of(*site.node);
  if (arguments.size() != 1 ||
      type_of(moved_to(site, as_written(arguments[0]))).kind != ir::TypeKind::kDtype) {
    withhold("the call may change more than the dtype", site);
  }
  // Autocast leaves doubles alone, so what follows may hold weights in that precision.
  if (cast.result.dtype == torch::Dtype::kDouble) withhold("the cast is to fp64", site);
  for (const Operation& same : editor.facts().run().operations) {
    if (same.site.node == site.node) require_unneeded(editor.facts(), same);
  }
  const ir::Node* statement = site.statement;
  const bool assigns_to_itself = statement != nullptr && statement->kind == ir::Kind::kAssign &&
                                 statement->name == "=" && statement->has(ir::kDiscarded) &&
                                 &as_written(statement->children[1]) == site.node &&
                                 editor.text_of(moved_to(site, statement->children[0])) == object;
  if (assigns_to_itself) {
    editor.remove(editor.statement_of(site));
  } else {
    editor.drop_call(site);
  }
}

using analysis::CastFate;

std::string outcome_of(const analysis::CastUse& use) {
  if (use.fate == CastFate::kSpreads) return "what follows runs in full precision";
  return fmt::format(
      "'{}' {}", use.next->name,
      use.fate == CastFate::kUndone ? "casts it straight back" : "would cast it anyway");
}

Silence judge(Reporter& reporter, const Operation& cast) {
  const Facts& facts = reporter.facts();
  if (!cast.modes.autocast) return "autocast is off";
  if (!torch::is_half(cast.input.dtype)) return "the source is not known to be half precision";
  if (!is_full_precision(cast.result.dtype)) return "the target is not full precision";
  if (!cast.input.is_activation) return "the source is no activation";
  if (!facts.run().may_be_on_gpu(cast.input)) return kOnCpu;
  const analysis::CastUse use = follow_cast(facts, cast);
  if (use.fate == CastFate::kNeeded) return "what follows needs full precision";
  const std::string outcome = outcome_of(use);
  Finding& finding = reporter.report(
      cast, 0,
      fmt::format("a half-precision activation is cast to {} under autocast; {}",
                  cast.result.dtype == torch::Dtype::kFloat ? "fp32" : "fp64", outcome),
      "remove the cast: autocast already runs the operations that need it in fp32");
  if (use.fate == CastFate::kRedundant) finding.level = Level::kAdvice;
  if (use.next != nullptr) Reporter::note(finding, use.next->site, "the result is used here");
  reporter.fix(drop_cast, cast);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(is_a<OpKind::kCast>, judge); }

}  // namespace

Rule fp32_cast_in_autocast() {
  return {.name = "fp32-cast-in-autocast",
          .level = Level::kWarning,
          .category = Category::kKernels,
          .roles = kAnywhere,
          .fix = FixKind::kUnsafe,
          .summary = "An activation is cast to full precision under autocast",
          .check = check};
}

}  // namespace trainlint::rules
