#pragma once

#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "basics.h"
#include "fused_optimizer.h"
#include "gradient_norm.h"

namespace trainlint {

struct GradScalerOptions {
  TORCH_ARG(double, init_scale) = 65536;
  TORCH_ARG(double, growth_factor) = 2;
  TORCH_ARG(double, backoff_factor) = 0.5;
  TORCH_ARG(int64_t, growth_interval) = 2000;
  TORCH_ARG(bool, enabled) = true;
};

/// Scales the loss so that fp16 gradients do not underflow, and skips the steps on which they
/// overflow. With a fused optimizer it never waits.
class GradScaler {
 public:
  explicit GradScaler(const GradScalerOptions& options = {})
      : options_(options),
        scale_(torch::full({}, options.init_scale(), at::kFloat)),
        good_steps_(torch::zeros({}, at::kInt)) {
    TORCH_CHECK(options.init_scale() > 0 && options.growth_factor() > 1 &&
                    options.backoff_factor() > 0 && options.backoff_factor() < 1 &&
                    options.growth_interval() > 0,
                "trainlint: GradScaler needs init_scale > 0, growth_factor > 1, "
                "0 < backoff_factor < 1 and growth_interval > 0");
  }

  /// The loss to call backward() on.
  torch::Tensor scale(const torch::Tensor& loss) {
    if (!options_.enabled()) return loss;
    if (scale_.is_cpu() && !loss.is_cpu()) move_to(loss.device());
    return loss.to(at::promote_types(loss.scalar_type(), at::kFloat)) * scale_.to(loss.device());
  }

  /// Brings the gradients back to their true size, as clipping needs. Otherwise step() does it.
  void unscale_(torch::optim::Optimizer& optimizer) {  // NOLINT(readability-identifier-naming)
    if (!options_.enabled()) return;
    Progress& progress = progress_[&optimizer];
    TORCH_CHECK(!progress.overflowed.defined(),
                "trainlint: these gradients are unscaled already; call update() after step()");
    const torch::NoGradGuard no_grad;
    const torch::Tensor inverse = scale_.reciprocal();
    torch::Tensor overflowed = torch::zeros_like(scale_);
    for (const auto& batch : gradients_by_kind(optimizer)) {
      const torch::Device device = batch.second.front().device();
      torch::Tensor found = overflowed.to(device);
      unscale_and_check(batch.second, found, inverse.to(device));
      overflowed = found.to(scale_.device());
    }
    progress.overflowed = overflowed;
  }

  /// Steps the optimizer unless one of its gradients is infinite or NaN.
  void step(torch::optim::Optimizer& optimizer) {
    if (!options_.enabled()) {
      optimizer.step();
      return;
    }
    Progress& progress = progress_[&optimizer];
    TORCH_CHECK(!progress.has_stepped, "trainlint: call update() between two steps");
    if (!progress.overflowed.defined()) unscale_(optimizer);
    progress.has_stepped = true;
    auto* const fused = dynamic_cast<detail::SkipsOnDevice*>(&optimizer);
    if (fused != nullptr && fused->try_step_unless(progress.overflowed)) return;
    if (progress.overflowed.item<float>() == 0) optimizer.step();
  }

  /// Adapts the scale. Call it once after all of an iteration's optimizers have stepped.
  void update() {
    torch::Tensor overflowed;
    for (const auto& entry : progress_) {
      const torch::Tensor& own = entry.second.overflowed;
      if (own.defined()) overflowed = overflowed.defined() ? overflowed.maximum(own) : own;
    }
    progress_.clear();
    if (!overflowed.defined()) return;
    // A new tensor, since a graph that is still to be run may have saved the old one.
    scale_ = scale_.clone();
    if (scale_.is_cuda()) {
      at::_amp_update_scale_(scale_, good_steps_, overflowed, options_.growth_factor(),
                             options_.backoff_factor(), options_.growth_interval());
      return;
    }
    const torch::Tensor is_good = overflowed == 0;
    const torch::Tensor is_due = is_good & (good_steps_ + 1 >= options_.growth_interval());
    const torch::Tensor grown = scale_ * options_.growth_factor();
    scale_ = torch::where(is_good, torch::where(is_due & grown.isfinite(), grown, scale_),
                          scale_ * options_.backoff_factor());
    good_steps_ = (good_steps_ + 1) * (is_good & ~is_due);
  }

