#include "rules/fixes/optimizer_type.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/hazards.h"

namespace trainlint::rules::fixes {
namespace {

using ir::Kind;

bool is_in_name(char letter) { return llvm::isAlnum(letter) || letter == '_' || letter == ':'; }

class Renaming {
 public:
  Renaming(Editor& editor, std::string_view optimizer) : editor_(editor), optimizer_(optimizer) {}

  /// Replaces the class's name, with its namespaces, where it first stands before `end`.
  [[nodiscard]] bool rename(const Site& site, uint32_t end) const {
    const SourceText& text = editor_.source(site);
    for (const llvm::StringRef word : words_between(text, site.node->range.begin, end)) {
      if (std::string_view(word) != optimizer_) continue;
      const auto leaf = static_cast<uint32_t>(word.data() - text.slice(0, 1).data());
      uint32_t begin = leaf;
      while (begin > site.node->range.begin && is_in_name(text.at(begin - 1))) --begin;
      editor_.replace(site, begin, leaf + word.size(),
                      fmt::format("trainlint::Fused{}", optimizer_));
      return true;
    }
    return false;
  }

  /// In `Adam(...)`, `new Adam(...)` or `make_shared<Adam>(...)`.
  [[nodiscard]] bool rename_in_expression(const Site& site) const {
    return !site.node->children.empty() && rename(site, site.node->children.front().range.begin);
  }

  void rename_in_declaration(const Site& site, bool may_be_deduced) const {
    const SourceText& text = editor_.source(site);
    const uint32_t name = text.offset_of(site.node->at);
    const bool is_deduced =
        may_be_deduced &&
        llvm::is_contained(words_between(text, site.node->range.begin, name), "auto");
    if (!is_deduced && !rename(site, name))
      withhold("the optimizer's class has another name here", site);
  }

 private:
  Editor& editor_;
  std::string_view optimizer_;
};

enum class Holder : uint8_t { kValue, kPointer, kUnique, kShared };

Holder holder_of(Editor& editor, const Site& construction) {
  const ir::Node& node = *construction.node;
  if (node.children.empty()) return Holder::kValue;
  for (const llvm::StringRef word : words_between(editor.source(construction), node.range.begin,
                                                  node.children.front().range.begin)) {
    if (word == "new") return Holder::kPointer;
    if (word == "make_unique") return Holder::kUnique;
    if (word == "make_shared") return Holder::kShared;
  }
  return Holder::kValue;
}

/// The variable or member that the construction initializes, if any.
Site declaration_of(const Site& construction) {
  const auto is_initialized = [&](const ir::Node& node) {
    return !node.children.empty() && (node.children.data() == construction.node ||
                                      &as_written(node.children[0]) == construction.node);
  };
  if (construction.node->kind == Kind::kDeclare) return construction;
  std::string_view member;
  if (construction.function != nullptr) {
    for (const ir::Node& initializer : construction.function->initializers) {
      if (is_initialized(initializer)) member = initializer.name;
    }
  }
  for (const ir::Class& record : construction.unit->classes) {
    for (const ir::Node& field : record.fields) {
      const bool is_member = field.name == member && record.name == construction.function->owner;
      if (is_member || is_initialized(field)) return {construction.unit, nullptr, &field, &field};
    }
  }
  return find_in_function(construction, [&](const Site& site) {
    return site.node->kind == Kind::kDeclare && is_initialized(*site.node);
  });
}

/// The first use of the variable that would have to take its new type, or drop it.
Site typed_use_of(const Site& variable, bool is_pointer) {
  const auto is_it = [&](const ir::Node& node) {
    return as_written(node).kind == Kind::kLocal &&
           as_written(node).slot() == variable.node->slot();
  };
  return find_in_function(variable, [&](const Site& site) {
    const ir::Node& node = *site.node;
    if (llvm::none_of(node.children, is_it)) return false;
    if (!is_pointer) {
      return node.kind == Kind::kAssign || node.kind == Kind::kReturn ||
             node.kind == Kind::kConditional || node.name == "std::move" ||
             node.name == "std::swap";
    }
    const bool looks_inside =
        (node.kind == Kind::kUnary && node.name == "*") ||
        (node.kind == Kind::kMethodCall && torch::is_libtorch_name(node.owner));
    return !looks_inside;
  });
}

/// A pointer keeps its type, unless it is converted at once or only dereferenced.
void keep_pointer_type(Editor& editor, const Site& construction, const Site& declaration,
                       std::string_view optimizer) {
  const SourceText& text = editor.source(construction);
  if (declaration.node != nullptr) {
    const bool is_deduced = declaration.function != nullptr &&
                            llvm::is_contained(words_between(text, declaration.node->range.begin,
                                                             text.offset_of(declaration.node->at)),
                                               "auto");
    if (!is_deduced || typed_use_of(declaration, /*is_pointer=*/true).node == nullptr) return;
  } else {
    const std::vector<const ir::Node*> path = path_to(construction);
    const auto parent = llvm::find_if(llvm::reverse(path), [&](const ir::Node* node) {
      return node->range != construction.node->range;
    });
    if (parent != path.rend() && ((*parent)->kind == Kind::kAssign || (*parent)->name == "reset" ||
                                  (*parent)->name == "push_back")) {
      return;
    }
  }
  const Holder holder = holder_of(editor, construction);
  if (holder == Holder::kPointer) {
    editor.wrap(construction, fmt::format("static_cast<torch::optim::{}*>(", optimizer), ")");
  } else {
    const bool is_unique = holder == Holder::kUnique;
    editor.wrap(
        construction,
        fmt::format("std::{}_ptr<torch::optim::{}>(", is_unique ? "unique" : "shared", optimizer),
        ")");
  }
}

}  // namespace

bool has_fused_form(std::string_view optimizer) {
  return torch::is_one_of(optimizer, "SGD Adam AdamW RMSprop");
}

void fuse_optimizer(Editor& editor, const Site& construction, std::string_view optimizer) {
  editor.describe("Use the fused optimizer", Changes::kRounding);
  editor.include(kRemediesHeader);
  const Renaming renaming(editor, optimizer);
  const Site declaration = declaration_of(construction);
  const Holder holder = holder_of(editor, construction);
  if (construction.node->kind != Kind::kConstruct || construction.node->children.empty()) {
    withhold("the optimizer is built in a place that fixes its type", construction);
  }
  if (holder != Holder::kValue) {
    keep_pointer_type(editor, construction, declaration, optimizer);
    if (!renaming.rename_in_expression(construction)) {
      withhold("the optimizer's class has another name here", construction);
    }
    return;
  }
  if (declaration.node == nullptr || type_of(declaration).wrapper != ir::Wrapper::kNone) {
    withhold("the optimizer is handed on by value, which would drop the fused part", construction);
  }
  if (declaration.function != nullptr) {
    withhold_at("the optimizer is handed on by value, which would drop the fused part",
                typed_use_of(declaration, /*is_pointer=*/false));
  }
  renaming.rename_in_declaration(declaration, renaming.rename_in_expression(construction));
}

}  // namespace trainlint::rules::fixes
