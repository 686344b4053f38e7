#pragma once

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
  bool saw_torch_include = false;
  bool saw_torch_h = false;
};

/// Notes errors, and those that a precompiled header may have caused.
std::unique_ptr<clang::DiagnosticConsumer> make_error_watcher(Watch& watch);

/// Skips and notes missing headers; notes the files read, code that an #if hides, and the macros
/// that a precompiled header depends on.
void watch_preprocessor(clang::Preprocessor& preprocessor, Watch& watch);

}  // namespace trainlint::driver
