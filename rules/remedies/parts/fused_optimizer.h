#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <sstream>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "basics.h"

namespace trainlint {
namespace detail {

/// LibTorch keys a parameter's state by its address, which up to 2.1 it prints.
inline void* state_key(const torch::Tensor& parameter, void* const* /*key type*/) {
  return parameter.unsafeGetTensorImpl();
}
inline std::string state_key(const torch::Tensor& parameter, const std::string* /*key type*/) {
  std::ostringstream key;
  key << parameter.unsafeGetTensorImpl();
  return key.str();
}

/// The tensor with the parameter's strides: kernels over many tensors walk them as flat memory.
inline torch::Tensor laid_out_like(const torch::Tensor& tensor, const torch::Tensor& parameter) {
  if (tensor.strides() == parameter.strides() || tensor.sizes() != parameter.sizes() ||
      !parameter.is_non_overlapping_and_dense()) {
    return tensor;
  }
  for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
    if (tensor.size(dim) > 1 && tensor.stride(dim) != parameter.stride(dim)) {
      return torch::empty_like(parameter, tensor.options()).copy_(tensor);
    }
  }
  return tensor.as_strided(parameter.sizes(), parameter.strides());
}

/// Whether the kernels that LibTorch has had for CUDA since `cuda_minor` of 2.x take this tensor.
inline bool fits_fused_kernel(const torch::Tensor& parameter, int cuda_minor) {
  if (!parameter.is_floating_point() || !parameter.is_non_overlapping_and_dense()) return false;
  if (parameter.is_cuda()) return TRAINLINT_TORCH_AT_LEAST(2, cuda_minor);
  return TRAINLINT_TORCH_AT_LEAST(2, 4) && parameter.is_cpu() && parameter.element_size() >= 4;
}

/// Parameters of one group that can be updated by the same launches.
struct UpdateBatch {
  Tensors parameters;
  Tensors gradients;
  std::array<Tensors, 3> buffers;  ///< Their state, in the optimizer's own order.
  bool fits_kernel = false;
  int64_t earlier_steps = 0;
  /// These two are set if the device decides whether the step happens, and so has to count.
  torch::Tensor overflowed;
  torch::Tensor earlier_steps_on_device;
};

/// Runs `update`, and takes it back on the device if the gradients overflowed. The old and new bits
/// are mixed as integers, since a NaN would survive being multiplied by zero.
inline void update_unless_overflowed(const UpdateBatch& batch,
                                     const std::function<void()>& update) {
  if (!batch.overflowed.defined()) {
    update();
    return;
  }
#if TRAINLINT_TORCH_AT_LEAST(2, 1)
  const int64_t bytes = batch.parameters.front().element_size();
  const at::ScalarType integer = bytes == 2 ? at::kShort : bytes == 4 ? at::kInt : at::kLong;
  Tensors bits;
  for (const torch::Tensor& parameter : batch.parameters) bits.push_back(parameter.view(integer));
  for (const Tensors& buffers : batch.buffers) {
    for (const torch::Tensor& buffer : buffers) bits.push_back(buffer.view(integer));
  }
  const torch::Tensor undo = batch.overflowed.to(integer);
  const Tensors old_bits = at::_foreach_mul(bits, undo);
  update();
  at::_foreach_mul_(bits, 1 - undo);
  at::_foreach_add_(bits, old_bits);
#endif
}

#if TRAINLINT_TORCH_AT_LEAST(2, 4)
using OptionalTensor = std::optional<torch::Tensor>;
#else
using OptionalTensor = c10::optional<torch::Tensor>;
#endif
inline OptionalTensor if_defined(const torch::Tensor& tensor) {
  return tensor.defined() ? OptionalTensor(tensor) : OptionalTensor();
}

inline Tensors with_weight_decay(const UpdateBatch& batch, double weight_decay) {
  if (weight_decay == 0) return batch.gradients;
  return at::_foreach_add(batch.gradients, batch.parameters, weight_decay);
}

/// What GradScaler needs of an optimizer in order not to wait.
class SkipsOnDevice {
 public:
  /// Steps unless `overflowed` holds a 1. Does nothing, and says so, if only the host can decide.
  virtual bool try_step_unless(const torch::Tensor& overflowed) = 0;

