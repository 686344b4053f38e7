#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace trainlint {

enum class Level : uint8_t { kAdvice, kWarning, kError };

struct SourcePosition {
  std::string file;     ///< Absolute.
  uint32_t line = 0;    ///< From 1.
  uint32_t column = 0;  ///< From 1, in bytes.
  uint32_t length = 0;  ///< Bytes to underline.
  auto operator<=>(const SourcePosition&) const = default;
};

struct Note {
  SourcePosition at;
  std::string message;
};

/// Lines that the runtime probe needs in order to judge a finding.
struct EvidenceSite {
  std::string role;  ///< "statement", "loop", "call", "upload" or "timer-start".
  std::string file;
  uint32_t line = 0;
  uint32_t end_line = 0;
};

/// Replaces a stretch of a file's text, as Clang is given it.
struct Edit {
  std::string file;
  uint32_t begin = 0;  ///< Byte offsets, the end exclusive.
  uint32_t end = 0;
  std::string text;
  std::string header;  ///< What the file must include for the new text, if anything.
  auto operator<=>(const Edit&) const = default;
};

inline bool comes_before(const Edit& one, const Edit& other) {
  return std::tie(one.file, one.begin, one.end) < std::tie(other.file, other.begin, other.end);
}

/// What a fix may change about the program's results.
enum class Changes : uint8_t {
  kNothing,
  kRounding,
  kPrecision,  ///< TF32 or bf16.
  kState,      ///< Random streams, checkpoints or what the model learns.
};

constexpr std::string_view name_of(Changes changes) {
  constexpr std::array kNames{"nothing", "rounding", "precision", "state"};
  return kNames.at(static_cast<size_t>(changes));
}

/// Edits that mend a finding. They are made together or not at all.
struct Fix {
  std::string title;
  bool is_safe = false;  ///< It cannot make a correct program wrong.
  Changes changes = Changes::kNothing;
  std::vector<Edit> edits;
  std::string withheld;  ///< Why there are no edits, where the rule has a fix.

  void withhold(std::string reason) {
    edits.clear();
    withheld = std::move(reason);
  }
};

struct Finding {
  std::string rule;
  Level level = Level::kWarning;
  SourcePosition at;
  std::string function;  ///< The function that holds it; steadier than a line number.
  std::string message;
  std::string help;
  std::vector<Note> notes;  ///< The path from the loop, innermost first, then related places.
  std::vector<EvidenceSite> sites;
  Fix fix;
  /// Findings of one rule with the same cause, if they have one, are mended together.
  SourcePosition cause;
  SourcePosition same_cause_as;  ///< The first of those, once the report is complete.
};

}  // namespace trainlint
