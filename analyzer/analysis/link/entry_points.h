#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <vector>

#include "analyzer/analysis/link/symbols.h"

namespace trainlint::analysis {

struct EntryPoint {
  FunctionRef function;
  /// Called by code outside the project, with arguments and objects that cannot be seen.
  bool is_library = false;
  /// Taken to be called once per pass of a loop that lives elsewhere.
  bool is_repeated = false;
  /// A function that no program was seen to reach. It is run only for what its own code shows.
  bool is_fragment = false;

  [[nodiscard]] bool is_test() const;
};

/// Finds where programs start. It goes by unqualified names, so it may see more calls than there
/// are; the interpreter then says which functions were really entered.
class EntryPoints {
 public:
  explicit EntryPoints(const Symbols& symbols);

  /// First the `main` functions; then whatever trains, times or runs a model and has not been
  /// entered, outermost first; then the fragments. Empty when nothing is left.
  std::vector<EntryPoint> next_round();
  void mark_entered(const ir::Function& function);
  /// A step function that is called, but never in a loop, is run last as a program of its own.
  void mark_called_once(FunctionRef step);
  void mark_looped(FunctionRef step);

 private:
  /// A definition, with its copies in other units and its template instances.
  struct Source {
    FunctionRef function;
    std::vector<std::string> callees;
    bool holds_backward = false;
    bool is_checked_alone = false;  ///< As a fragment, if no program reaches it.
    bool trains = false;
    bool runs_model = false;
    bool matters = false;
    bool entered = false;
    bool is_called_once = false;
    bool is_looped = false;
  };

  static Source summarize(FunctionRef function);
  void spread(bool Source::* property);
  [[nodiscard]] bool has_caller(const Source& source, bool only_unentered) const;
  std::vector<EntryPoint> take(llvm::function_ref<bool(const Source&)> wanted);

  std::vector<Source> sources_;
  llvm::DenseMap<const ir::Function*, size_t> source_of_;
  llvm::StringMap<std::vector<size_t>> callers_;
  bool gave_mains_ = false;
};

}  // namespace trainlint::analysis
