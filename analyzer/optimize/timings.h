#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstddef>
#include <vector>

#include "analyzer/optimize/change_set.h"
#include "runtime_probe/analysis/step_time.h"

namespace trainlint::optimize {

/// How much faster one program is than another, as a factor with its 95% confidence interval.
struct Gain {
  double factor = 1;
  double low = 1;
  double high = 1;
  size_t runs = 0;  ///< Of the program that ran less often.
};

/// The step times of all runs, in their order.
class Timings {
 public:
  void add(ChangeSet program, const probe::StepTime& time);
  [[nodiscard]] size_t size() const { return runs_.size(); }

  // A host drifts, so these take their means from the runs from number `since` on. How far two runs
  // of one program differ is known from earlier ones too.
  [[nodiscard]] size_t count(ChangeSet program, size_t since) const;
  [[nodiscard]] probe::StepTime time(ChangeSet program, size_t since) const;
  /// Both must have such runs.
  [[nodiscard]] Gain gain(ChangeSet from, ChangeSet to, size_t since) const;

 private:
  struct Run {
    ChangeSet program;
    probe::StepTime time;
  };
  /// Of the logarithms of times.
  struct Scatter {
    double squares = 0;
    size_t freedom = 0;
  };

  [[nodiscard]] std::vector<double> logarithms(ChangeSet program, size_t since) const;
  /// Of the latest pairs of runs of one program, among the programs that `counts`.
  [[nodiscard]] Scatter scatter(llvm::function_ref<bool(ChangeSet)> counts, size_t pairs) const;
  /// Half the confidence interval of one run's logarithm.
  [[nodiscard]] double noise(ChangeSet one, ChangeSet other) const;

  std::vector<Run> runs_;
};

}  // namespace trainlint::optimize
