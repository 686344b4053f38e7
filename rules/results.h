#pragma once

#include <map>
#include <string>
#include <vector>

#include "rules/finding.h"

// What the rules give, as plain data that can be cached and passed between processes.
namespace trainlint::rules {

/// One line of the answer to `--why`.
struct WhyLine {
  uint8_t depth = 0;
  std::string text;
  SourcePosition at;  ///< What the line is about, if it is about a place.
  bool operator==(const WhyLine&) const = default;
};
using WhyLines = std::vector<WhyLine>;

/// A line in the upper half and a column in the lower.
using PackedPlace = uint64_t;
constexpr PackedPlace packed_place(uint32_t line, uint32_t column) {
  return (PackedPlace{line} << 32U) | column;
}

struct ProgramResult {
  Note entry;  ///< Where the program starts, and that function's name.
  std::vector<Finding> findings;
  std::vector<SourcePosition> training_loops;
  std::vector<SourcePosition> inference_loops;
  bool uses_gpu = false;
  std::vector<Note> why_on_cpu;  ///< One note, if it has such loops and uses no GPU.
  /// The code that it runs, by file and sorted. A fix there must suit this program too.
  std::map<std::string, std::vector<PackedPlace>> places_run;
  /// Why it was not followed to its end, as the end of "the program that starts here ...".
  std::string unfinished;
  WhyLines why;
};

struct Results {
  /// Sorted by place, one per rule and line.
  std::vector<Finding> findings;
  /// Each training loop or loopless step function, once.
  std::vector<SourcePosition> training_loops;
  std::vector<SourcePosition> inference_loops;
  /// The programs that were taken to run on the CPU, each with the reason.
  std::vector<Note> on_cpu;
  /// Entry points whose analysis hit a limit; each note says which.
  std::vector<Note> unfinished;
  WhyLines why;
};

/// Combines the results of a project's programs. Of the findings for one rule and line, the gravest
/// from the earliest program stays.
Results merge(std::vector<ProgramResult> programs);

}  // namespace trainlint::rules
