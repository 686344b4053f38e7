#pragma once

#include "analyzer/analysis/state/operation.h"

namespace trainlint::analysis {

/// What a setter of an optimizer's options is called on.
struct OptionsTarget {
  enum class Kind : uint8_t { kOwnOrUnknown, kCopy, kDefaults };
  Kind kind = Kind::kOwnOrUnknown;
  Site copy;  ///< The variable that holds the copy.
};

/// A copy that is put to any other use may be written back, and so counts as unknown.
OptionsTarget target_of_setter(const Operation& setter);

}  // namespace trainlint::analysis
