#include "analyzer/analysis/link/symbols.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

template <typename Ref>
llvm::ArrayRef<Ref> find_all(const llvm::StringMap<std::vector<Ref>>& table,
                             std::string_view name) {
  const auto found = table.find(name);
  return found == table.end() ? llvm::ArrayRef<Ref>() : llvm::ArrayRef<Ref>(found->second);
}

}  // namespace

std::string without_template_arguments(std::string_view name) {
  const size_t operator_at = name.find("::operator");
  std::string plain;
  int depth = 0;
  for (const char letter : name.substr(0, operator_at)) {
    if (letter == '<') ++depth;
    if (depth == 0) plain += letter;
    if (letter == '>' && depth > 0) --depth;
  }
  if (operator_at != std::string_view::npos) plain += name.substr(operator_at);
  return plain;
}

bool is_main(const ir::Function& function) {
  return torch::is_one_of(function.name, "main wmain WinMain _tmain");
}

Symbols::Symbols(const Input& input) : input_(input) {
  for (const SourceUnit& source : input.units) {
    const ir::Unit* unit = source.ir;
    units_[unit] = {&source, llvm::any_of(unit->functions, is_main)};
    for (const ir::Function& function : unit->functions) {
      functions_[function.name].push_back({unit, &function});
    }
    for (const ir::Class& record : unit->classes) {
      classes_[record.name].push_back({unit, &record});
      for (const ir::TypeId base : record.bases) {
        subclasses_[unit->types[base].name].push_back({unit, &record});
      }
    }
    for (const ir::Node& global : unit->globals) globals_[global.name].push_back({unit, &global});
  }
}

llvm::ArrayRef<FunctionRef> Symbols::functions(std::string_view name) const {
  return find_all(functions_, name);
}

llvm::ArrayRef<ClassRef> Symbols::classes(std::string_view name) const {
  return find_all(classes_, name);
}

llvm::ArrayRef<ClassRef> Symbols::direct_subclasses(std::string_view name) const {
  return find_all(subclasses_, name);
}

llvm::ArrayRef<GlobalRef> Symbols::globals(std::string_view name) const {
  return find_all(globals_, name);
}

bool Symbols::share_a_target(const ir::Unit& one, const ir::Unit& other) const {
  return llvm::any_of(units_.at(&one).source->targets, [&](const std::string& target) {
    return llvm::is_contained(units_.at(&other).source->targets, target);
  });
}

}  // namespace trainlint::analysis
