#include "rules/fixes/waits.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/precision.h"
#include "analyzer/ir/queries.h"
#include "rules/fixes/early_reads.h"
#include "rules/fixes/hazards.h"
#include "rules/fixes/late_reads.h"

namespace trainlint::rules::fixes {
namespace {

using analysis::BatchLoop;
using analysis::Facts;
using analysis::Operation;
using analysis::ScopeId;
using ir::Kind;
using ir::TypeKind;

const ir::Node& without_casts(const Site& site) {
  const bool widens = site.node->kind == Kind::kCast && type_of(site).kind == TypeKind::kFloating;
  return widens ? without_casts(moved_to(site, site.node->children[0])) : *site.node;
}

/// The arguments of `add` for the right side of `total += item`, `item * n` or `item / n`.
std::string term_of(Editor& editor, const Site& sum, const Site& item) {
  const ir::Node& value = without_casts(moved_to(sum, sum.node->children[1]));
  const bool is_whole = type_of(moved_to(sum, sum.node->children[0])).kind == TypeKind::kInteger;
  if (is_whole && type_of(item).kind != TypeKind::kInteger) {
    withhold("each value is rounded as it is added", item);
  }
  std::string tensor = editor.object_of(item);
  if (&value == item.node) return tensor;
  const auto is_item = [&](size_t side) {
    return &without_casts(moved_to(sum, value.children[side])) == item.node;
  };
  if (value.kind == Kind::kBinary && !is_whole && (is_item(0) || is_item(1))) {
    const Site factor = moved_to(sum, value.children[is_item(0) ? 1 : 0]);
    const std::string text = editor.text_of(factor);
    if (value.name == "*") return fmt::format("{}, {}", tensor, text);
    if (value.name == "/" && is_item(0) && type_of(item).kind == TypeKind::kFloating) {
      return fmt::format("{}, 1.0 / {}", tensor, is_name(*factor.node) ? text : "(" + text + ")");
    }
  }
  withhold("the value is not just added to a sum", item);
}

/// The outermost statement in the loop that holds the site and runs only now and then.
const ir::Node* rare_statement(const Facts& facts, ScopeId loop, const Site& site) {
  const ScopeId function = call_around(facts, loop);
  const std::vector<const ir::Node*> path = path_to(site);
  for (ScopeId id = loop + 1; id < facts.run().scopes.size() && facts.is_inside(id, loop); ++id) {
    const analysis::Scope& arm = facts.scope(id);
    if (!arm.is_on_interval() || call_around(facts, id) != function) continue;
    const auto branch = llvm::find(path, arm.site.node);
    if (branch == path.end() || (*branch)->kind != Kind::kIf) continue;
    // The arms' scopes come in order, so the second follows another with the same site.
    bool is_else = false;
    for (ScopeId earlier = id - 1; earlier > loop && !is_else; --earlier) {
      is_else = facts.scope(earlier).site.node == *branch &&
                facts.scope(earlier).parent == arm.parent && facts.scope(earlier).is_branch();
    }
    const ir::Node& body = (*branch)->children[is_else ? 2 : 1];
    if (branch[1] != &body) continue;
    return body.kind == Kind::kBlock && branch + 2 != path.end() ? branch[2] : &body;
  }
  return nullptr;
}

/// The sum is brought up to date after the loop, so no way out may pass that by and then read it.
void require_one_way_out(Editor& editor, const Statement& loop, const ir::Node& variable) {
  const std::vector<llvm::StringRef> words =
      words_between(editor.source(loop.site), loop.begin, loop.end);
  if (llvm::is_contained(words, "goto")) withhold("a 'goto' may leave the loop", loop.site);
  const auto is_declaration = [&](const ir::Node& node) {
    return node.kind == Kind::kDeclare && node.slot() == variable.slot();
  };
  for (const ir::Node* outer : path_to(loop.site)) {
    if ((outer->kind != Kind::kTry && outer->kind != Kind::kLambda) ||
        ir::contains(*outer, is_declaration))
      continue;
    withhold("an exception or a lambda's 'return' may leave the loop before the sum is read back",
             loop.site);
  }
  require_no_use_in_idle_macro(editor, loop.site, variable.name);
}

/// The statements in the loop before which the variable must be brought up to date.
std::vector<const ir::Node*> readers_of(Editor& editor, ScopeId loop, const Site& sum) {
  const Site whole = editor.facts().scope(loop).site;
  const ir::Node& variable = sum.node->children[0];
  const auto is_it = [&](const ir::Node& node) {
    return node.kind == Kind::kLocal && node.slot() == variable.slot();
  };
  constexpr const char* kHasOtherName = "the sum is also known by another name";
  withhold_at(kHasOtherName, find_other_name(moved_to(sum, variable)));
  std::vector<const ir::Node*> readers;
  bool is_declared = false;
  ir::walk(sum.function->body, [&](const ir::Node& node) {
    const Site site = moved_to(sum, node);
    if (node.kind == Kind::kDeclare && node.slot() == variable.slot()) {
      is_declared = !lies_in(site, whole) && !node.has(ir::kStatic) && !type_of(site).is_reference;
    }
    const bool is_handed_over = is_call(node.kind) && node.range.end <= whole.node->range.begin &&
                                llvm::any_of(node.children, is_it);
    if (is_handed_over) withhold(kHasOtherName, site);
    if (!is_it(node) || &node == &variable || !lies_in(site, whole)) return;
    const ir::Node* reader = rare_statement(editor.facts(), loop, site);
    if (reader == nullptr) withhold("the sum is used on every step", site);
    if (!llvm::is_contained(readers, reader)) readers.push_back(reader);
  });
  if (!is_declared) withhold("the sum is not a local variable declared before the loop", sum);
  return readers;
}

void sum_on_device(Editor& editor, const BatchLoop& step, const Operation& item) {
  const Facts& facts = editor.facts();
  const ir::Node* sum = item.site.statement;
  if (sum == nullptr || sum->kind != Kind::kAssign || sum->name != "+=" ||
      !sum->has(ir::kDiscarded) || !item.has(torch::kReadsElement)) {
    withhold("the value is not just added to a sum", item.site);
  }
  editor.describe("Keep the running sum on the device", Changes::kRounding);
  editor.include(kRemediesHeader);
  const Site site = moved_to(item.site, *sum);
  const Site variable = moved_to(site, sum->children[0]);
  const TypeKind kind = type_of(variable).kind;
  if (variable.node->kind != Kind::kLocal || !step.is_seen ||
      (kind != TypeKind::kFloating && kind != TypeKind::kInteger) ||
      call_around(facts, item.scope) != call_around(facts, step.scope)) {
    withhold("the sum is not a local number in the loop's own function", site);
  }
  const Statement loop = editor.statement_of(facts.scope(step.scope).site);
  const bool has_lost_code =
      ir::contains(*loop.site.node, [](const ir::Node& node) { return node.kind == Kind::kLost; });
  if (has_lost_code || editor.source(site).has_directive(loop.begin, loop.end)) {
    withhold("part of the loop was not read, and may use the sum", loop.site);
  }

  require_no_race(facts, step);
  require_one_way_out(editor, loop, *variable.node);
  if (type_of(item.site).kind == TypeKind::kInteger && !is_whole(item.input.dtype)) {
    withhold("each value may be rounded as it is read", item.site);
  }

  const std::string name = editor.new_name(site, variable.node->name + "_on_device");
  const std::string flush = fmt::format("{}.flush_into({});", name, variable.node->name);
  const std::vector<const ir::Node*> readers = readers_of(editor, step.scope, site);
  const ir::Node* flushed_block = nullptr;
  for (const ir::Node* reader : readers) {
    const Statement statement = editor.statement_of(moved_to(site, *reader));
    if (statement.block != nullptr && statement.block == flushed_block) continue;
    flushed_block = statement.block;
    editor.surround(statement, flush, "");
  }
  editor.replace(site, fmt::format("{}.add({})", name, term_of(editor, site, item.site)));
  editor.surround(loop, fmt::format("trainlint::RunningSum {};", name), flush);
}

void clip_without_waiting(Editor& editor, const BatchLoop& step, const Operation& clip) {
  editor.describe("Clip the gradients on the device", Changes::kRounding);
  editor.include(kRemediesHeader);
  const Site& site = clip.site;
  if (!site.node->has(ir::kDiscarded)) withhold("the norm that it returns is used", site);
  constexpr size_t kArgumentsBeforeCheck = 3;
  if (site.node->children.size() > kArgumentsBeforeCheck) {
    withhold("it checks the norm on the host", site);
  }
  // The fix would hide that fault from clip-before-unscale.
  if (has_scaled_gradients(step, clip)) withhold("the gradients may still be scaled", site);
  require_no_race(editor.facts(), step);
  const Site parameters = moved_to(site, site.node->children.front());
  if (type_of(parameters).kind == ir::TypeKind::kTensor) editor.wrap(parameters, "{", "}");
  editor.rename(site, "trainlint::clip_grad_norm_");
}

}  // namespace

void avoid_wait(Editor& editor, const BatchLoop& step, const Operation& wait) {
  const Editor blank = editor;
  const auto is_possible = [&](const auto& write, const auto&... subjects) {
    try {
      Editor trial = blank;
      write(trial, step, subjects...);
      return true;
    } catch (const Withheld&) {
      return false;
    }
  };
  const auto can_sum = [&](const Operation& read) { return is_possible(sum_on_device, read); };
  // Other waits have no fix, so nothing is withheld for them.
  if (wait.kind == analysis::OpKind::kClip) {
    clip_without_waiting(editor, step, wait);
  } else if (can_sum(wait)) {
    sum_on_device(editor, step, wait);
  } else if (is_read_of_number(editor.facts(), wait)) {
    try {
      read_late(editor, step, wait, can_sum);
    } catch (const Withheld&) {
      if (!is_possible(read_early, wait)) throw;
      editor = blank;
      read_early(editor, step, wait);
    }
  }
}

}  // namespace trainlint::rules::fixes
