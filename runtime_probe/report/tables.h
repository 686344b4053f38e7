#pragma once

#include <string>
#include <vector>

#include "runtime_probe/analysis/profile.h"

namespace trainlint::probe {

/// Costs as the text and HTML reports show them.
struct Table {
  std::string title;
  std::vector<Cost> rows;
  bool has_host_time = true;
};

/// The step's phases, then its costliest lines and kernels.
std::vector<Table> time_tables(const Analysis& analysis);

}  // namespace trainlint::probe
