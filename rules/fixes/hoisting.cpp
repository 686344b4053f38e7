#include "rules/fixes/hoisting.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <string>
#include <vector>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/ir/queries.h"
#include "rules/fixes/aliasing.h"
#include "rules/fixes/hazards.h"

namespace trainlint::rules::fixes {
namespace {

using analysis::BatchLoop;
using analysis::Facts;
using analysis::Operation;
using analysis::Steadiness;
using ir::Kind;

class Hoisting {
 public:
  Hoisting(Editor& editor, const BatchLoop& step, const analysis::Invariants& invariants)
      : editor_(editor),
        facts_(editor.facts()),
        step_(step),
        invariants_(invariants),
        values_(facts_, step.scope),
        loop_(editor.statement_of(facts_.scope(step.scope).site)) {}

  void run(const Operation& operation) {
    const Site expression = widest_round(operation);
    const Statement statement = editor_.statement_of(expression);
    const ir::Node& whole = *statement.site.node;
    if (whole.kind == Kind::kDeclare && &as_written(whole.children[0]) == expression.node &&
        can_move(statement)) {
      move(statement);
    } else {
      move_what_it_names(expression);
      const std::string name =
          editor_.new_name(expression, fmt::format("constant_{}", expression.node->at.line));
      lines_.push_back(
          fmt::format("const torch::Tensor {} = {};", name, editor_.text_of(expression)));
      require_only_read(expression);
      editor_.replace(expression, name);
    }
    // Separate edits, since the fix for another line may move some of the same declarations.
    if (loop_.block == nullptr) lines_ = {llvm::join(lines_, " ")};
    for (const std::string& line : lines_) editor_.surround(loop_, line, "");
  }

 private:
  [[nodiscard]] bool is_invariant(const Site& expression) const {
    const auto is_users_call = [](const ir::Node& node) {
      return !node.signature.empty() || node.kind == Kind::kLambda || node.kind == Kind::kAssign;
    };
    bool has_own_operation = false;
    for (const Operation* operation : step_.operations) {
      if (!runs_between(facts_.run(), *operation, file_of(expression), expression.node->range.begin,
                        expression.node->range.end)) {
        continue;
      }
      has_own_operation = has_own_operation || operation->site.node == expression.node;
      if (invariants_.lookup_or(operation, Steadiness::kVaries) != Steadiness::kSteady)
        return false;
    }
    return has_own_operation && type_of(expression).kind == ir::TypeKind::kTensor &&
           !ir::contains(*expression.node, is_users_call);
  }

  [[nodiscard]] Site widest_round(const Operation& operation) const {
    Site widest;
    const std::vector<const ir::Node*> path = path_to(operation.site);
    for (const ir::Node* outer : llvm::reverse(path)) {
      if (is_statement(outer->kind)) break;
      if (is_invariant(moved_to(operation.site, *outer))) widest = moved_to(operation.site, *outer);
    }
    if (widest.node == nullptr)
      withhold("the expression does more than compute the tensor", operation.site);
    return widest;
  }

  /// The one tensor now serves all passes.
  void require_only_read(const Site& expression) const {
    for (const Operation* operation : step_.operations) {
      if (!lies_in(operation->site, expression)) continue;
      if (operation->modes.autocast || !facts_.is_unconditional(operation->scope, step_.scope)) {
        withhold("it is computed under autocast or behind a condition", operation->site);
      }
      withhold_at("the tensor may be written to, which would add up",
                  write_through(facts_, *operation));
      for (const analysis::OpId id : facts_.users(*operation)) {
        const Operation& user = facts_.operation(id);
        if (user.input.origin == operation->result.origin && user.input.needs_grad) {
          withhold("the tensor is given a gradient, which would add up", user.site);
        }
      }
    }
  }

