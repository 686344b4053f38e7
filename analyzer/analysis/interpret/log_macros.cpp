#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

/// The call that a chain of `<<` starts with.
const ir::Node& head_of(const ir::Node& chain) {
  const ir::Node* node = &chain;
  while (node->kind == ir::Kind::kBinary && node->name == "<<") node = &node->children.front();
  return *node;
}

bool has_word(llvm::StringRef macro, std::string_view words) {
  return llvm::any_of(llvm::split(macro, '_'),
                      [&](std::string_view word) { return torch::is_one_of(word, words); });
}

}  // namespace

bool Interpreter::run_failure_message(const ir::Node& chain) {
  const auto reports_failure = [&](const ir::Node& node) {
    return node.name == "c10::GLOG_FATAL" ||
           (node.kind == ir::Kind::kConstruct &&
            torch::is_one_of(type_of(node.type).name, "google::LogMessageFatal testing::Message"));
  };
  if (recorder.scope(recorder.scope()).is_rare || !ir::contains(head_of(chain), reports_failure))
    return false;
  branch(chain, {.odds = Odds::kRare}, [&](bool fails) { return fails ? binary(chain) : Value{}; });
  return true;
}

// glog, Abseil, ROS and their kin all name these alike.
bool Interpreter::run_log_macro(const ir::Node& statement) {
  const ir::Node& macro = head_of(statement);
  if (macro.kind != ir::Kind::kCall || !macro.has(ir::kRecovered)) return false;
  // What is streamed into an assertion is evaluated only when it fails.
  const bool asserts = &macro != &statement && has_word(macro.name, "CHECK DCHECK ASSERT EXPECT");
  if (asserts) value(macro);
  if (!asserts && !has_word(macro.name, "LOG VLOG DLOG DEBUG INFO WARN WARNING ERROR"))
    return false;
  Scalar test;
  if (asserts || has_word(macro.name, "EVERY THROTTLE ONCE FIRST")) {
    test.odds = Odds::kRare;
  } else if (has_word(macro.name, "IF") && macro.children.size() > 1) {
    test = truth_of(operand(macro.children[1]));
  } else if (has_word(macro.name, "COND") && !macro.children.empty()) {
    test = truth_of(operand(macro.children[0]));
  } else {
    return false;
  }
  branch(macro, test, [&](bool holds) { return holds ? value(statement) : Value{}; });
  return true;
}

}  // namespace trainlint::analysis
