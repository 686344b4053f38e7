#pragma once

namespace trainlint::probe {

/// A saving in milliseconds per step; below 0 if the change costs time.
struct Range {
  double low = 0;
  double high = 0;

  [[nodiscard]] double middle() const { return (low + high) / 2; }
};

}  // namespace trainlint::probe