 protected:
  ~SkipsOnDevice() = default;
};

/// One of LibTorch's optimizers, with the same options and state, stepping many parameters at once.
/// `Rule` holds the arithmetic.
template <typename Rule>
class FusedOptimizer : public Rule::Optimizer, public SkipsOnDevice {
  using Base = typename Rule::Optimizer;
  using Options = typename Rule::Options;
  using State = typename Rule::State;

 public:
  explicit FusedOptimizer(const std::vector<torch::optim::OptimizerParamGroup>& groups,
                          Options defaults = {})
      : Base(groups, std::move(defaults)) {}
  explicit FusedOptimizer(std::vector<torch::Tensor> parameters, Options defaults = {})
      : Base(std::move(parameters), std::move(defaults)) {}

  torch::Tensor step(torch::optim::Optimizer::LossClosure closure = nullptr) override {
    torch::Tensor loss;
    if (closure) {
      const at::AutoGradMode with_gradients(true);
      loss = closure();
    }
    if (was_scaled_) {
      was_scaled_ = false;
      read_step_counts();
    }
    if (can_batch()) {
      update(torch::Tensor());
    } else {
      Base::step();
    }
    return loss;
  }

  bool try_step_unless(const torch::Tensor& overflowed) override {
    if (!TRAINLINT_TORCH_AT_LEAST(2, 1) || !can_batch()) return false;
    for (const auto& group : this->param_groups_) {
      for (const torch::Tensor& parameter : group.params()) {
        if (parameter.grad().defined() && !Rule::can_skip(parameter)) return false;
      }
    }
    update(overflowed);
    was_scaled_ = true;
    return true;
  }

  void save(torch::serialize::OutputArchive& archive) const override {
    // An optimizer that has counts to read has been stepped, so it is not a const object.
    const_cast<FusedOptimizer*>(this)->read_step_counts();
    Base::save(archive);
  }

  void load(torch::serialize::InputArchive& archive) override {
    read_step_counts();
    Base::load(archive);
  }

 private:
  struct StepCount {
    torch::Tensor parameter;
    torch::Tensor steps;  ///< Shared by the parameters that have always stepped together.
  };

  auto key_of(const torch::Tensor& parameter) const {
    using Key = typename decltype(this->state_)::key_type;
    return state_key(parameter, static_cast<const Key*>(nullptr));
  }

  /// Sparse gradients, and weights that are listed twice, are left to LibTorch's own loop.
  [[nodiscard]] bool can_batch() const {
    std::vector<const void*> addresses;
    for (const auto& group : this->param_groups_) {
      for (const torch::Tensor& parameter : group.params()) {
        const torch::Tensor& gradient = parameter.grad();
        if (!gradient.defined()) continue;
        if (gradient.layout() != at::kStrided || parameter.layout() != at::kStrided ||
            gradient.dtype() != parameter.dtype() || gradient.device() != parameter.device() ||
            gradient.sizes() != parameter.sizes()) {
          return false;
        }
        if (parameter.numel() > 0) addresses.push_back(parameter.data_ptr());
      }
    }
    std::sort(addresses.begin(), addresses.end(), std::less<>());
    return std::adjacent_find(addresses.begin(), addresses.end()) == addresses.end();
  }

  void update(const torch::Tensor& overflowed) {
    const torch::NoGradGuard no_grad;
    for (auto& group : this->param_groups_) {
      const auto& options = static_cast<const Options&>(group.options());
      std::vector<UpdateBatch> batches;
      for (const torch::Tensor& parameter : group.params()) {
        if (parameter.grad().defined()) add_to_batch(parameter, options, batches);
      }
      for (UpdateBatch& batch : batches) {
        if (overflowed.defined()) count_on_device(batch, overflowed);
        // Like LibTorch's SGD, none of these makes a backward pass that is still to come throw.
        for (torch::Tensor& parameter : batch.parameters) parameter = parameter.variable_data();
        Rule::update(batch, options);
      }
    }
  }

