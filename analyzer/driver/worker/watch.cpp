#include "analyzer/driver/worker/watch.h"

#include <clang/Basic/SourceManager.h>

namespace trainlint::driver {

bool Watch::is_own(clang::SourceLocation location, const clang::SourceManager& sources) const {
  return project_files.contains(sources.getFilename(sources.getExpansionLoc(location)));
}

Problem Watch::place_of(clang::SourceLocation location, const clang::SourceManager& sources) const {
  const clang::SourceLocation expansion = sources.getExpansionLoc(location);
  return {project_files.real_path(sources.getFilename(expansion)),
          sources.getExpansionLineNumber(expansion)};
}

}  // namespace trainlint::driver
