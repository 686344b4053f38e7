
#include "analyzer/analysis/conventions.h"
#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/ir/queries.h"

namespace trainlint::analysis {
namespace {

/// The call that a chain of `<<` starts with.
const ir::Node& head_of(const ir::Node& chain) {
  const ir::Node* node = &chain;
  while (node->kind == ir::Kind::kBinary && node->name == "<<") node = &node->children.front();
  return *node;
}

}  // namespace

bool Interpreter::run_failure_message(const ir::Node& chain) {
  const auto reports_failure = [&](const ir::Node& node) {
    return follows(node.kind == ir::Kind::kConstruct ? type_of(node.type).name : node.name,
                   Convention::kReportsFailure);
  };
  if (is_firm(recorder.scope(recorder.scope()).branch().frequency.reason) ||
      !ir::contains(head_of(chain), reports_failure))
    return false;
  branch(chain, {.rarity = {Reason::kFailure, true}},
         [&](bool fails) { return fails ? binary(chain) : Value{}; });
  return true;
}

bool Interpreter::run_log_macro(const ir::Node& statement) {
  const ir::Node& macro = head_of(statement);
  if (macro.kind != ir::Kind::kCall || !macro.has(ir::kRecovered)) return false;
  // What is streamed into an assertion is evaluated only when it fails.
  const bool asserts = &macro != &statement && has_word(macro.name, MacroWord::kChecks);
  if (asserts) value(macro);
  if (!asserts && !has_word(macro.name, MacroWord::kLogs)) return false;
  Scalar test;
  if (asserts || has_word(macro.name, MacroWord::kThrottles)) {
    test.rarity = {asserts ? Reason::kFailure : Reason::kLogMacro, true};
  } else if (has_word(macro.name, MacroWord::kTestsSecond) && macro.children.size() > 1) {
    test = truth_of(operand(macro.children[1]));
  } else if (has_word(macro.name, MacroWord::kTestsFirst) && !macro.children.empty()) {
    test = truth_of(operand(macro.children[0]));
  } else {
    return false;
  }
  branch(macro, test, [&](bool holds) { return holds ? value(statement) : Value{}; });
  return true;
}

}  // namespace trainlint::analysis
