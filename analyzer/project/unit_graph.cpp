#include "analyzer/project/unit_graph.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include "analyzer/project/unit_links.h"

namespace trainlint::project {
namespace {

using Edges = std::vector<std::vector<size_t>>;
using Marks = std::vector<bool>;

Marks reachable(Marks marked, const Edges& edges) {
  std::vector<size_t> pending;
  for (size_t unit = 0; unit < marked.size(); ++unit) {
    if (marked[unit]) pending.push_back(unit);
  }
  while (!pending.empty()) {
    const size_t unit = pending.back();
    pending.pop_back();
    for (const size_t next : edges[unit]) {
      if (!marked[next]) pending.push_back(next);
      marked[next] = true;
    }
  }
  return marked;
}

/// The units through which the programs that touch the selection get to LibTorch.
Marks on_paths_to_torch(const std::vector<UnitLinks>& links, const Marks& selected) {
  const size_t count = links.size();
  Edges callers(count);
  Edges users(count);
  Marks marks(count);
  for (const auto& [unit, own] : llvm::enumerate(links)) {
    marks[unit] = own.uses_torch;
    for (const size_t other : own.calls) callers[other].push_back(unit);
    for (const size_t other : own.all()) users[other].push_back(unit);
  }
  const Marks calls_torch = reachable(marks, callers);
  // A unit that only calls a base class's methods gets there if its caller builds the subclass.
  for (const auto& [unit, own] : llvm::enumerate(links)) {
    marks[unit] = calls_torch[unit] ||
                  llvm::any_of(own.subclasses, [&](size_t other) { return calls_torch[other]; });
  }
  const Marks leads_to_torch = reachable(marks, callers);

  Marks starts = reachable(selected, users);
  Edges onward(count);
  for (const auto& [unit, own] : llvm::enumerate(links)) {
    starts[unit] = starts[unit] && calls_torch[unit];
    for (const size_t other : own.calls) {
      if (leads_to_torch[other]) onward[unit].push_back(other);
    }
    for (const size_t other : own.subclasses) {
      if (calls_torch[other]) onward[unit].push_back(other);
    }
  }
  return reachable(starts, onward);
}

/// The unit with the host code that it leads to; nothing if that is more than a few files.
std::vector<size_t> small_closure(const std::vector<UnitLinks>& links, size_t start) {
  constexpr size_t kFewFiles = 8;
  llvm::SmallSetVector<size_t, kFewFiles> reached;
  reached.insert(start);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const size_t other : links[reached[next]].all()) {
      if (!links[other].uses_torch) reached.insert(other);
      if (reached.size() > kFewFiles) return {};
    }
  }
  return {reached.begin(), reached.end()};
}

}  // namespace

std::vector<bool> units_that_matter(const std::vector<UnitPlan>& units,
                                    const std::vector<bool>& selected, TokenIndex& index) {
  const std::vector<UnitLinks> links = link_units(units, index);
  const Marks core = on_paths_to_torch(links, selected);
  Marks matters = core;
  const auto add_timers_of = [&](size_t unit) {
    for (const size_t other : links[unit].calls) {
      if (links[other].uses_clock_or_gpu) matters[other] = true;
    }
  };
  for (const auto& [unit, own] : llvm::enumerate(links)) {
    if (!core[unit]) continue;
    add_timers_of(unit);
    // Host code's results decide sizes, devices and intervals where tensor code or a main uses
    // them.
    if (!own.uses_torch && !own.has_main) continue;
    for (const size_t other : own.named) {
      matters[other] = true;
      add_timers_of(other);
    }
    for (const size_t other : own.all()) {
      if (core[other]) continue;
      for (const size_t helper : small_closure(links, other)) matters[helper] = true;
    }
  }
  return matters;
}

}  // namespace trainlint::project
