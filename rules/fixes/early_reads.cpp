#include "rules/fixes/early_reads.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <vector>

#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/aliasing.h"
#include "rules/fixes/hazards.h"

namespace trainlint::rules::fixes {
namespace {

using analysis::BatchLoop;
using analysis::Facts;
using analysis::Operation;
using analysis::OpKind;
using ir::Kind;
using ir::Node;
using torch::Work;

/// Neighbouring statements of one block. The first holds a backward pass.
using Stretch = llvm::ArrayRef<Node>;

bool is_use_of(const Node& variable, const Node& node) {
  return node.kind == Kind::kLocal && node.slot() == variable.slot();
}

bool calls_on(const Node& variable, const Node& node, std::string_view method) {
  return node.kind == Kind::kMethodCall && node.name == method &&
         is_use_of(variable, node.children[0]);
}

/// Whether the text leaves the variable as it is, on any path.
bool only_reads(const Node& statement, const Node& variable) {
  return !ir::contains(statement, [&](const Node& node) {
    if (node.kind == Kind::kDeclare && node.slot() == variable.slot()) return true;
    const bool reads = calls_on(variable, node, "item") || calls_on(variable, node, "backward") ||
                       (node.kind == Kind::kBinary && torch::is_one_of(node.name, "+ - * /"));
    return !reads &&
           llvm::any_of(node.children, [&](const Node& part) { return is_use_of(variable, part); });
  });
}

bool runs_in(const Facts& facts, const Operation& operation, const Site& site, Stretch stretch) {
  return runs_between(facts.run(), operation, file_of(site), stretch.front().range.begin,
                      stretch.back().range.end);
}

/// The longest stretch round the read that only reads its variable.
Stretch stretch_around(const Facts& facts, const BatchLoop& step, const Operation& read) {
  const Node& variable = read.site.node->children[0];
  const auto is_harmless = [&](const Node& statement) { return only_reads(statement, variable); };
  const auto differentiates = [&](const Node& statement) {
    return std::ranges::any_of(step.all(OpKind::kBackward), [&](const Operation* backward) {
      return backward->tick < read.tick && runs_in(facts, *backward, read.site, statement);
    });
  };
  const std::vector<const Node*> path = path_to(read.site);
  for (size_t depth = path.size(); depth-- > 1;) {
    const Node& outer = *path[depth - 1];
    // A lambda's body may run at any time, and a jump to a case would pass the declaration by.
    if (outer.kind == Kind::kLambda || outer.kind == Kind::kCase) break;
    if (outer.kind != Kind::kBlock || !is_harmless(*path[depth])) continue;
    const Stretch statements = outer.children;
    const Node* first = path[depth];
    while (first != statements.begin() && is_harmless(first[-1])) --first;
    first = std::find_if(first, path[depth], differentiates);
    if (first != path[depth])
      return {first, std::find_if_not(first, statements.end(), is_harmless)};
  }
  withhold("the value is not ready before a backward pass", read.site);
}

bool has_own_memory(const Operation& source) {
  return !source.is_in_place && source.op != nullptr && !source.op->name.empty() &&
         (source.does(Work::kLayer) || source.does(Work::kReduction) ||
          source.does(Work::kElementwise));
}

/// The text cannot show what happens to the elements through another tensor.
void require_same_value(const Facts& facts, const BatchLoop& step, const Operation& read,
                        Stretch stretch) {
  const Operation& source = facts.operation(read.input.origin);
  const auto is_shared = [&](const analysis::Confluence& met) {
    return met.kept == read.input.origin && !has_own_memory(facts.operation(met.lost));
  };
  const bool is_of_this_step = read.input.role == analysis::TensorRole::kData &&
                               !read.input.is_carried && facts.is_inside(source.scope, step.scope);
  if (!has_own_memory(source) || !is_of_this_step || read.input.is_unread ||
      llvm::any_of(facts.run().confluences, is_shared) ||
      runs_in(facts, source, read.site, stretch)) {
    withhold("the value may change before it is read", read.site);
  }
  withhold_at("the value is changed in place", write_through(facts, source));
  for (const analysis::OpId id : facts.users(source)) {
    const Operation& user = facts.operation(id);
    if (user.kind == OpKind::kUnread || user.kind == OpKind::kUpdate)
      withhold("unread code or an optimizer is given the value", user.site);
  }
}

}  // namespace

void read_early(Editor& editor, const BatchLoop& step, const Operation& read) {
  const Facts& facts = editor.facts();
  editor.describe("Fetch the value before the backward pass", Changes::kNothing);
  editor.include(kRemediesHeader);
  const Site& site = read.site;
  if (!step.is_seen || site.node->kind != Kind::kMethodCall || site.node->name != "item")
    withhold("the read is no 'item' in a loop of the project's own", site);
  const Site variable = moved_to(site, site.node->children[0]);
  if (variable.node->kind != Kind::kLocal || type_of(variable).kind != ir::TypeKind::kTensor ||
      type_of(variable).wrapper != ir::Wrapper::kNone) {
    withhold("the value is in no local variable", site);
  }
  withhold_at("the value is also known by another name", find_other_name(variable));
  require_nothing_to_rely_on_waits(facts, step);

  const Stretch stretch = stretch_around(facts, step, read);
  const Statement first = editor.statement_of(moved_to(site, stretch.front()));
  const SourceText& text = editor.source(site);
  const ir::Range& function = site.function->body.range;
  if (first.site.node != stretch.begin() ||
      text.has_directive(first.begin, stretch.back().range.end) ||
      llvm::is_contained(words_between(text, function.begin, function.end), "goto")) {
    withhold("a directive or a 'goto' may part the backward pass from the read", first.site);
  }
  const std::string name = editor.new_name(site, "early_" + variable.node->name);
  editor.surround(first,
                  fmt::format("const trainlint::EarlyRead {}({});", name, variable.node->name), "");
  for (const Node& statement : stretch.drop_front()) {
    require_no_use_in_idle_macro(editor, moved_to(site, statement), variable.node->name);
    ir::walk(statement, [&](const Node& node) {
      if (!calls_on(*variable.node, node, "item") || (node.has(ir::kMacro) && &node != site.node))
        return;
      for (const Operation& same : facts.run().operations) {
        if (same.site.node == &node) require_same_value(facts, step, same, stretch);
      }
      editor.replace(moved_to(site, node.children[0]), name + ".get()");
    });
  }
}

}  // namespace trainlint::rules::fixes
