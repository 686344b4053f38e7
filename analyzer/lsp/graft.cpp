#include "analyzer/lsp/graft.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <map>
#include <set>
#include <utility>

namespace trainlint::lsp {
namespace {

enum class Part : uint8_t { kMainFile, kHeaders };

bool is_in(Part part, const ir::Location& at) {
  return (at.file == 0) == (part == Part::kMainFile);
}

template <typename Item>
uint32_t intern(std::vector<Item>& table, const Item& item) {
  const size_t index = std::ranges::find(table, item) - table.begin();
  if (index == table.size()) table.push_back(item);
  return index;
}

/// Copies code from one unit to another, renumbering its files and types.
class Copier {
 public:
  Copier(const ir::Unit& from, ir::Unit& to) : from_(from), to_(to) {}

  void copy(Part part) {
    intern(to_.files, from_.files.front());
    for (ir::Function function : from_.functions) {
      if (!is_in(part, function.at)) continue;
      renumber(function.at);
      renumber(function.result);
      renumber(function.parameters);
      renumber(function.initializers);
      renumber(function.body);
      to_.functions.push_back(std::move(function));
    }
    for (ir::Class record : from_.classes) {
      if (!is_in(part, record.at)) continue;
      renumber(record.at);
      renumber(record.bases);
      renumber(record.fields);
      to_.classes.push_back(std::move(record));
    }
    for (const ir::Node& global : from_.globals) {
      if (is_in(part, global.at)) renumber(to_.globals.emplace_back(global));
    }
  }

 private:
  void renumber(ir::Location& at) { at.file = intern(to_.files, from_.files[at.file]); }
  void renumber(ir::TypeId& id) {
    if (!types_.contains(id)) {
      ir::Type type = from_.types[id];
      renumber(type.arguments);
      types_[id] = intern(to_.types, type);
    }
    id = types_[id];
  }
  void renumber(ir::Node& node) {
    renumber(node.type);
    renumber(node.at);
    renumber(node.children);
  }
  template <typename Item>
  void renumber(std::vector<Item>& items) {
    for (Item& item : items) renumber(item);
  }

  const ir::Unit& from_;
  ir::Unit& to_;
  std::map<ir::TypeId, ir::TypeId> types_;
};

ir::Unit extract(const ir::Unit& unit, Part part) {
  ir::Unit extracted;
  Copier(unit, extracted).copy(part);
  return extracted;
}

/// Names with their signatures or template arguments.
using Instances = std::set<std::string>;

/// A member's name, since that is all that a call through an object spells.
std::string last_name(llvm::StringRef name) {
  return (name.contains("::") ? name.rsplit("::").second : name).split('<').first.str();
}

/// The instances of `templates` that `code` names.
Instances instances_named(const ir::Unit& code, const ir::Unit& templates) {
  std::set<std::string> names;
  for (const ir::Function& function : templates.functions) {
    if (function.is_pattern) names.insert(last_name(function.name));
  }
  Instances instances;
  const auto visit = [&](const ir::Node& root) {
    ir::walk(root, [&](const ir::Node& node) {
      const std::string& name =
          node.kind == ir::Kind::kConstruct ? code.types[node.type].name : node.name;
      if (!node.signature.empty() && names.contains(last_name(name))) {
        instances.insert(node.owner + ' ' + name + node.signature);
      }
    });
  };
  for (const ir::Function& function : code.functions) {
    llvm::for_each(function.parameters, visit);
    llvm::for_each(function.initializers, visit);
    visit(function.body);
  }
  for (const ir::Class& record : code.classes) llvm::for_each(record.fields, visit);
  llvm::for_each(code.globals, visit);
  // A header's template, given one of the main file's classes, depends on what that class holds.
  for (const ir::Type& type : code.types) {
    const bool is_instance = type.name.find('<') != std::string::npos;
    if (is_instance && !type.is_library) instances.insert(type.name);
  }
  return instances;
}

/// What a header's templates may see of the main file: its functions, apart from their bodies.
Instances declarations_in(const ir::Unit& code) {
  Instances declarations;
  for (const ir::Function& function : code.functions) {
    declarations.insert(function.name + function.signature);
  }
  return declarations;
}

}  // namespace

std::optional<ir::Unit> graft(const ir::Unit& whole, const ir::Unit& edited) {
  if (whole.files.front() != edited.files.front()) return std::nullopt;
  ir::Unit grafted = extract(whole, Part::kHeaders);
  const ir::Unit before = extract(whole, Part::kMainFile);
  const ir::Unit after = extract(edited, Part::kMainFile);
  const Instances instances = instances_named(before, grafted);
  if (instances != instances_named(after, grafted) ||
      (!instances.empty() && declarations_in(before) != declarations_in(after))) {
    return std::nullopt;
  }
  Copier(after, grafted).copy(Part::kMainFile);
  return grafted;
}

bool agree_on_main_file(const ir::Unit& one, const ir::Unit& other) {
  return extract(one, Part::kMainFile) == extract(other, Part::kMainFile);
}

}  // namespace trainlint::lsp