  void add_to_batch(const torch::Tensor& parameter, const Options& options,
                    std::vector<UpdateBatch>& batches) {
    int64_t earlier_steps = 0;
    torch::Tensor counted;
    std::array<torch::Tensor*, 3> buffers{};
    if (Rule::has_state(options)) {
      auto& slot = this->state_[key_of(parameter)];
      if (!slot) {
        slot = std::make_unique<State>();
        step_counts_.erase(parameter.unsafeGetTensorImpl());
      }
      auto& state = static_cast<State&>(*slot);
      earlier_steps = Rule::steps(state);
      Rule::set_steps(state, earlier_steps + 1);
      buffers = Rule::buffers(state, options);
      const auto count = step_counts_.find(parameter.unsafeGetTensorImpl());
      if (count != step_counts_.end()) counted = count->second.steps;
    }
    const bool fits_kernel = Rule::fits_kernel(parameter);
    auto batch = std::find_if(batches.begin(), batches.end(), [&](const UpdateBatch& other) {
      const torch::Tensor& first = other.parameters.front();
      return other.earlier_steps == earlier_steps && other.fits_kernel == fits_kernel &&
             other.earlier_steps_on_device.is_same(counted) &&
             first.device() == parameter.device() && first.dtype() == parameter.dtype();
    });
    if (batch == batches.end()) {
      batch = batches.emplace(batches.end());
      batch->fits_kernel = fits_kernel;
      batch->earlier_steps = earlier_steps;
      batch->earlier_steps_on_device = counted;
    }
    batch->parameters.push_back(parameter);
    batch->gradients.push_back(laid_out_like(parameter.grad(), parameter));
    for (size_t i = 0; i < buffers.size(); ++i) {
      if (buffers[i] == nullptr) continue;
      torch::Tensor& buffer = *buffers[i];
      if (!buffer.defined()) buffer = torch::zeros_like(parameter);
      // A checkpoint brings its own device and layout.
      if (buffer.device() != parameter.device() || buffer.dtype() != parameter.dtype()) {
        buffer = buffer.to(parameter.device(), parameter.scalar_type());
      }
      TORCH_CHECK(buffer.sizes() == parameter.sizes(), "trainlint: a parameter of sizes ",
                  parameter.sizes(), " has optimizer state of sizes ", buffer.sizes());
      buffer = laid_out_like(buffer, parameter);
      batch->buffers[i].push_back(buffer);
    }
  }

  void count_on_device(UpdateBatch& batch, const torch::Tensor& overflowed) {
    const torch::Device device = batch.parameters.front().device();
    batch.overflowed = overflowed.to(device);
    if (batch.buffers[0].empty()) return;
    torch::Tensor& earlier = batch.earlier_steps_on_device;
    if (!earlier.defined()) {
      earlier = torch::full({}, batch.earlier_steps, at::device(device).dtype(at::kLong));
    }
    const torch::Tensor steps = earlier + (batch.overflowed == 0);
    for (const torch::Tensor& parameter : batch.parameters) {
      const void* const key = parameter.unsafeGetTensorImpl();
      step_counts_[key] = {parameter, steps};
    }
  }

  /// Moves the counts that were kept on the device into LibTorch's state. This waits.
  void read_step_counts() {
    for (const auto& entry : step_counts_) {
      const auto state = this->state_.find(key_of(entry.second.parameter));
      if (state == this->state_.end()) continue;
      const auto steps = entry.second.steps.template item<int64_t>();
      Rule::set_steps(static_cast<State&>(*state->second), steps);
      if (steps == 0) this->state_.erase(state);
    }
    step_counts_.clear();
  }

  std::unordered_map<const void*, StepCount> step_counts_;
  bool was_scaled_ = false;  ///< Whether the last step was counted on the device.
};

}  // namespace detail
}  // namespace trainlint
