#include "rules/fixes/hazards.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <set>
#include <utility>

#include "analyzer/analysis/facts/overlap.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::rules::fixes {
namespace {

using ir::Kind;

bool outlives_call(const ir::Node& lvalue) {
  if (lvalue.kind == Kind::kField || lvalue.kind == Kind::kIndex || lvalue.kind == Kind::kUnary) {
    return outlives_call(lvalue.children[0]);
  }
  return lvalue.kind == Kind::kThis || lvalue.kind == Kind::kGlobal;
}

/// The stretches that follow an `#if`, `#elif` or `#else`, each up to the next directive of those.
std::vector<std::pair<uint32_t, uint32_t>> conditional_stretches(const SourceText& text,
                                                                 const ir::Range& range) {
  std::vector<std::pair<uint32_t, uint32_t>> stretches;
  uint32_t open = 0;
  for (uint32_t at = range.begin; at < range.end; at = text.line_end(at) + 1) {
    llvm::StringRef line = text.slice(at, text.line_end(at)).ltrim();
    if (!line.consume_front("#")) continue;
    const bool opens = line.ltrim().starts_with("if") || line.ltrim().starts_with("el");
    if (!opens && !line.ltrim().starts_with("endif")) continue;
    if (open != 0) stretches.emplace_back(open, at);
    const bool is_comment = line.trim() == "if 0";
    open = opens && !is_comment ? text.line_end(at) : 0;
  }
  return stretches;
}

std::vector<llvm::StringRef> hidden_in_function(Editor& editor, const Site& site) {
  if (site.function == nullptr || site.node == nullptr) return {};
  return hidden_words(editor.source(site), site.function->body, site.function->body.range);
}

}  // namespace

std::vector<llvm::StringRef> hidden_words(const SourceText& text, const ir::Node& body,
                                          const ir::Range& part) {
  std::vector<llvm::StringRef> words;
  for (const auto& [begin, end] : conditional_stretches(text, part)) {
    const auto starts_in_it = [&](const ir::Node& node) {
      return node.range.begin >= begin && node.range.begin < end;
    };
    if (!ir::contains(body, starts_in_it))
      llvm::append_range(words, words_between(text, begin, end));
  }
  return words;
}

std::vector<llvm::StringRef> words_between(const SourceText& text, uint32_t begin, uint32_t end) {
  const auto is_in_word = [](char letter) { return llvm::isAlnum(letter) || letter == '_'; };
  std::vector<llvm::StringRef> words;
  for (uint32_t at = text.next_token(begin); at < std::min(end, text.size());
       at = text.next_token(at)) {
    const llvm::StringRef word = text.slice(at, end).take_while(is_in_word);
    if (!word.empty()) {
      words.push_back(word);
      at += word.size();
    } else if (const char opener = text.at(at++); opener == '"' || opener == '\'') {
      const uint32_t line_end = text.line_end(at);
      while (at < line_end && text.at(at) != opener) at += text.at(at) == '\\' ? 2 : 1;
      ++at;
    }
  }
  return words;
}

Site find_in_function(const Site& site, llvm::function_ref<bool(const Site&)> test) {
  Site found;
  if (site.function == nullptr) return found;
  ir::walk(site.function->body, [&](const ir::Node& node) {
    if (found.node == nullptr && test(moved_to(site, node))) found = moved_to(site, node);
  });
  return found;
}

void require_no_hidden_tensor_code(Editor& editor, const Site& site) {
  const std::vector<llvm::StringRef> words = hidden_in_function(editor, site);
  if (words.empty()) return;
  const auto is_hidden_tensor = [&](const Site& use) {
    return (use.node->kind == Kind::kLocal || use.node->kind == Kind::kDeclare) &&
           holds_tensors(*use.unit, type_of(use)) && llvm::is_contained(words, use.node->name);
  };
  if (const Site tensor = find_in_function(site, is_hidden_tensor); tensor.node != nullptr) {
    withhold("code behind an inactive #if uses the tensor '" + tensor.node->name + "'", tensor);
  }
}

void require_no_race(const analysis::Facts& facts, const analysis::BatchLoop& step) {
  if (const std::optional<analysis::Race> race = race_without_waits(facts, step))
    withhold(race->reason, race->site);
}

void require_nothing_to_rely_on_waits(const analysis::Facts& facts,
                                      const analysis::BatchLoop& step) {
  require_no_race(facts, step);
  for (const analysis::Duration& duration : llvm::drop_begin(facts.run().durations)) {
    const analysis::Reading& start = facts.run().readings[duration.start];
    const analysis::Reading& stop = facts.run().readings[duration.stop];
    if (!start.is_from_earlier_pass && facts.is_inside(start.scope, step.scope) &&
        facts.runs_on_every_pass(facts.operation(stop.queue.wait_op), step.scope) &&
        stop.queue.wait > start.tick) {
      withhold("a timer relies on the wait", stop.site);
    }
  }
}

bool holds_tensors(const ir::Unit& unit, const ir::Type& type) {
  return type.kind == ir::TypeKind::kTensor || llvm::any_of(type.arguments, [&](ir::TypeId part) {
           return holds_tensors(unit, unit.types[part]);
         });
}

void require_no_hidden_code(Editor& editor, const Site& site) {
  if (!hidden_in_function(editor, site).empty())
    withhold("the function has code behind an inactive #if", site);
}

void require_no_use_in_idle_macro(Editor& editor, const Site& code, llvm::StringRef name) {
  std::set<std::pair<uint32_t, uint32_t>> uses;
  ir::walk(*code.node, [&](const ir::Node& node) {
    if (llvm::StringRef(torch::leaf_of(node.name)) == name && node.kind != Kind::kText) {
      uses.emplace(node.at.line, node.at.column);
    }
  });
  const ir::Range& range = code.node->range;
  if (llvm::count(words_between(editor.source(code), range.begin, range.end), name) >
      std::ssize(uses)) {
    withhold("a macro that is switched off is given '" + name.str() + "'", code);
  }
}

Site find_other_name(const Site& variable) {
  const auto is_it = [&](const ir::Node& node) {
    return node.kind == Kind::kLocal && node.slot() == variable.node->slot();
  };
  const auto refers = [&](const ir::Node& node) {
    return node.kind == Kind::kCall && torch::is_one_of(node.name, "std::tie std::ref std::cref") &&
           ir::contains(node, is_it);
  };
  return find_in_function(variable, [&](const Site& site) {
    const ir::Node& node = *site.node;
    const bool may_alias =
        (node.kind == Kind::kLambda && !lies_in(variable, site)) ||
        (node.kind == Kind::kUnary && node.name == "&") ||
        (node.kind == Kind::kDeclare && (type_of(site).is_reference || ir::contains(node, refers)));
    return may_alias && ir::contains(node, is_it);
  });
}

bool lets_tensor_escape(const Site& site) {
  const ir::Node& node = *site.node;
  if (node.kind == Kind::kMethodCall && node.name == "register_hook") return true;
  const bool stores = (node.kind == Kind::kAssign && node.name == "=") ||
                      (node.kind == Kind::kMethodCall &&
                       torch::is_one_of(node.name, "push_back emplace_back push emplace insert"));
  return stores && outlives_call(node.children[0]) &&
         holds_tensors(*site.unit, type_of(moved_to(site, node.children[0])));
}

}  // namespace trainlint::rules::fixes
