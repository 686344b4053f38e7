#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/analysis/input.h"

namespace trainlint::analysis {

/// A function, class or global together with the unit whose tables it indexes.
template <typename Entity>
struct Defined {
  const ir::Unit* unit = nullptr;
  const Entity* entity = nullptr;

  explicit operator bool() const { return entity != nullptr; }
  const Entity* operator->() const { return entity; }
  [[nodiscard]] const std::string& file() const { return unit->files[entity->at.file]; }
  /// True also for copies of a header's definition in different units.
  [[nodiscard]] bool same_source(const Defined& other) const {
    return entity->at.line == other->at.line && entity->at.column == other->at.column &&
           file() == other.file();
  }
};

using FunctionRef = Defined<ir::Function>;
using ClassRef = Defined<ir::Class>;
using GlobalRef = Defined<ir::Node>;

/// `Box<int>::open` without its template arguments, which is the name of the template as written.
std::string without_template_arguments(std::string_view name);

/// Every definition of the project by name, duplicates included.
class Symbols {
 public:
  explicit Symbols(const Input& input);

  [[nodiscard]] const Input& input() const { return input_; }
  [[nodiscard]] llvm::ArrayRef<FunctionRef> functions(std::string_view name) const;
  [[nodiscard]] llvm::ArrayRef<ClassRef> classes(std::string_view name) const;
  [[nodiscard]] llvm::ArrayRef<ClassRef> direct_subclasses(std::string_view name) const;
  [[nodiscard]] llvm::ArrayRef<GlobalRef> globals(std::string_view name) const;

  /// Changes with anything that a choice among the definitions of this name depends on. What a
  /// definition does is no part of that.
  [[nodiscard]] uint64_t digest(std::string_view name) const;

  [[nodiscard]] bool has_main(const ir::Unit& unit) const { return units_.at(&unit).has_main; }
  [[nodiscard]] bool share_a_target(const ir::Unit& one, const ir::Unit& other) const;

 private:
  struct UnitFacts {
    const SourceUnit* source = nullptr;
    bool has_main = false;
    uint64_t digest = 0;  ///< Of its path, its targets and `has_main`.
  };

  const Input& input_;
  llvm::DenseMap<const ir::Unit*, UnitFacts> units_;
  llvm::StringMap<std::vector<FunctionRef>> functions_;
  llvm::StringMap<std::vector<ClassRef>> classes_;
  llvm::StringMap<std::vector<ClassRef>> subclasses_;
  llvm::StringMap<std::vector<GlobalRef>> globals_;
};

bool is_main(const ir::Function& function);

}  // namespace trainlint::analysis
