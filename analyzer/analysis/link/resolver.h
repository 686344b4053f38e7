#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringSet.h>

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

/// What of the project one program has seen. Its result holds for as long as these units and the
/// digests of these names stay the same.
struct Lookups {
  llvm::DenseSet<const ir::Unit*> units;
  llvm::StringSet<> names;
};

/// Chooses among duplicate definitions as the linker of one program would: the using unit's own,
/// else by build target, else by nearest folder. A tie resolves to nothing.
class Resolver {
 public:
  Resolver(const Symbols& symbols, const ir::Unit& entry)
      : symbols_(symbols), entry_(entry), lookups_{.units = {&entry}} {}

  [[nodiscard]] const Input& input() const { return symbols_.input(); }
  Lookups take_lookups() && { return std::move(lookups_); }

  /// The function with this signature if there is one, or else one for each signature.
  llvm::SmallVector<FunctionRef, 2> overloads(std::string_view name, std::string_view signature,
                                              const ir::Unit& from);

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
  /// The named class and all of this program that derive from it.
  const std::vector<ClassRef>& family(std::string_view name, const ir::Unit& from);
  /// The classes of this program that an object of the named type may have. One that is not
  /// abstract stands alone, unless `with_subclasses`.
  std::vector<ClassRef> concrete_classes(std::string_view name, const ir::Unit& from,
                                         bool with_subclasses);

 private:
  using Rank = std::array<int, 6>;
  using BySignature = llvm::MapVector<llvm::StringRef, std::vector<FunctionRef>>;

  const BySignature& by_signature(std::string_view name);

  /// Notes the name as one that the result depends on, and returns it.
  std::string_view noted(std::string_view name) {
    return lookups_.names.insert(name).first->getKey();
  }
  std::optional<Rank> rank(const ir::Unit& candidate, const ir::Unit& from);
  template <typename Ref, typename Score>
  Ref best_of(llvm::ArrayRef<Ref> candidates, const ir::Unit& from, const Score& score);
  /// `record` and all its bases in the project, nearest first.
  const std::vector<ClassRef>& lineage(ClassRef record);

  const Symbols& symbols_;
  const ir::Unit& entry_;
  Lookups lookups_;
  llvm::StringMap<BySignature> by_signature_;
  llvm::DenseMap<std::pair<const FunctionRef*, const ir::Unit*>, FunctionRef> chosen_copies_;
  llvm::DenseMap<std::pair<const ir::Unit*, const ir::Unit*>, std::optional<Rank>> ranks_;
  llvm::DenseMap<const ir::Unit*, llvm::StringMap<ClassRef>> records_;
  llvm::DenseMap<const ir::Unit*, llvm::StringMap<GlobalRef>> globals_;
  llvm::DenseMap<const ir::Class*, FunctionRef> destructors_;
  std::unordered_map<const ir::Class*, std::vector<ClassRef>> lineages_;
  llvm::DenseMap<const ir::Unit*, llvm::StringMap<std::vector<ClassRef>>> families_;
};

}  // namespace trainlint::analysis