  /// The current scale. This waits.
  [[nodiscard]] double get_scale() const { return options_.enabled() ? scale_.item<double>() : 1; }

  /// For torch::save and torch::load.
  friend torch::serialize::OutputArchive& operator<<(torch::serialize::OutputArchive& archive,
                                                     const GradScaler& scaler) {
    archive.write("scale", scaler.scale_.cpu(), /*is_buffer=*/true);
    archive.write("good_steps", scaler.good_steps_.cpu(), /*is_buffer=*/true);
    return archive;
  }
  friend torch::serialize::InputArchive& operator>>(torch::serialize::InputArchive& archive,
                                                    GradScaler& scaler) {
    torch::Tensor scale;
    torch::Tensor good_steps;
    archive.read("scale", scale, /*is_buffer=*/true);
    archive.read("good_steps", good_steps, /*is_buffer=*/true);
    scaler.scale_ = scale.to(scaler.scale_.device());
    scaler.good_steps_ = good_steps.to(scaler.scale_.device());
    return archive;
  }

 private:
  /// How far an optimizer has come since the last update().
  struct Progress {
    torch::Tensor overflowed;
    bool has_stepped = false;
  };
  using Batches = std::map<std::pair<c10::DeviceIndex, at::ScalarType>, detail::Tensors>;

  /// Unlike an upload, filling does not wait.
  void move_to(const torch::Device& device) {
    scale_ = torch::full({}, scale_.item(), scale_.options().device(device));
    good_steps_ = torch::full({}, good_steps_.item(), good_steps_.options().device(device));
  }

  static Batches gradients_by_kind(torch::optim::Optimizer& optimizer) {
    detail::Tensors gradients;
    for (const auto& group : optimizer.param_groups()) {
      for (const torch::Tensor& gradient : detail::gradients_of(group.params())) {
        gradients.push_back(gradient);
      }
    }
    // Weights that are listed twice have one gradient.
    const auto by_address = [](const torch::Tensor& one, const torch::Tensor& other) {
      return std::less<>()(one.unsafeGetTensorImpl(), other.unsafeGetTensorImpl());
    };
    const std::set<torch::Tensor, decltype(by_address)> distinct(gradients.begin(), gradients.end(),
                                                                 by_address);
    Batches batches;
    for (const torch::Tensor& gradient : distinct) {
      TORCH_CHECK(gradient.scalar_type() == at::kFloat || gradient.scalar_type() == at::kDouble,
                  "trainlint: GradScaler needs fp32 or fp64 parameters, not ",
                  gradient.scalar_type(), "; leave the casts to autocast");
      batches[{gradient.device().index(), gradient.scalar_type()}].push_back(
          gradient.is_sparse() ? gradient._values() : gradient);
    }
    return batches;
  }

  static void unscale_and_check(const detail::Tensors& gradients, torch::Tensor& overflowed,
                                const torch::Tensor& inverse) {
    if (overflowed.is_cuda()) {
      at::_amp_foreach_non_finite_check_and_unscale_(gradients, overflowed, inverse);
      return;
    }
    for (const torch::Tensor& gradient : gradients) {
      overflowed.masked_fill_(~gradient.isfinite().all(), 1);
      gradient.mul_(inverse);
    }
  }

  GradScalerOptions options_;
  torch::Tensor scale_;
  torch::Tensor good_steps_;
  std::map<const torch::optim::Optimizer*, Progress> progress_;
};

}  // namespace trainlint
