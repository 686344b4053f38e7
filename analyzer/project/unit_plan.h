#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "analyzer/project/compile_flags.h"

namespace trainlint::project {

/// Mends an #include written for Windows. The length is the same, so no position moves.
struct IncludeRepair {
  std::string file;
  uint32_t offset = 0;
  std::string spelling;
};

/// One translation unit: everything but the files' text that decides what parsing it gives.
struct UnitPlan {
  std::string path;
  CompileFlags flags;
  std::string libtorch;  ///< Its include folder.
  /// The project's headers that it may include, whatever macros are defined.
  std::vector<std::string> headers;
  /// Headers inside the project that are other people's code.
  std::vector<std::string> library_headers;
  std::vector<IncludeRepair> repairs;
  std::vector<std::string> targets;
  /// Those of `headers` that are not behind a test of a macro that nothing defines.
  std::vector<std::string> active_headers;
  bool uses_torch = false;
  bool includes_torch_h = false;

  /// The targets and the active headers change no parse.
  static auto fields(auto& self) {
    return std::tie(self.path, self.flags, self.libtorch, self.headers, self.library_headers,
                    self.repairs, self.uses_torch, self.includes_torch_h);
  }
};

}  // namespace trainlint::project
