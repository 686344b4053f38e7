// What the test's trainers share with its edited copy of the remedies header.
#pragma once

#include <cstdlib>
#include <string>

namespace knobs {

/// A step sleeps until a remedy has set this. So a gain is large enough for any busy machine.
inline bool is_fast = false;
/// Counts the steps, for the learning rate's warm-up.
inline int counter = 0;

inline bool has_fault(const std::string& name) {
  const char* fault = std::getenv("FAULT");
  return fault != nullptr && name == fault;
}

}  // namespace knobs
