#include "runtime_probe/report/tables.h"

#include <fmt/format.h>

#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

std::vector<Cost> costliest(const Costs& costs, size_t most) {
  std::vector<Cost> rows = ranked(costs);
  if (rows.size() > most + 1) {
    Cost rest{fmt::format("({} more)", rows.size() - most)};
    for (const Cost& row : std::span(rows).subspan(most)) {
      rest += row;
    }
    rows.resize(most);
    rows.push_back(rest);
  }
  return rows;
}

}  // namespace

std::vector<Table> time_tables(const Analysis& analysis) {
  constexpr size_t kMostLines = 10;
  constexpr size_t kMostKernels = 5;
  return {{fmt::format("Where the step's {} go", format_ms(analysis.summary.step_ms)),
           costs_by_part(analysis)},
          {"Costliest lines", costliest(costs_by_line(analysis), kMostLines)},
          {"Costliest kernels", costliest(costs_by_kernel(analysis), kMostKernels), false}};
}

}  // namespace trainlint::probe
