#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "analyzer/optimize/change_set.h"
#include "analyzer/optimize/trial.h"

namespace trainlint::optimize {

/// The changes whose state is known at some place in the code, and those of them that are on.
struct Assumption {
  ChangeSet known = 0;
  ChangeSet on = 0;

  [[nodiscard]] Assumption with(ChangeSet change, bool is_on) const {
    return {known | change, is_on ? on | change : on};
  }
};

struct SwitchedFile {
  std::string text;
  ChangeSet stuck = 0;  ///< Changes that could not be switched. The text is then of no use.
};

/// Writes the file with a switch for each change that is not known. A statement is switched by an
/// `if`, and an initializer by `?:`. Any other declaration, and each of the `wide` changes, takes
/// the rest of its block into both arms.
SwitchedFile with_switches(const Trial::File& file, Assumption settled, ChangeSet wide);

/// See Trial::author_of.
ChangeSet marked_author(std::string_view text, size_t line);

}  // namespace trainlint::optimize