  [[nodiscard]] bool can_move(const Statement& statement) const {
    const ir::Node& variable = *statement.site.node;
    const auto is_it = [&](const ir::Node* node) {
      return node->kind == Kind::kLocal && node->slot() == variable.slot();
    };
    const auto objects = [&](const Site& site) {
      const ir::Node& node = *site.node;
      const bool is_namesake = node.name == variable.name && &node != &variable && !is_it(&node);
      const bool is_handed_over = (node.name == "std::move" || !node.signature.empty()) &&
                                  llvm::any_of(llvm::make_pointer_range(node.children), is_it) &&
                                  !type_of(statement.site).is_const;
      return is_namesake || is_handed_over ||
             llvm::any_of(analysis::names_written_by(*site.unit, node), is_it);
    };
    const auto is_parameter = [&](const ir::Node& node) { return node.name == variable.name; };
    return statement.block != nullptr && !variable.children.empty() &&
           llvm::none_of(statement.site.function->parameters, is_parameter) &&
           find_in_function(statement.site, objects).node == nullptr;
  }

  void move(const Statement& statement) {
    if (llvm::is_contained(moved_, statement.site.node)) return;
    moved_.push_back(statement.site.node);
    const Site value = moved_to(statement.site, as_written(statement.site.node->children[0]));
    const bool is_fixed = type_of(value).kind == ir::TypeKind::kTensor
                              ? is_invariant(value)
                              : values_.of(value, step_.scope) == Steadiness::kSteady;
    if (!is_fixed) withhold("it names a variable that the loop declares", statement.site);
    move_what_it_names(value);
    require_only_read(value);
    lines_.push_back(editor_.source(value).slice(statement.begin, statement.end).str());
    editor_.remove(statement);
  }

  void move_what_it_names(const Site& expression) {
    ir::walk(*expression.node, [&](const ir::Node& name) {
      if (name.kind != Kind::kLocal) return;
      const Site declaration = find_in_function(expression, [&](const Site& site) {
        return site.node->kind == Kind::kDeclare && site.node->slot() == name.slot();
      });
      if (declaration.node == nullptr || !lies_in(declaration, loop_.site)) {
        if (values_.of(moved_to(expression, name), step_.scope) == Steadiness::kSteady) return;
        withhold("it names a variable that the loop changes", expression);
      }
      const Statement statement = editor_.statement_of(declaration);
      if (statement.site.node != declaration.node || !can_move(statement)) {
        withhold("it names a variable that the loop declares", declaration);
      }
      move(statement);
    });
  }

  Editor& editor_;
  const Facts& facts_;
  const BatchLoop& step_;
  const analysis::Invariants& invariants_;
  analysis::LoopValues values_;
  Statement loop_;
  std::vector<const ir::Node*> moved_;
  std::vector<std::string> lines_;
};

}  // namespace

void hoist(Editor& editor, const BatchLoop& step, const Operation& operation,
           const analysis::Invariants& invariants) {
  const Facts& facts = editor.facts();
  editor.describe("Compute the tensor once, before the loop", Changes::kNothing);
  if (!step.is_seen || call_around(facts, operation.scope) != call_around(facts, step.scope)) {
    withhold("it is not in the loop's own function, so it needs a member to be kept in",
             operation.site);
  }
  for (const Operation& same : facts.run().operations) {
    if (same.site.node == operation.site.node && !invariants.contains(&same)) {
      withhold("on another path its inputs change", operation.site);
    }
  }
  const Site& loop = facts.scope(step.scope).site;
  const SourceText& text = editor.source(loop);
  const ir::Range& range = loop.node->range;
  if (text.has_directive(range.begin, range.end) ||
      ir::contains(*loop.node, [](const ir::Node& node) { return node.kind == Kind::kLost; })) {
    withhold("part of the loop was not read, and may change the tensor", loop);
  }
  if (llvm::is_contained(words_between(text, loop.function->body.range.begin, range.end), "goto")) {
    withhold("a 'goto' may jump past the new declaration", loop);
  }
  Hoisting(editor, step, invariants).run(operation);
}

}  // namespace trainlint::rules::fixes
