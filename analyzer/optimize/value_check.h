#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "rules/finding.h"

namespace trainlint::optimize {

/// For each step of a run, the losses that reached backward(); or a summary of the model's output.
using Values = std::vector<std::vector<double>>;

/// Judges whether a changed program still computes what the original did.
class ValueCheck {
 public:
  /// `noun` is what the messages call a value: "loss" or "output".
  explicit ValueCheck(std::string noun) : noun_(std::move(noun)) {}

  /// Adds a run of the original. The yardstick takes several seeds, and one of them twice.
  void add_original(unsigned seed, Values values);

  /// The steps that every run of the original has values for.
  [[nodiscard]] size_t steps() const;
  [[nodiscard]] size_t seeds() const;
  /// Whether the original repeated its numbers exactly.
  [[nodiscard]] bool is_deterministic() const;
  [[nodiscard]] bool is_finite() const;

  struct Objection {
    std::string text;  ///< Empty if there is none.
    bool may_be_chance = false;
  };
  /// The original must have run with this seed.
  [[nodiscard]] Objection judge(unsigned seed, const Values& values, Changes changes) const;

 private:
  struct Run {
    unsigned seed;
    Values values;
  };
  class Comparison;

  std::string noun_;
  std::vector<Run> originals_;
};

}  // namespace trainlint::optimize
