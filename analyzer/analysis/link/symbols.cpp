#include "analyzer/analysis/link/symbols.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/support/archive.h"
#include "analyzer/support/text.h"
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
    const bool has_main = llvm::any_of(unit->functions, is_main);
    units_[unit] = {&source, has_main,
                    text::hash(archive::pack(unit->files[0], source.targets, has_main))};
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

uint64_t Symbols::digest(std::string_view name) const {
  archive::Writer writer;
  const auto write_place = [&](const auto& defined) {
    writer.write(units_.at(defined.unit).digest);
    // A place tells the copies of a header's definition from namesakes; no source has copies.
    if (defined->at.file == 0) return;
    writer.write(defined.file());
    writer.write(defined->at.line);
    writer.write(defined->at.column);
  };
  for (const FunctionRef function : functions(name)) {
    write_place(function);
    writer.write(function->signature);
    writer.write(function->is_file_local);
    writer.write(function->is_pattern);
    for (const ir::Node& parameter : function->parameters) {
      const ir::Type& type = function.unit->types[parameter.type];
      writer.write(parameter.children.empty());
      writer.write(type.kind);
      writer.write(type.is_library);
      writer.write(type.name);
    }
  }
  llvm::for_each(classes(name), write_place);
  llvm::for_each(globals(name), write_place);
  for (const ClassRef child : direct_subclasses(name)) writer.write(child->name);
  return text::hash(writer.take());
}

bool Symbols::share_a_target(const ir::Unit& one, const ir::Unit& other) const {
  return llvm::any_of(units_.at(&one).source->targets, [&](const std::string& target) {
    return llvm::is_contained(units_.at(&other).source->targets, target);
  });
}

}  // namespace trainlint::analysis
