#pragma once

#include "basics.h"

namespace trainlint {

/// Adds up one-element tensors where they are, in double precision. Only reading waits.
class RunningSum {
 public:
  void add(const torch::Tensor& value, double weight = 1.0) {
    const torch::Tensor term = value.detach().reshape({});
    if (!sum_.defined()) {
      // Apple's GPUs have no doubles.
      sum_ = torch::zeros({}, term.options().dtype(term.is_mps() ? at::kFloat : at::kDouble));
    }
    sum_ = sum_.add(term, weight);
  }
  [[nodiscard]] double value() const { return sum_.defined() ? sum_.item<double>() : 0.0; }
  void reset() { sum_ = torch::Tensor(); }

  /// Adds the sum to a number on the host, and starts again.
  template <typename Number>
  void flush_into(Number& total) {
    total += static_cast<Number>(value());
    reset();
  }

 private:
  torch::Tensor sum_;
};

/// The weighted mean of one-element tensors. Only reading waits.
class RunningMean {
 public:
  void add(const torch::Tensor& value, double weight = 1.0) {
    sum_.add(value, weight);
    weight_ += weight;
  }
  /// NaN while there are no values.
  [[nodiscard]] double value() const { return sum_.value() / weight_; }
  void reset() {
    sum_.reset();
    weight_ = 0.0;
  }

 private:
  RunningSum sum_;
  double weight_ = 0.0;
};

}  // namespace trainlint
