#pragma once

#include <string>
#include <vector>

#include "analyzer/project/installation.h"
#include "analyzer/project/unit_plan.h"

namespace trainlint::driver {

/// The arguments that put LibTorch and CUDA within Clang's reach.
class LibraryArguments {
 public:
  explicit LibraryArguments(const project::Installation& installation);

  /// For a precompiled header: nothing that depends on the project or the toolkit.
  [[nodiscard]] static std::vector<std::string> shared(const std::string& libtorch);
  [[nodiscard]] std::vector<std::string> for_unit(const project::UnitPlan& unit) const;
  /// The header that is precompiled for a unit.
  [[nodiscard]] std::string prefix_header(const project::UnitPlan& unit) const;

 private:
  std::string own_headers_;
  std::string cuda_headers_;
};

}  // namespace trainlint::driver
