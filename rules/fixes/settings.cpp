#include "rules/fixes/settings.h"

#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::rules::fixes {

void set_at_start(Editor& editor, const analysis::BatchLoop& step, const std::string& statement) {
  const analysis::Facts& facts = editor.facts();
  const auto uses_libtorch = [](const ir::Node& node) {
    return torch::is_libtorch_name(node.name) || torch::is_libtorch_name(node.owner);
  };
  Site outermost = facts.scope(step.scope).site;
  for (analysis::ScopeId id = step.scope; id != 0; id = facts.scope(id).parent) {
    const Site& site = facts.scope(id).site;
    if (site.function != nullptr && ir::contains(site.function->body, uses_libtorch)) {
      outermost = site;
    }
  }
  if (outermost.function == nullptr || outermost.function->body.children.empty()) {
    withhold("the program's start was not found", outermost);
  }
  const Site body = moved_to(outermost, outermost.function->body);
  const Statement first = editor.statement_of(moved_to(body, body.node->children.front()));
  if (editor.source(body).has_directive(body.node->range.begin, first.begin)) {
    // The first statement may be behind an #if.
    const uint32_t after_brace = body.node->range.begin + 1;
    editor.replace(first.site, after_brace, after_brace, " " + statement);
  } else {
    editor.surround(first, statement, "");
  }
}

}  // namespace trainlint::rules::fixes
