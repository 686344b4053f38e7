#include <fmt/format.h>

#include "analyzer/analysis/facts/optimizer_options.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/hazards.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using analysis::OptionsTarget;

void bind_by_reference(fixes::Editor& editor, const Site& variable) {
  editor.describe("Bind the variable by reference", Changes::kState);
  const fixes::SourceText& text = editor.source(variable);
  const uint32_t begin = variable.node->range.begin;
  if (text.slice(begin, text.offset_of(variable.node->at)).rtrim() != "auto")
    fixes::withhold("the copy is not declared with a plain 'auto'", variable);
  // A reference cannot bind to a temporary, which a cast to a value or a user's function may give.
  const auto may_be_temporary = [](const ir::Node& node) {
    return (node.kind == ir::Kind::kConstruct && !node.has(ir::kCopy)) ||
           node.kind == ir::Kind::kCall ||
           (node.kind == ir::Kind::kMethodCall && !node.has(ir::kLibrary));
  };
  if (!variable.node->children.empty()) {
    const ir::Node& value = variable.node->children[0];
    const bool casts_to_reference = text.slice(value.range.begin, value.range.end).contains("&>");
    const bool has_cast = text.slice(value.range.begin, value.range.end).contains("_cast");
    if (ir::contains(value, may_be_temporary) || (has_cast && !casts_to_reference))
      fixes::withhold("the value may be a temporary", variable);
  }
  fixes::withhold_at("the groups may move while the reference lasts",
                     fixes::find_in_function(variable, [&](const Site& site) {
                       return site.node->range.begin > begin && ir::is_call(site.node->kind) &&
                              torch::is_one_of(torch::leaf_of(site.node->name),
                                               "add_param_group push_back emplace_back load");
                     }));
  editor.replace(variable, begin + 4, begin + 4, "&");
}

Silence judge(Reporter& reporter, const Operation& setter) {
  const OptionsTarget target = target_of_setter(setter);
  if (target.kind == OptionsTarget::Kind::kOwnOrUnknown)
    return "it may reach the optimizer's own options";
  if (target.kind == OptionsTarget::Kind::kDefaults) {
    reporter.report(
        setter, 0,
        fmt::format(
            "'{}' is set on the optimizer's defaults, which its groups copied when it was built",
            setter.name),
        "set it on each group: 'for (auto& group : optimizer.param_groups()) "
        "group.options().set_lr(rate);'");
    return kReported;
  }
  Finding& finding = reporter.report(
      setter, 0, fmt::format("'{}' is set on a copy, so the optimizer never sees it", setter.name),
      fmt::format("declare '{}' as a reference: 'auto&'", target.copy.node->name));
  Reporter::note(finding, target.copy, "the copy is made here");
  finding.cause = position_of(target.copy);
  reporter.fix(bind_by_reference, target.copy);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(is_a<OpKind::kSetOption>, judge); }

}  // namespace

Rule learning_rate_set_on_copy() {
  return {.name = "learning-rate-set-on-copy",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .fix = FixKind::kUnsafe,
          .summary = "An optimizer's option is set on a copy, and has no effect",
          .check = check};
}

}  // namespace trainlint::rules
