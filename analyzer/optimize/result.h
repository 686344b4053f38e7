#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/optimize/timings.h"
#include "rules/finding.h"
#include "runtime_probe/analysis/memory.h"

namespace trainlint::optimize {

/// A line of the code. Its file is relative to the working folder.
struct Place {
  std::string file;
  uint32_t line = 0;
  auto operator<=>(const Place&) const = default;
};

/// Some fixes of one rule.
struct Entry {
  std::string rule;
  std::string title;
  Changes changes = Changes::kNothing;
  std::vector<Place> places;
  std::vector<std::string> ids;
  std::optional<Gain> gain;  ///< What it adds to the others.
  std::string reason;        ///< Why it was dropped.
};

/// What stands in the way of a further gain.
struct Blocker {
  std::string rule;
  Place place;
  bool is_in_patched_code = false;
  std::string text;
};

struct Measured {
  probe::StepTime time;
  std::optional<probe::Memory> memory;
};

struct Checked {
  std::string what;  ///< "losses" or "outputs".
  size_t steps = 0;
  size_t seeds = 0;
  bool is_deterministic = false;
};

struct Result {
  std::string program;
  std::string gpu;  ///< Empty if the program used none.
  size_t processes = 1;
  Measured before;
  std::optional<Measured> after;  ///< Nothing if nothing helped.
  Gain speedup;
  bool ran_out_of_time = false;  ///< Some change was dropped for that reason.
  std::vector<Entry> kept;
  std::vector<Entry> dropped;
  Checked checked;
  std::string bound;  ///< What sets the step's pace now; empty if unknown.
  std::vector<Blocker> blockers;
  std::vector<std::string> notes;

  std::string patch;  ///< Its text.
  std::string patch_file;
  std::string patch_folder;  ///< Where to apply it, relative to the working folder.
  bool is_applied = false;
  size_t builds = 0;
  size_t runs = 0;
  double seconds = 0;
};

}  // namespace trainlint::optimize
