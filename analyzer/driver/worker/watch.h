#pragma once

#include <clang/Basic/SourceLocation.h>

#include <memory>

#include "analyzer/driver/protocol.h"
#include "analyzer/driver/worker/project_files.h"

namespace clang {
class DiagnosticConsumer;
class Preprocessor;
}  // namespace clang

/// Listeners that fill in a reply while Clang runs.
namespace trainlint::driver {

struct Watch {
  const Job& job;
  ProjectFiles& project_files;
  Reply& reply;
  bool saw_torch_h = false;

  [[nodiscard]] bool is_precompiling() const { return !job.output.empty(); }
  /// Whether code is expanded in one of the project's files.
  [[nodiscard]] bool is_own(clang::SourceLocation location,
                            const clang::SourceManager& sources) const;
  /// The file and line where code is expanded. #line directives do not count.
  [[nodiscard]] Problem place_of(clang::SourceLocation location,
                                 const clang::SourceManager& sources) const;
};

/// Notes errors, and those that a precompiled header may have caused.
std::unique_ptr<clang::DiagnosticConsumer> make_error_watcher(Watch& watch);

/// Skips and notes missing headers; notes the files read, and training code that an #if hides.
void watch_sources(clang::Preprocessor& preprocessor, Watch& watch);

/// Notes the macros that a precompiled header depends on, and code whose macros it does not fit.
void watch_macros(clang::Preprocessor& preprocessor, Watch& watch);

}  // namespace trainlint::driver
