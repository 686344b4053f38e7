#pragma once

#include <map>
#include <span>
#include <string>

#include "rules/results.h"

namespace trainlint::rules::fixes {

/// Programs may share code, and a fix must be right for all of them. The outcome does not depend
/// on their order.
class SharedFixes {
 public:
  /// The programs must outlive it, but their findings need not.
  explicit SharedFixes(std::span<const ProgramResult> programs);
  [[nodiscard]] Fix fix_for(const Finding& finding) const;

 private:
  struct Proposal {
    Fix fix;
    unsigned programs = 0;
    bool is_in_own_source = false;  ///< In the file where the program starts.
  };

  std::map<std::pair<SourcePosition, std::string>, Proposal> proposals_;
  std::span<const ProgramResult> programs_;
};

}  // namespace trainlint::rules::fixes
