#pragma once

#include <clang/Basic/Diagnostic.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>
#include <vector>

#include "rules/finding.h"

namespace clang {
class Preprocessor;
}  // namespace clang

/// What the compiler plugin and the clang-tidy module share.
namespace trainlint::plugin {

struct Verdict {
  std::vector<Finding> findings;
  /// What kept code from being analyzed, in words for the user.
  std::vector<std::string> problems;
};

/// Lints the file that the host has just parsed, and the project's headers in it, with the host's
/// flags. It never throws.
Verdict lint_host_file(const clang::Preprocessor& preprocessor, std::vector<std::string> select,
                       std::vector<std::string> ignore);

/// Starts a diagnostic whose format is "%0".
using Emitter = llvm::function_ref<clang::DiagnosticBuilder(clang::SourceLocation,
                                                            clang::DiagnosticIDs::Level)>;

/// Emits a finding with its notes and help. Its files need not be part of the translation unit.
void emit_finding(const Finding& finding, clang::SourceManager& sources, Emitter emit);

}  // namespace trainlint::plugin
