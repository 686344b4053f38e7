#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/syntax.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using ir::Kind;
using namespace fixes;

bool may_hold_tensors(const ir::Unit& unit, const ir::Type& type) {
  return type.kind == ir::TypeKind::kTensor || type.name == "c10::IValue" ||
         llvm::any_of(type.arguments,
                      [&](ir::TypeId part) { return may_hold_tensors(unit, unit.types[part]); });
}

/// The text decides, since branches that this program does not take count too.
bool may_work_on_tensors(const Site& site) {
  const ir::Node& node = *site.node;
  const ir::Type& type = type_of(site);
  if (node.kind == Kind::kLost || node.has(ir::kRecovered) || may_hold_tensors(*site.unit, type))
    return true;
  if (node.kind == Kind::kConstruct)
    return type.kind == ir::TypeKind::kUnknown ||
           (type.kind == ir::TypeKind::kClass &&
            (!type.is_library || type.name.starts_with("torch::nn::")));
  if (!ir::is_call(node.kind)) return false;
  if (!node.has(ir::kLibrary) || node.name == "operator()") return true;
  const std::string& name = node.kind == Kind::kMethodCall ? node.owner : node.name;
  if (name.starts_with("std::") || name.find("::") == std::string::npos)
    return torch::is_one_of(torch::leaf_of(node.name), "invoke apply call_once for_each");
  return !torch::is_one_of(torch::leaf_of(node.name),
                           "load eval train to manual_seed set_num_threads is_available") ||
         node.name == "torch::load";
}

void name_guard(Editor& editor, const Site& guard) {
  editor.describe("Give the guard a name", Changes::kNothing);
  const Statement statement = editor.statement_of(guard);
  const Facts& facts = editor.facts();
  if (statement.block == nullptr || !type_of(guard).is_library)
    withhold("it is not clear what the guard should cover", guard);
  for (const Operation& operation : facts.run().operations) {
    if (operation.kind == OpKind::kBackward || operation.kind == OpKind::kGrad)
      withhold("the program trains, perhaps only because the guard does nothing", operation.site);
  }
  if (facts.run().entry.is_library || type_of(guard).name == "c10::InferenceMode")
    withhold("code that was not seen may train by, or write to, what is made after it", guard);
  const std::string text = editor.text_of(guard);
  const size_t opening = text.find_first_of("({");
  if (opening == std::string::npos) withhold("the code was not understood", guard);
  const std::string arguments = guard.node->children.empty() ? "" : text.substr(opening);
  editor.replace(
      guard, fmt::format("const {} {}{}", llvm::StringRef(text).take_front(opening).rtrim().str(),
                         editor.new_name(guard, "guard"), arguments));
}

Silence judge(Reporter& reporter, const analysis::Guard& guard) {
  const Site& site = guard.site;
  if (site.node->kind != Kind::kDeclare) {
    reporter.report(site, guard.scope, 0, "this guard has no name, so it ends at the semicolon",
                    "declare a variable: 'torch::NoGradGuard no_grad;'");
    reporter.fix(name_guard, site);
    return kReported;
  }
  if (site.node->has(ir::kStatic)) return "it lasts until its thread or the program ends";
  const std::vector<const ir::Node*> path = path_to(site);
  if (path.size() < 2 || site.node->has(ir::kMacro) || site.function->is_pattern)
    return "what it covers is not known";
  const ir::Node& block = *path[path.size() - 2];
  if (block.kind != Kind::kBlock || block.has(ir::kUnscoped)) return "what it covers is not known";
  const auto may_work = [&](const ir::Node& node) {
    const bool passes_it_on = node.kind == Kind::kLocal && node.slot() == site.node->slot() &&
                              type_of(site).wrapper != ir::Wrapper::kNone;
    return passes_it_on || may_work_on_tensors(moved_to(site, node));
  };
  const llvm::ArrayRef<ir::Node> covered(site.node + 1,
                                         block.children.data() + block.children.size());
  if (llvm::any_of(covered,
                   [&](const ir::Node& statement) { return ir::contains(statement, may_work); }))
    return "its scope may hold tensor work";
  if (reporter.source(site).has_directive(site.node->range.end, block.range.end))
    return "its scope holds code behind an #if";
  reporter.report(site, guard.scope, 0, "this guard ends with its block, before any tensor work",
                  "declare it in the function that runs the model");
  return kReported;
}

void check(Reporter& reporter) {
  for (const analysis::Guard& guard : reporter.facts().run().guards)
    reporter.remark(guard.site, judge(reporter, guard));
}

}  // namespace

Rule guard_covers_nothing() {
  return {.name = "guard-covers-nothing",
          .level = Level::kWarning,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .fix = FixKind::kUnsafe,
          .summary = "A guard of the grad mode or autocast ends before any tensor work",
          .check = check,
          .is_local = true};
}

}  // namespace trainlint::rules
