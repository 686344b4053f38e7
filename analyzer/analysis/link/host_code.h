#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringSet.h>

#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/analysis/link/resolver.h"
#include "analyzer/analysis/state/ids.h"

namespace trainlint::analysis {

/// What a function does on the host, itself or through its callees. Each site is one place where
/// it does so, and has no node if there is none.
struct HostEffects {
  Site prints;
  Site writes_state;   ///< A member, a global or a static variable.
  Site writes_shared;  ///< Through a reference or a pointer, or into a member's tensor.
  Site draws_random;
  Site shares_generator;  ///< From `rand` or its kin, or after seeding for the whole process.
  Site draws_tensors;
  Site calls_unread;          ///< A function of the project whose definition was not read.
  Site calls_foreign;         ///< A library of which nothing is known.
  llvm::StringSet<> globals;  ///< All that it names.
};

/// Tells, without running it, the code that has nothing to do with tensors, models, clocks or
/// modes. A function is examined when it is first asked about.
class HostCode {
 public:
  explicit HostCode(Resolver& resolver) : resolver_(resolver) {}

  /// Whether the function leads to host code alone, and to too much of it to be a mere helper.
  /// Small helpers are worth running, since their results decide sizes and intervals:
  ///     bool should_log(int step) {
  ///       return step % 100 == 0;
  ///     }
  bool is_skippable(FunctionRef function);
  /// Whether neither the class nor its bases and members have anything to do with LibTorch.
  bool is_plain(ClassRef record);

  HostEffects effects_of(FunctionRef function);
  /// Of these methods of some classes and their bases, and of some lambdas and functions.
  HostEffects effects_of(llvm::ArrayRef<ClassRef> classes, std::string_view methods,
                         llvm::ArrayRef<Site> callables);
  /// The places where the function or its callees may change a global variable.
  const std::vector<Site>& written_globals(FunctionRef function);

 private:
  /// What one function's own text shows.
  struct Body {
    size_t size = 0;
    bool is_relevant = false;  ///< It is, or is known to lead to, anything but host code.
    bool is_host = false;      ///< It is known to lead to host code alone.
    std::optional<bool> is_skippable;
    std::optional<std::vector<FunctionRef>> callees;
    Site unread_call;
    std::optional<std::vector<Site>> written_globals;
  };

  Body& body_of(FunctionRef function);
  bool is_relevant(const ir::Unit& unit, const ir::Node& node);
  bool is_relevant(const ir::Unit& unit, ir::TypeId type);
  const std::vector<FunctionRef>& callees_of(FunctionRef function);
  void add_callees(const ir::Unit& unit, const ir::Node& node, std::vector<FunctionRef>& callees);
  void add_lifetime(ClassRef record, std::vector<FunctionRef>& callees, int depth);
  void add_effects(FunctionRef function, HostEffects& effects);
  bool leads_to_host_code_alone(FunctionRef function);
  /// Visits the function and all that it may call, each once, for as long as `visit` says so.
  void for_each_reached(FunctionRef function, llvm::function_ref<bool(FunctionRef)> visit);

  Resolver& resolver_;
  std::unordered_map<const ir::Function*, Body> bodies_;
  llvm::DenseMap<const ir::Class*, bool> plain_classes_;
  llvm::DenseMap<const ir::Type*, bool> relevant_types_;
};

}  // namespace trainlint::analysis
