#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <array>
#include <optional>
#include <unordered_map>

#include "analyzer/analysis/link/symbols.h"

namespace trainlint::analysis {

/// How a call site asks for a function.
struct Wanted {
  const ir::Unit* from = nullptr;
  std::string_view signature;  ///< Empty where Clang did not resolve the overload.
  size_t argument_count = 0;
  /// How well the arguments fit a candidate; higher is better.
  llvm::function_ref<int(FunctionRef)> fit;
};

/// Chooses among duplicate definitions as the linker of one program would: the using unit's own,
/// else by build target, else by nearest folder. A tie resolves to nothing.
class Resolver {
 public:
  Resolver(const Symbols& symbols, const ir::Unit& entry) : symbols_(symbols), entry_(entry) {}

  [[nodiscard]] const Symbols& symbols() const { return symbols_; }

  FunctionRef function(std::string_view name, const Wanted& wanted);
  /// A method of the class or of its nearest base that has one.
  FunctionRef method(ClassRef record, std::string_view name, const Wanted& wanted);
  FunctionRef destructor(ClassRef record);
  ClassRef record(std::string_view name, const ir::Unit& from);
  GlobalRef global(std::string_view name, const ir::Unit& from);

  /// The project's classes that `record` derives from directly.
  std::vector<ClassRef> bases(ClassRef record);

  /// `record` or the base of it that has this name. Code in a template names the template, and
  /// means the instance.
  ClassRef ancestor(ClassRef record, std::string_view name);
  /// The classes of this program that an object of the named type may have. One that is not
  /// abstract stands alone, unless `with_subclasses`.
  std::vector<ClassRef> concrete_classes(std::string_view name, const ir::Unit& from,
                                         bool with_subclasses);

 private:
  using Rank = std::array<int, 6>;

  std::optional<Rank> rank(const ir::Unit& candidate, const ir::Unit& from);
  template <typename Ref, typename Score>
  Ref best_of(llvm::ArrayRef<Ref> candidates, const ir::Unit& from, const Score& score);
  /// `record` and all its bases in the project, nearest first.
  const std::vector<ClassRef>& lineage(ClassRef record);

  const Symbols& symbols_;
  const ir::Unit& entry_;
  llvm::DenseMap<std::pair<const ir::Unit*, const ir::Unit*>, std::optional<Rank>> ranks_;
  llvm::DenseMap<const ir::Unit*, llvm::StringMap<ClassRef>> records_;
  llvm::DenseMap<const ir::Unit*, llvm::StringMap<GlobalRef>> globals_;
  llvm::DenseMap<const ir::Class*, FunctionRef> destructors_;
  std::unordered_map<const ir::Class*, std::vector<ClassRef>> lineages_;
};

}  // namespace trainlint::analysis
