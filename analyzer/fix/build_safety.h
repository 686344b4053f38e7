#pragma once

#include "analyzer/fix/projects.h"

namespace trainlint::fix {

/// Lints, then withholds each fix that some build of the project could not compile: a target
/// without LibTorch, or one with a standard or LibTorch that is too old. The analysis sees neither,
/// since it parses only LibTorch code, and as C++20. Also places each project's remedies header.
report::Report lint_with_buildable_fixes(pipeline::Request request, Projects& projects);

}  // namespace trainlint::fix
