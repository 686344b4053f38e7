#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "analyzer/analysis/facts/facts.h"

// Which host values change while a loop runs.
namespace trainlint::analysis {

llvm::ArrayRef<HostEvent> host_events_between(const Facts& facts, Tick begin, Tick end);
llvm::ArrayRef<HostEvent> host_events_in(const Facts& facts, ScopeId scope);

/// The branch between `inner` and `outer` that always throws or exits, or 0.
ScopeId failing_arm(const Facts& facts, ScopeId inner, ScopeId outer);

/// Of several, the last listed counts.
enum class Steadiness : uint8_t {
  kSteady,
  kBySize,   ///< It changes only if the size of a tensor does, other than its batch size.
  kByBatch,  ///< It changes only if some size does.
  kVaries,   ///< Or it was not followed.
};

/// The writes that a stretch of the run makes.
class HostWrites {
 public:
  HostWrites(const Facts& facts, Tick begin, Tick end);
  HostWrites(const Facts& facts, ScopeId scope)
      : HostWrites(facts, facts.scope(scope).begin, facts.scope(scope).end) {}

  /// One that changes what the event reads; null if there is none.
  [[nodiscard]] const HostEvent* to(const HostEvent& read) const;

 private:
  llvm::DenseMap<CellId, const HostEvent*> by_cell_;
  llvm::DenseMap<ObjectId, const HostEvent*> by_container_;
};

/// Follows expressions back through variables and arguments. A tensor that an operator computes
/// counts as steady, since its operands are judged by themselves.
class LoopValues {
 public:
  LoopValues(const Facts& facts, ScopeId loop);

  [[nodiscard]] Steadiness of(const Site& expression, ScopeId scope, int depth = 0) const;

 private:
  [[nodiscard]] Steadiness of_all(const Site& site, llvm::ArrayRef<ir::Node> nodes, ScopeId scope,
                                  int depth) const;
  [[nodiscard]] Steadiness of_stored(const Site& name) const;
  [[nodiscard]] Steadiness of_local(const Site& name, ScopeId scope, int depth) const;
  [[nodiscard]] Steadiness of_call(const Site& call, ScopeId scope, int depth) const;
  [[nodiscard]] ScopeId frame_of(const Site& site, ScopeId scope) const;

  const Facts& facts_;
  ScopeId loop_;
  /// The names that the loop reads, and whether it also changes what they stand for.
  llvm::DenseMap<const ir::Node*, bool> is_changed_;
};

}  // namespace trainlint::analysis
