#include <llvm/ADT/SetVector.h>

#include "analyzer/analysis/facts/data_flow.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using namespace fixes;

using ir::Kind;

/// A helper may build other convolutions at the same place, and those may need their bias.
void require_all_normalized(const Facts& facts, const Site& construction) {
  for (const Operation& layer : facts.run().operations) {
    const Site& built_at = facts.run().layers[layer.computation().built_layer].birth.site;
    if (layer.computation().built_layer == 0 || built_at.node == nullptr ||
        !lies_in(built_at, construction)) {
      continue;
    }
    if (!feeds_only_norm(facts, layer)) {
      withhold("another convolution that is built here needs its bias", layer.site);
    }
    for (const analysis::OpId norm : facts.users(layer)) {
      const analysis::Birth& made =
          facts.run().layers[facts.operation(norm).computation().built_layer].birth;
      if (!facts.is_unconditional(
              made.scope, facts.run().layers[layer.computation().built_layer].birth.scope)) {
        withhold("the norm is built only under a condition", made.site);
      }
    }
  }
}

bool may_name_conv_bias(const ir::Unit& unit, const ir::Node& node) {
  if (node.kind == Kind::kText)
    return node.name == "bias" || llvm::StringRef(node.name).contains(".bias");
  if (node.kind != Kind::kField || node.name != "bias") return false;
  const std::string& holder = unit.types[node.children[0].type].name;
  return holder.empty() || holder.find("Conv") != std::string::npos;
}

/// An absent bias is an undefined tensor, on which initializers throw. They are often handed to
/// `apply`, so functions that the run did not enter count too.
void require_bias_unused(const Facts& facts) {
  llvm::SetVector<const ir::Unit*> units;
  for (const analysis::Scope& scope : facts.run().scopes) {
    if (scope.site.unit != nullptr) units.insert(scope.site.unit);
  }
  for (const ir::Unit* unit : units) {
    const auto check = [&](const ir::Node& node) {
      if (!may_name_conv_bias(*unit, node)) return;
      withhold("the program may use a convolution's bias", {unit, nullptr, nullptr, &node});
    };
    for (const ir::Function& function : unit->functions) ir::walk(function.body, check);
    for (const ir::Node& global : unit->globals) ir::walk(global, check);
    for (const ir::Class& record : unit->classes) {
      for (const ir::Node& field : record.fields) ir::walk(field, check);
    }
  }
}

bool is_conv_options(const Site& site) {
  const std::string& name = type_of(site).name;
  return type_of(site).is_library && name.find("Conv") != std::string::npos &&
         name.ends_with("Options");
}

void drop_conv_bias(Editor& editor, const Operation& conv) {
  editor.describe("Build the convolution without a bias", Changes::kState);
  const Facts& facts = editor.facts();
  const Site& site = facts.run().layers[conv.computation().built_layer].birth.site;
  require_all_normalized(facts, site);
  require_bias_unused(facts);
  if (site.node->kind != Kind::kConstruct || site.node->children.empty()) {
    withhold("the convolution's options were not found", site);
  }
  const Site options = moved_to(site, as_written(site.node->children.front()));
  if (!is_conv_options(options)) {
    // The sizes are given directly, as in Conv2d(3, 64, 3).
    const std::string& layer = type_of(site).name;
    if (site.node->children.size() != 3 || !layer.starts_with("torch::nn::Conv") ||
        !layer.ends_with("Impl")) {
      withhold("the convolution's options were not found", site);
    }
    const ir::Range whole = site.node->range;
    const SourceText& text = editor.source(site);
    const size_t opening = text.slice(0, options.node->range.begin).find_last_of("({") + 1;
    if (opening <= whole.begin) withhold("the convolution's options were not found", site);
    editor.replace(site, opening, opening, layer.substr(0, layer.size() - 4) + "Options(");
    editor.replace(site, whole.end - 1, whole.end - 1, ").bias(false)");
    return;
  }
  const ir::Node* link = options.node;
  for (; link->kind == Kind::kMethodCall; link = &as_written(link->children[0])) {
    if (link->name != "bias" || link->children.size() != 2) continue;
    if (link->children[1].kind != Kind::kNumber) withhold("a variable decides on the bias", site);
    editor.replace(moved_to(site, link->children[1]), "false");
    return;
  }
  // The setter would change a variable, which other layers may be built from.
  if (link->kind != Kind::kConstruct && link->kind != Kind::kCall) {
    withhold("the options are kept in a variable", site);
  }
  editor.wrap(options, "", ".bias(false)");
}

bool convolves(const Operation& layer) { return is_convolution(layer.layer()); }

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& conv) {
  const Facts& facts = reporter.facts();
  const analysis::BuiltLayer& built = facts.run().layers[conv.computation().built_layer];
  if (!built.has_bias) return "the convolution is not known to have a bias";
  if (!conv.result.needs_grad) return "the convolution is not trained";
  if (!facts.run().may_be_on_gpu(conv.result)) return kOnCpu;
  if (!feeds_only_norm(facts, conv)) return "its result does not go straight to a norm alone";
  const Operation& norm = facts.operation(facts.users(conv).front());
  if (norm.layer() == LayerKind::kBatchNorm && facts.scope(norm.scope).call().in_eval_mode) {
    return "in eval mode the norm subtracts a stored mean, which has the bias in it";
  }
  Finding& finding =
      reporter.report(built.birth.site, step.scope, step.scope,
                      "this convolution's bias is subtracted again by the norm that follows it",
                      "add '.bias(false)' to its options");
  Reporter::note(finding, norm.site, "the norm runs here");
  reporter.fix(drop_conv_bias, conv);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations_in_loops(convolves, judge); }

}  // namespace

Rule conv_bias_before_norm() {
  return {.name = "conv-bias-before-norm",
          .level = Level::kWarning,
          .category = Category::kWaste,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "A convolution adds a bias that the next norm removes",
          .check = check};
}

}  // namespace trainlint::rules
