#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/driver/dependencies.h"
#include "analyzer/project/unit_plan.h"
#include "analyzer/support/files.h"

/// What passes between trainlint and a worker process: one job in, one reply out.
namespace trainlint::driver {

struct Limits {
  unsigned seconds = 40;  ///< Of processor time, so that a busy machine fails no file.
  unsigned mebibytes = 4096;
};

/// The exit code of a worker that ran out of memory.
inline constexpr int kOutOfMemory = 3;

struct Job {
  project::UnitPlan unit;
  std::string root;
  /// Arguments for Clang that follow the unit's own.
  std::vector<std::string> library_arguments;
  /// If set, the job is to precompile unit.path into this file.
  std::string output;
  /// If set, the precompiled header to start from, and the macros that were tested in making it.
  std::string precompiled_header;
  std::vector<std::string> tested_macros;
  UnsavedFiles unsaved;
  Limits limits;
};

/// Something that kept code from being read, at a line of the project.
struct Problem {
  std::string file;
  uint32_t line = 0;
  std::string text;
};

struct Problems {
  std::vector<Problem> missing_headers;  ///< text: the spelling; no line
  std::vector<Problem> errors;           ///< text: Clang's message; the first few of each file
  std::vector<Problem> inactive;         ///< text: the condition that hides a backward() call
  std::vector<Problem> lost;             ///< Tensor code that is not in the IR; no text
  uint32_t error_count = 0;              ///< Those that are not listed too.

  [[nodiscard]] bool empty() const {
    return missing_headers.empty() && errors.empty() && inactive.empty() && lost.empty();
  }
};

struct Reply {
  std::string failure;  ///< Why there is no result.
  /// Why the code might mean something else without the precompiled header.
  std::string misfit;
  bool is_header_unreadable = false;  ///< As when another run has just dropped it from the cache.
  std::string ir;
  std::vector<std::string> files_read;     ///< The project's, by real path.
  std::vector<std::string> tested_macros;  ///< Sorted; from a job that precompiles.
  Problems problems;
  Dependencies dependencies;
};

}  // namespace trainlint::driver
