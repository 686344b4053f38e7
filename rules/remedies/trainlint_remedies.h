// What LibTorch's C++ frontend lacks for fast training. It works without a GPU and in a CPU build,
// from LibTorch 1.13 and C++14 on. Generated from trainlint's rules/remedies/parts; copy it, and
// change your copy freely.

// Not '#pragma once': a project may hold several copies.
#ifndef TRAINLINT_REMEDIES_H
#define TRAINLINT_REMEDIES_H

#include <ATen/ThreadLocalState.h>
#include <ATen/autocast_mode.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/record_function.h>
#include <c10/core/StreamGuard.h>
#include <c10/util/ScopeExit.h>
#include <c10/util/hash.h>
#include <torch/csrc/autograd/engine.h>
#include <torch/csrc/autograd/functions/utils.h>
#include <torch/csrc/autograd/graph_task.h>
#include <torch/torch.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <exception>
#include <functional>
#include <initializer_list>
#include <iostream>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

// --- basics.h ---

#define TRAINLINT_TORCH_AT_LEAST(major, minor) \
  (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= (major) * 100 + (minor))

namespace trainlint {
namespace detail {

using Tensors = std::vector<torch::Tensor>;

/// A pointer to a module, however the program holds it. It owns the module if the holder shares it.
template <typename Contained>
std::shared_ptr<Contained> module_pointer(const torch::nn::ModuleHolder<Contained>& holder) {
  return holder.ptr();
}
template <typename Module>
std::shared_ptr<Module> module_pointer(const std::shared_ptr<Module>& module) {
  return module;
}
template <typename Module>
std::shared_ptr<Module> module_pointer(Module* module) {
  return std::shared_ptr<Module>(std::shared_ptr<Module>(), module);
}
template <typename Module, typename Deleter>
std::shared_ptr<Module> module_pointer(const std::unique_ptr<Module, Deleter>& module) {
  return module_pointer(module.get());
}
template <typename Module,
          typename = std::enable_if_t<std::is_base_of<torch::nn::Module, Module>::value>>
std::shared_ptr<Module> module_pointer(Module& module) {
  return module_pointer(&module);
}

/// The device with its index, which 'kCUDA' alone leaves open.
inline torch::Device indexed(const torch::Device& device) {
  if (!device.is_cuda() || device.has_index()) return device;
  return c10::impl::VirtualGuardImpl(device.type()).getDevice();
}

inline c10::Stream current_stream(const torch::Device& device) {
  return c10::impl::VirtualGuardImpl(device.type()).getStream(device);
}

}  // namespace detail
}  // namespace trainlint

// --- autocast.h ---

namespace trainlint {

namespace detail {

struct AutocastState {
  bool enabled;
  at::ScalarType dtype;
};

inline AutocastState autocast_state(at::DeviceType device) {
#if TRAINLINT_TORCH_AT_LEAST(2, 4)
  return {at::autocast::is_autocast_enabled(device), at::autocast::get_autocast_dtype(device)};
#else
  if (device == at::kCPU) {
    return {at::autocast::is_cpu_enabled(), at::autocast::get_autocast_cpu_dtype()};
  }
  return {at::autocast::is_enabled(), at::autocast::get_autocast_gpu_dtype()};
#endif
}

inline void set_autocast_state(at::DeviceType device, const AutocastState& state) {
#if TRAINLINT_TORCH_AT_LEAST(2, 4)
  at::autocast::set_autocast_dtype(device, state.dtype);
  at::autocast::set_autocast_enabled(device, state.enabled);
#else
  if (device == at::kCPU) {
    at::autocast::set_autocast_cpu_dtype(state.dtype);
    at::autocast::set_cpu_enabled(state.enabled);
  } else {
    at::autocast::set_autocast_gpu_dtype(state.dtype);
    at::autocast::set_enabled(state.enabled);
  }
#endif
  // Cached casts outlive weight updates, and do not record their dtype.
  at::autocast::clear_cache();
}

/// Whether the current GPU predates bf16, which is then slower than fp32 or missing.
inline bool gpu_lacks_bf16() {
  return torch::cuda::is_available() &&
         !at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8();
}

inline torch::Tensor widened(const torch::Tensor& tensor) {
  if (!tensor.defined()) return tensor;
  // Recurrent layers run in fp16 even when autocast is set to bf16.
  const bool is_narrow = tensor.scalar_type() == at::kBFloat16 || tensor.scalar_type() == at::kHalf;
  return is_narrow ? tensor.to(at::kFloat) : tensor;
}

inline void widen(torch::Tensor& tensor) { tensor = widened(tensor); }
inline void widen(std::vector<torch::Tensor>& tensors) {
  for (torch::Tensor& tensor : tensors) widen(tensor);
}
template <typename... Parts>
void widen(std::tuple<Parts...>& tuple);
template <typename First, typename Second>
void widen(std::pair<First, Second>& pair) {
  widen(pair.first);
  widen(pair.second);
}
template <typename Tuple, size_t... Indices>
void widen_parts(Tuple& tuple, std::index_sequence<Indices...> /*indices*/) {
  (void)std::initializer_list<int>{(widen(std::get<Indices>(tuple)), 0)...};
}
template <typename... Parts>
void widen(std::tuple<Parts...>& tuple) {
  widen_parts(tuple, std::index_sequence_for<Parts...>());
}

}  // namespace detail

/// Switches autocast on this thread until end() or the end of the scope, then restores what was
/// before. On a GPU without native bf16, asking for bf16 leaves everything in fp32.
class Autocast {
 public:
  explicit Autocast(bool enabled = true, at::ScalarType dtype = at::kBFloat16,
                    at::DeviceType device = at::kCUDA)
      : device_(device), before_(detail::autocast_state(device)) {
    const bool is_harmful =
        enabled && device == at::kCUDA && dtype == at::kBFloat16 && detail::gpu_lacks_bf16();
    detail::set_autocast_state(device, {enabled && !is_harmful, dtype});
  }
  ~Autocast() { end(); }
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;

  void end() {
    if (has_ended_) return;
    has_ended_ = true;
    detail::set_autocast_state(device_, before_);
  }

 private:
  at::DeviceType device_;
  detail::AutocastState before_;
  bool has_ended_ = false;
};

/// Runs `forward` under autocast and returns its result in fp32, so that the code round it sees no
/// change of dtype. The result is a tensor, or a vector, pair or tuple of them.
template <typename Forward>
auto autocast(const Forward& forward, at::ScalarType dtype, at::DeviceType device = at::kCUDA) {
  Autocast guard(true, dtype, device);
  auto result = forward();
  guard.end();
  detail::widen(result);
  return result;
}

/// The same in bf16.
template <typename Forward>
auto autocast(const Forward& forward, at::DeviceType device = at::kCUDA) {
  return trainlint::autocast(forward, at::kBFloat16, device);
}

}  // namespace trainlint

// --- channels_last.h ---

namespace trainlint {

/// The same values laid out channels-last, if the tensor has 4 or 5 dimensions.
inline torch::Tensor channels_last(const torch::Tensor& tensor) {
  // Unlike 'contiguous', 'to' also marks a one-channel image, whose two layouts are the same bytes.
  if (tensor.dim() == 4) return tensor.to(at::MemoryFormat::ChannelsLast);
  return tensor.dim() == 5 ? tensor.to(at::MemoryFormat::ChannelsLast3d) : tensor;
}

/// Converts a module's weights in place; an optimizer that holds them stays valid.
inline void to_channels_last(torch::nn::Module& module) {
  for (const torch::Tensor& weights : module.parameters()) {
    weights.set_data(channels_last(weights.detach()));
  }
}
template <typename Contained>
void to_channels_last(torch::nn::ModuleHolder<Contained>& holder) {
  to_channels_last(*holder);
}

}  // namespace trainlint

// --- gradient_norm.h ---

namespace trainlint {
namespace detail {

inline Tensors gradients_of(const Tensors& parameters) {
  Tensors gradients;
  for (const torch::Tensor& parameter : parameters) {
    if (parameter.grad().defined()) gradients.push_back(parameter.grad());
  }
  return gradients;
}

/// A sparse tensor may list an element twice, so its values are merged first.
inline torch::Tensor stored_values(const torch::Tensor& tensor) {
  return tensor.is_sparse() ? tensor.coalesce()._values() : tensor;
}

}  // namespace detail

/// The norm of all the parameters' gradients taken together. It stays on the device.
inline torch::Tensor grad_norm(const std::vector<torch::Tensor>& parameters,
                               double norm_type = 2.0) {
  const torch::NoGradGuard no_grad;
  detail::Tensors values;
  for (const torch::Tensor& gradient : detail::gradients_of(parameters)) {
    const torch::Tensor stored = detail::stored_values(gradient);
    if (stored.numel() > 0) values.push_back(stored);
  }
  if (values.empty()) return torch::zeros({});
  const torch::Device device = values.front().device();
  detail::Tensors norms = at::_foreach_norm(values, norm_type);
  for (torch::Tensor& norm : norms) norm = norm.to(device);
  return torch::stack(norms).norm(norm_type);
}

/// Like torch::nn::utils::clip_grad_norm_, but the norm that it returns stays on the device.
inline torch::Tensor clip_grad_norm_(  // NOLINT(readability-identifier-naming)
    const std::vector<torch::Tensor>& parameters, double max_norm, double norm_type = 2.0) {
  const torch::NoGradGuard no_grad;
  const detail::Tensors gradients = detail::gradients_of(parameters);
  torch::Tensor total = grad_norm(parameters, norm_type);
  if (gradients.empty()) return total;
  const torch::Tensor scale = (max_norm / (total + 1e-6)).clamp_max(1.0);
#if TRAINLINT_TORCH_AT_LEAST(2, 1)
  bool are_alike = true;
  for (const torch::Tensor& gradient : gradients) {
    are_alike = are_alike && gradient.device() == scale.device() && !gradient.is_sparse();
  }
  if (are_alike) {
    at::_foreach_mul_(gradients, scale);
    return total;
  }
#endif
  for (const torch::Tensor& gradient : gradients) {
    (gradient.is_sparse() ? gradient._values() : gradient).mul_(scale.to(gradient.device()));
  }
  return total;
}

}  // namespace trainlint

// --- running_values.h ---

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

// --- late_reads.h ---

namespace trainlint {

/// Lets host code use values from the GPU once they have arrived, while the next step is queued:
///     reads.later([&, loss = reads.fetch(loss)] { losses.push_back(loss.item<float>()); });
class LateReads {
 public:
  LateReads() = default;
  ~LateReads() {
    try {
      finish();
    } catch (const std::exception& error) {
      TORCH_WARN(error.what());
    }
  }
  LateReads(const LateReads&) = delete;
  LateReads& operator=(const LateReads&) = delete;

  /// Starts a copy to the host. Read it only inside later(), or after finish().
  torch::Tensor fetch(const torch::Tensor& value) {
    if (value.is_cuda()) {
      const c10::Stream stream = detail::current_stream(value.device());
      if (std::find(streams_.begin(), streams_.end(), stream) == streams_.end()) {
        streams_.push_back(stream);
      }
    }
    return value.detach().to(at::kCPU, /*non_blocking=*/value.is_cuda(), /*copy=*/true);
  }

  /// Runs `use` within a later call, on this thread and in order, when all fetches so far are done.
  void later(std::function<void()> use) {
    constexpr size_t kMostPending = 8;
    Pending next{{}, std::move(use)};
    for (const c10::Stream& stream : streams_) {
      next.copies.emplace_back(stream.device_type());
      next.copies.back().record(stream);
    }
    while (!pending_.empty()) {
      const std::vector<c10::Event>& copies = pending_.front().copies;
      if (std::all_of(copies.begin(), copies.end(), std::mem_fn(&c10::Event::query))) {
        run_oldest();
      } else if (pending_.size() < kMostPending) {
        break;
      } else {
        std::this_thread::yield();
      }
    }
    pending_.push_back(std::move(next));
  }

  /// Waits for the GPU, and runs all that is left. So does the destructor.
  void finish() {
    for (const c10::Stream& stream : streams_) stream.synchronize();
    while (!pending_.empty()) run_oldest();
  }

 private:
  struct Pending {
    std::vector<c10::Event> copies;
    std::function<void()> use;
  };

  void run_oldest() {
    const std::function<void()> use = std::move(pending_.front().use);
    pending_.pop_front();
    use();
  }

  std::vector<c10::Stream> streams_;
  std::deque<Pending> pending_;
};

}  // namespace trainlint

// --- early_read.h ---

namespace trainlint {

/// Copies a value to the host as soon as the GPU has it. Reading it then waits for nothing that
/// was queued later, so the GPU stays busy:
///     const trainlint::EarlyRead early_loss(loss);
///     loss.backward();
///     std::cout << early_loss.get().item<float>();
class EarlyRead {
 public:
  explicit EarlyRead(const torch::Tensor& value) {
    if (!value.defined()) return;
    copy_ = value.detach().to(at::kCPU, /*non_blocking=*/value.is_cuda(), /*copy=*/true);
    if (!value.is_cuda()) return;
    copied_ = std::make_unique<c10::Event>(at::kCUDA);
    copied_->record(detail::current_stream(value.device()));
  }

  /// The value as it was at the construction, on the CPU.
  [[nodiscard]] const torch::Tensor& get() const {
    while (copied_ != nullptr && !copied_->query()) std::this_thread::yield();
    return copy_;
  }

 private:
  torch::Tensor copy_;
  std::unique_ptr<c10::Event> copied_;
};

}  // namespace trainlint

// --- timing.h ---

namespace trainlint {

/// Waits for the work queued on a device. On the CPU there is none.
inline void synchronize(const torch::Device& device) {
  if (device.is_cuda()) torch::cuda::synchronize(device.index());
}

/// Waits for each GPU that this process has used, and touches no other.
inline void synchronize() {
  const auto count = static_cast<c10::DeviceIndex>(torch::cuda::device_count());
  for (c10::DeviceIndex index = 0; index < count; ++index) {
    if (at::detail::getCUDAHooks().hasPrimaryContext(index)) torch::cuda::synchronize(index);
  }
}

/// Declared after a scope timer, it waits for the GPU just before that timer stops.
class SynchronizeOnExit {
 public:
  SynchronizeOnExit() = default;
  ~SynchronizeOnExit() {
    try {
      synchronize();
    } catch (const c10::Error& error) {
      TORCH_WARN(error.what_without_backtrace());
    }
  }
  SynchronizeOnExit(const SynchronizeOnExit&) = delete;
  SynchronizeOnExit& operator=(const SynchronizeOnExit&) = delete;
};

/// Wall-clock time that includes the GPU work queued since the start, and none from before.
class Timer {
 public:
  Timer() { restart(); }

  void restart() {
    synchronize();
    start_ = std::chrono::steady_clock::now();
  }
  [[nodiscard]] double elapsed_ms() const {
    synchronize();
    const auto elapsed = std::chrono::steady_clock::now() - start_;
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }

 private:
  std::chrono::steady_clock::time_point start_;
};

}  // namespace trainlint

// --- upload.h ---

namespace trainlint {
namespace detail {

/// 'pin_memory' copies with all of LibTorch's threads. For an ordinary batch, waking them takes
/// longer than the copy, and far longer beside loader workers.
inline torch::Tensor pin_serially(const torch::Tensor& dense) {
  constexpr size_t kLargestBytes = size_t{16} << 20U;
  const bool is_plain =
      !dense.requires_grad() && !dense.is_quantized() && !dense.is_conj() && !dense.is_neg();
  if (!is_plain || dense.numel() == 0 || dense.nbytes() > kLargestBytes || dense.is_pinned()) {
    return dense.pin_memory();
  }
  torch::Tensor pinned =
      torch::empty_strided(dense.sizes(), dense.strides(), dense.options().pinned_memory(true));
  std::memcpy(pinned.data_ptr(), dense.data_ptr(), dense.nbytes());
  return pinned;
}

}  // namespace detail

/// Like 'tensor.to(device)', but the host goes on while the copy runs. A tensor that is pinned
/// already is read in place, so leave it unchanged until the GPU has caught up.
inline torch::Tensor upload(const torch::Tensor& tensor, const torch::Device& device) {
  const bool can_pin = device.is_cuda() && tensor.is_cpu() && tensor.layout() == at::kStrided;
  torch::Tensor source = tensor;
  if (can_pin) {
    // Pinning keeps the strides, so it cannot take a broadcast view.
    source =
        detail::pin_serially(tensor.is_non_overlapping_and_dense() ? tensor : tensor.contiguous());
  }
  return source.to(device, /*non_blocking=*/can_pin);
}

}  // namespace trainlint

// --- tensor_tree.h ---

namespace trainlint {
namespace detail {

/// Meets what a value holds, in order.
struct TreeVisitor {
  std::function<void(torch::Tensor&)> tensor;
  std::function<void(int64_t)> length = [](int64_t) {};
  std::function<void(int64_t)> setting = [](int64_t) {};  ///< A number, a flag or a string.
};

/// How to reach the tensors inside a value of this type.
template <typename Value, typename = void>
struct Tree : std::false_type {};

template <typename Value>
void walk(Value& value, const TreeVisitor& visitor) {
  Tree<Value>::walk(value, visitor);
}

template <bool... Flags>
using AllOf = std::is_same<std::integer_sequence<bool, true, Flags...>,
                           std::integer_sequence<bool, Flags..., true>>;

template <>
struct Tree<torch::Tensor> : std::true_type {
  static void walk(torch::Tensor& tensor, const TreeVisitor& visitor) { visitor.tensor(tensor); }
};

template <typename Number>
struct Tree<Number,
            std::enable_if_t<std::is_arithmetic<Number>::value || std::is_enum<Number>::value>>
    : std::integral_constant<bool, sizeof(Number) <= sizeof(int64_t)> {
  static void walk(Number number, const TreeVisitor& visitor) {
    int64_t bits = 0;
    std::memcpy(&bits, &number, sizeof number);
    visitor.setting(bits);
  }
};

template <typename Hashed>
struct Tree<Hashed, std::enable_if_t<std::is_same<Hashed, std::string>::value ||
                                     std::is_same<Hashed, torch::Device>::value>> : std::true_type {
  static void walk(const Hashed& value, const TreeVisitor& visitor) {
    visitor.setting(static_cast<int64_t>(std::hash<Hashed>()(value)));
  }
};

template <typename Part>
struct Tree<std::vector<Part>, std::enable_if_t<!std::is_same<Part, bool>::value>>
    : AllOf<Tree<Part>::value> {
  static void walk(std::vector<Part>& parts, const TreeVisitor& visitor) {
    visitor.length(static_cast<int64_t>(parts.size()));
    for (Part& part : parts) detail::walk(part, visitor);
  }
};

/// std::optional, and c10::optional where that is a class of its own.
template <template <typename> class Optional, typename Part>
struct Tree<Optional<Part>, decltype(void(std::declval<Optional<Part>>().has_value()))>
    : AllOf<Tree<Part>::value> {
  static void walk(Optional<Part>& part, const TreeVisitor& visitor) {
    visitor.length(part.has_value() ? 1 : 0);
    if (part.has_value()) detail::walk(*part, visitor);
  }
};

template <typename First, typename Second>
struct Tree<std::pair<First, Second>> : AllOf<Tree<First>::value, Tree<Second>::value> {
  static void walk(std::pair<First, Second>& pair, const TreeVisitor& visitor) {
    detail::walk(pair.first, visitor);
    detail::walk(pair.second, visitor);
  }
};

template <typename... Parts>
struct Tree<std::tuple<Parts...>> : AllOf<Tree<Parts>::value...> {
  static void walk(std::tuple<Parts...>& tuple, const TreeVisitor& visitor) {
    walk(tuple, visitor, std::index_sequence_for<Parts...>());
  }
  template <size_t... Indices>
  static void walk(std::tuple<Parts...>& tuple, const TreeVisitor& visitor,
                   std::index_sequence<Indices...> /*indices*/) {
    (void)std::initializer_list<int>{(detail::walk(std::get<Indices>(tuple), visitor), 0)...};
  }
};

template <typename Data, typename Target>
struct Tree<torch::data::Example<Data, Target>> : AllOf<Tree<Data>::value, Tree<Target>::value> {
  static void walk(torch::data::Example<Data, Target>& example, const TreeVisitor& visitor) {
    detail::walk(example.data, visitor);
    detail::walk(example.target, visitor);
  }
};

template <typename Data>
struct Tree<torch::data::Example<Data, torch::data::example::NoTarget>> : AllOf<Tree<Data>::value> {
  static void walk(torch::data::Example<Data, torch::data::example::NoTarget>& example,
                   const TreeVisitor& visitor) {
    detail::walk(example.data, visitor);
  }
};

/// Puts the tensors into the value's places for tensors, in order.
template <typename Value>
Value filled(Value value, const Tensors& tensors) {
  size_t next = 0;
  walk(value, {[&](torch::Tensor& place) { place = tensors.at(next++); }});
  return value;
}

}  // namespace detail
}  // namespace trainlint

// --- prefetch.h ---

namespace trainlint {
namespace detail {

/// Copies a batch to the device on a stream of its own, for use on the `consumer` stream. Once it
/// returns, the batch's source may be overwritten.
template <typename Batch>
void upload_beside(Batch& batch, const c10::Stream& consumer, const c10::Stream& copier) {
  const torch::Device device = consumer.device();
  walk(batch, {[&](torch::Tensor& tensor) {
         if (!tensor.defined()) return;
         if (!device.is_cuda() || !tensor.is_cpu() || tensor.layout() != at::kStrided) {
           tensor = tensor.to(device, /*non_blocking=*/false, /*copy=*/true);
           return;
         }
         const c10::StreamGuard beside(copier);
         tensor = upload(tensor, device);
         tensor.record_stream(consumer);
       }});
  if (device.is_cuda()) copier.synchronize();
}

}  // namespace detail

/// Batches that a thread of its own prepares, pins and uploads ahead of their use, in order. Walk
/// it once, or call next(). What the source throws is thrown here, in place of that batch.
template <typename Batch>
class Prefetcher {
  static_assert(detail::Tree<Batch>::value,
                "a batch is a tensor, or an Example, vector, pair, tuple or optional of tensors");

 public:
  /// Takes a batch, and says whether more are wanted.
  using Sink = std::function<bool(Batch)>;

  class Iterator {
   public:
    explicit Iterator(Prefetcher* source) : source_(source) { ++*this; }
    Batch& operator*() const { return *batch_; }
    Batch* operator->() const { return batch_.get(); }
    Iterator& operator++() {
      batch_ = source_ != nullptr ? source_->take() : nullptr;
      return *this;
    }
    bool operator==(const Iterator& other) const { return batch_ == other.batch_; }
    bool operator!=(const Iterator& other) const { return batch_ != other.batch_; }

   private:
    Prefetcher* source_;
    std::shared_ptr<Batch> batch_;
  };

  Prefetcher(std::function<void(const Sink&)> produce, const torch::Device& device, size_t depth) {
    TORCH_CHECK(depth > 0, "trainlint: prefetch needs a depth of at least 1");
    const c10::Stream consumer = detail::current_stream(detail::indexed(device));
    const c10::Stream copier = device.is_cuda()
                                   ? c10::impl::VirtualGuardImpl(at::kCUDA).getStreamFromGlobalPool(
                                         consumer.device(), /*isHighPriority=*/true)
                                   : consumer;
    thread_ = std::thread([queue = queue_.get(), produce = std::move(produce), consumer, copier,
                           depth, modes = at::ThreadLocalState()] {
      std::exception_ptr error;
      try {
        const at::ThreadLocalStateGuard callers_modes(modes);
        const c10::StreamGuard callers_stream(consumer);
        produce([&](Batch batch) {
          detail::upload_beside(batch, consumer, copier);
          return queue->put(std::move(batch), depth);
        });
      } catch (...) {
        error = std::current_exception();
      }
      queue->close(error);
    });
  }
  Prefetcher(Prefetcher&&) noexcept = default;
  Prefetcher& operator=(Prefetcher&&) = delete;
  ~Prefetcher() {
    if (!thread_.joinable()) return;
    queue_->close(nullptr);
    thread_.join();
  }

  Iterator begin() { return Iterator(this); }
  Iterator end() { return Iterator(nullptr); }

  Batch next() {
    const std::shared_ptr<Batch> batch = take();
    TORCH_CHECK(batch, "trainlint: the prefetcher has no batch left");
    return std::move(*batch);
  }

 private:
  struct Queue {
    bool put(Batch batch, size_t depth) {
      std::unique_lock<std::mutex> lock(mutex);
      batches.push_back(std::make_shared<Batch>(std::move(batch)));
      changed.notify_all();
      changed.wait(lock, [&] { return is_closed || batches.size() < depth; });
      return !is_closed;
    }
    void close(const std::exception_ptr& cause) {
      const std::lock_guard<std::mutex> lock(mutex);
      is_closed = true;
      error = cause;
      changed.notify_all();
    }

    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::shared_ptr<Batch>> batches;
    std::exception_ptr error;
    bool is_closed = false;
  };

  /// Null after the last batch.
  std::shared_ptr<Batch> take() {
    std::unique_lock<std::mutex> lock(queue_->mutex);
    queue_->changed.wait(lock, [&] { return queue_->is_closed || !queue_->batches.empty(); });
    if (queue_->batches.empty()) {
      if (queue_->error) std::rethrow_exception(std::exchange(queue_->error, nullptr));
      return nullptr;
    }
    std::shared_ptr<Batch> batch = std::move(queue_->batches.front());
    queue_->batches.pop_front();
    queue_->changed.notify_all();
    return batch;
  }

  std::unique_ptr<Queue> queue_ = std::make_unique<Queue>();
  std::thread thread_;
};

/// One pass over a data loader or another range, which must outlive the result.
template <typename Range,
          typename Batch = std::decay_t<decltype(*std::begin(std::declval<Range&>()))>>
Prefetcher<Batch> prefetch(Range& range, const torch::Device& device, size_t depth = 2) {
  const auto produce = [&range](const typename Prefetcher<Batch>::Sink& sink) {
    for (auto&& batch : range) {
      if (!sink(batch)) return;
    }
  };
  return Prefetcher<Batch>(produce, device, depth);
}

/// The results of calling `make_batch` again and again.
template <typename MakeBatch, typename Batch = std::decay_t<decltype(std::declval<MakeBatch&>()())>>
Prefetcher<Batch> prefetch_calls(MakeBatch make_batch, const torch::Device& device,
                                 size_t depth = 2) {
  auto produce = [make_batch](const typename Prefetcher<Batch>::Sink& sink) mutable {
    while (sink(make_batch())) {
    }
  };
  return Prefetcher<Batch>(std::move(produce), device, depth);
}

}  // namespace trainlint

// --- parameter_updates.h ---

namespace trainlint {
namespace detail {

inline Tensors parameters_of(const Tensors& tensors) { return tensors; }
template <typename Module>
auto parameters_of(const Module& module) -> decltype(module_pointer(module)->parameters()) {
  return module_pointer(module)->parameters();
}

inline void blend(const Tensors& targets, const Tensors& sources, double keep, double take) {
  TORCH_CHECK(targets.size() == sources.size(), "trainlint: the target has ", targets.size(),
              " tensors and the source has ", sources.size());
  for (size_t i = 0; i < targets.size(); ++i) {
    TORCH_CHECK(targets[i].sizes() == sources[i].sizes(), "trainlint: tensor ", i, " has sizes ",
                targets[i].sizes(), " in the target and ", sources[i].sizes(), " in the source");
  }
  const torch::NoGradGuard no_grad;
  // One kernel takes many tensors only if they share a device and a dtype.
  std::map<std::pair<c10::DeviceIndex, at::ScalarType>, std::pair<Tensors, Tensors>> batches;
  std::set<const void*> seen;
  for (size_t i = 0; i < targets.size(); ++i) {
    // As with 'target.data()', a backward pass that is still to come does not notice the write.
    const torch::Tensor target = targets[i].variable_data();
    const bool is_shared = target.data_ptr() == sources[i].data_ptr();
    if (is_shared || !seen.insert(target.data_ptr()).second) continue;
    if (keep == 0 || !(target.is_floating_point() || target.is_complex())) {
      if (take != 0) target.copy_(sources[i]);
      continue;
    }
    auto& batch = batches[{target.device().index(), target.scalar_type()}];
    batch.first.push_back(target);
    batch.second.push_back(sources[i].to(target.device()));
  }
  for (const auto& batch : batches) {
    at::_foreach_mul_(batch.second.first, keep);
    at::_foreach_add_(batch.second.first, batch.second.second, take);
  }
}

}  // namespace detail

/// target = (1 - tau) * target + tau * source, in a few launches. Each side is a module, which
/// stands for its parameters, or a vector of tensors. Integer tensors are copied.
template <typename Target, typename Source>
void soft_update(const Target& target, const Source& source, double tau) {
  detail::blend(detail::parameters_of(target), detail::parameters_of(source), 1 - tau, tau);
}

/// average = decay * average + (1 - decay) * source, as soft_update does it.
template <typename Average, typename Source>
void update_moving_average(const Average& average, const Source& source, double decay) {
  detail::blend(detail::parameters_of(average), detail::parameters_of(source), decay, 1 - decay);
}

}  // namespace trainlint

// --- fused_optimizer.h ---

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

// --- optimizers.h ---

namespace trainlint {
namespace detail {

struct SgdRule {
  using Optimizer = torch::optim::SGD;
  using Options = torch::optim::SGDOptions;
  using State = torch::optim::SGDParamState;

  static bool has_state(const Options& options) { return options.momentum() != 0; }
  /// Only the first step differs from the others.
  static int64_t steps(const State& state) { return state.momentum_buffer().defined() ? 1 : 0; }
  static void set_steps(State& /*state*/, int64_t /*steps*/) {}
  static std::array<torch::Tensor*, 3> buffers(State& state, const Options& /*options*/) {
    return {&state.momentum_buffer()};
  }
  static bool fits_kernel(const torch::Tensor& parameter) {
    return fits_fused_kernel(parameter, 4);
  }
  static bool can_skip(const torch::Tensor& parameter) { return parameter.is_floating_point(); }

  static void update(const UpdateBatch& batch, const Options& options) {
#if TRAINLINT_TORCH_AT_LEAST(2, 4)
    // Without dampening, the first step is like any other that starts from zero momentum.
    if (batch.fits_kernel && options.dampening() == 0 && options.momentum() >= 0) {
      at::_fused_sgd_(batch.parameters, batch.gradients, batch.buffers[0], options.weight_decay(),
                      options.momentum(), options.lr(), /*dampening=*/0,
                      options.nesterov() && has_state(options), /*maximize=*/false,
                      /*is_first_step=*/false, /*grad_scale=*/{}, if_defined(batch.overflowed));
      return;
    }
#endif
    update_unless_overflowed(batch, [&] {
      Tensors directions = with_weight_decay(batch, options.weight_decay());
      if (has_state(options)) {
        const Tensors& momenta = batch.buffers[0];
        at::_foreach_mul_(momenta, options.momentum());
        add_dampened(batch, directions, options.dampening());
        directions = options.nesterov() ? at::_foreach_add(directions, momenta, options.momentum())
                                        : momenta;
      }
      at::_foreach_add_(batch.parameters, directions, -options.lr());
    });
  }

  /// The first gradient enters the momentum whole.
  static void add_dampened(const UpdateBatch& batch, const Tensors& gradients, double dampening) {
#if TRAINLINT_TORCH_AT_LEAST(2, 1)
    if (batch.overflowed.defined() && dampening != 0) {
      const torch::Tensor is_later = batch.earlier_steps_on_device > 0;
      const torch::Tensor share = 1 - is_later.to(gradients.front().scalar_type()) * dampening;
      at::_foreach_add_(batch.buffers[0], at::_foreach_mul(gradients, share));
      return;
    }
#endif
    at::_foreach_add_(batch.buffers[0], gradients, batch.earlier_steps > 0 ? 1 - dampening : 1);
  }
};

/// For the optimizers whose state counts its steps.
template <typename OptimizerType, typename OptionsType, typename StateType>
struct CountingRule {
  using Optimizer = OptimizerType;
  using Options = OptionsType;
  using State = StateType;

  static bool has_state(const Options& /*options*/) { return true; }
  static int64_t steps(const State& state) { return state.step(); }
  static void set_steps(State& state, int64_t steps) { state.step(steps); }
};

template <typename Optimizer, typename Options, typename State>
struct AdamRule : CountingRule<Optimizer, Options, State> {
  static constexpr bool kIsAdamW = std::is_same<Optimizer, torch::optim::AdamW>::value;

  static std::array<torch::Tensor*, 3> buffers(State& state, const Options& options) {
    return {&state.exp_avg(), &state.exp_avg_sq(),
            options.amsgrad() ? &state.max_exp_avg_sq() : nullptr};
  }
  static bool fits_kernel(const torch::Tensor& parameter) {
    return fits_fused_kernel(parameter, 1);
  }
  static bool can_skip(const torch::Tensor& parameter) { return fits_kernel(parameter); }

  static void update(const UpdateBatch& batch, const Options& options) {
    const double beta1 = std::get<0>(options.betas());
    const double beta2 = std::get<1>(options.betas());
    const Tensors& means = batch.buffers[0];
    const Tensors& squares = batch.buffers[1];
    const Tensors& largest_squares = batch.buffers[2];
#if TRAINLINT_TORCH_AT_LEAST(2, 1)
    if (batch.fits_kernel) {
      const torch::Tensor step =
          batch.overflowed.defined()
              ? (batch.earlier_steps_on_device + 1).to(at::kFloat)
              : torch::full({}, batch.earlier_steps + 1, means.front().options().dtype(at::kFloat));
      const Tensors steps(means.size(), step);
      if (kIsAdamW) {
        at::_fused_adamw_(batch.parameters, batch.gradients, means, squares, largest_squares, steps,
                          options.lr(), beta1, beta2, options.weight_decay(), options.eps(),
                          options.amsgrad(), /*maximize=*/false, {}, if_defined(batch.overflowed));
      } else {
        at::_fused_adam_(batch.parameters, batch.gradients, means, squares, largest_squares, steps,
                         options.lr(), beta1, beta2, options.weight_decay(), options.eps(),
                         options.amsgrad(), /*maximize=*/false, {}, if_defined(batch.overflowed));
      }
      return;
    }
#endif
    if (kIsAdamW && options.weight_decay() != 0) {
      at::_foreach_mul_(batch.parameters, 1 - (options.lr() * options.weight_decay()));
    }
    const Tensors gradients = with_weight_decay(batch, kIsAdamW ? 0 : options.weight_decay());
    at::_foreach_mul_(means, beta1);
    at::_foreach_add_(means, gradients, 1 - beta1);
    at::_foreach_mul_(squares, beta2);
    at::_foreach_addcmul_(squares, gradients, gradients, 1 - beta2);
    for (size_t i = 0; i < largest_squares.size(); ++i) largest_squares[i].clamp_min_(squares[i]);
    const auto step = static_cast<double>(batch.earlier_steps + 1);
    const Tensors spreads = at::_foreach_sqrt(options.amsgrad() ? largest_squares : squares);
    at::_foreach_div_(spreads, std::sqrt(1 - std::pow(beta2, step)));
    at::_foreach_add_(spreads, options.eps());
    at::_foreach_addcdiv_(batch.parameters, means, spreads,
                          -options.lr() / (1 - std::pow(beta1, step)));
  }
};

struct RmspropRule : CountingRule<torch::optim::RMSprop, torch::optim::RMSpropOptions,
                                  torch::optim::RMSpropParamState> {
  static std::array<torch::Tensor*, 3> buffers(State& state, const Options& options) {
    return {&state.square_avg(), options.momentum() > 0 ? &state.momentum_buffer() : nullptr,
            options.centered() ? &state.grad_avg() : nullptr};
  }
  /// LibTorch has no fused kernel for it.
  static bool fits_kernel(const torch::Tensor& /*parameter*/) { return false; }
  static bool can_skip(const torch::Tensor& parameter) { return parameter.is_floating_point(); }

  static void update(const UpdateBatch& batch, const Options& options) {
    const Tensors& squares = batch.buffers[0];
    const Tensors& momenta = batch.buffers[1];
    const Tensors& means = batch.buffers[2];
    update_unless_overflowed(batch, [&] {
      const Tensors gradients = with_weight_decay(batch, options.weight_decay());
      at::_foreach_mul_(squares, options.alpha());
      at::_foreach_addcmul_(squares, gradients, gradients, 1 - options.alpha());
      Tensors spreads;
      if (options.centered()) {
        at::_foreach_mul_(means, options.alpha());
        at::_foreach_add_(means, gradients, 1 - options.alpha());
        spreads = at::_foreach_addcmul(squares, means, means, -1);
        at::_foreach_sqrt_(spreads);
      } else {
        spreads = at::_foreach_sqrt(squares);
      }
      at::_foreach_add_(spreads, options.eps());
      if (momenta.empty()) {
        at::_foreach_addcdiv_(batch.parameters, gradients, spreads, -options.lr());
        return;
      }
      at::_foreach_mul_(momenta, options.momentum());
      at::_foreach_addcdiv_(momenta, gradients, spreads);
      at::_foreach_add_(batch.parameters, momenta, -options.lr());
    });
  }
};

}  // namespace detail

/// Each derives from the optimizer of torch::optim that it replaces, and takes the same arguments.
using FusedSGD = detail::FusedOptimizer<detail::SgdRule>;
using FusedAdam = detail::FusedOptimizer<
    detail::AdamRule<torch::optim::Adam, torch::optim::AdamOptions, torch::optim::AdamParamState>>;
using FusedAdamW =
    detail::FusedOptimizer<detail::AdamRule<torch::optim::AdamW, torch::optim::AdamWOptions,
                                            torch::optim::AdamWParamState>>;
using FusedRMSprop = detail::FusedOptimizer<detail::RmspropRule>;

}  // namespace trainlint

// --- grad_scaler.h ---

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

// --- call_boundary.h ---

namespace trainlint {
namespace detail {

/// Cuts one call's part out of the autograd graph for as long as it lives. Differentiating that
/// part then runs none of the sources' hooks, and touches no node that belongs to another stream.
class CallBoundary {
 public:
  CallBoundary(const Tensors& outputs, const Tensors& sources) : stand_ins_(sources.size()) {
    const at::AutoGradMode with_gradients(true);
    std::map<std::pair<const Node*, uint32_t>, size_t> source_at;
    std::vector<Edge> source_edges;  // Keeps the nodes alive.
    for (size_t i = 0; i < sources.size(); ++i) {
      if (!sources[i].defined() || !sources[i].requires_grad()) continue;
      source_edges.push_back(torch::autograd::impl::gradient_edge(sources[i]));
      const Edge& edge = source_edges.back();
      source_at.emplace(std::make_pair(edge.function.get(), edge.input_nr), i);
    }
    std::vector<Node*> pending;
    for (const torch::Tensor& output : outputs) {
      if (!output.defined() || !output.requires_grad()) continue;
      // An output may itself be a source, and have hooks.
      roots_.push_back(output.view_as(output));
      pending.push_back(roots_.back().grad_fn().get());
    }
    std::unordered_set<const Node*> seen;
    while (!pending.empty()) {
      Node* const node = pending.back();
      pending.pop_back();
      has_other_leaves_ = has_other_leaves_ || node->next_edges().empty();
      for (Edge& edge : node->next_edges()) {
        if (!edge.is_valid()) continue;
        const auto source = source_at.find({edge.function.get(), edge.input_nr});
        if (source != source_at.end()) {
          cut(edge, sources[source->second], stand_ins_[source->second]);
        } else if (seen.insert(edge.function.get()).second) {
          pending.push_back(edge.function.get());
        }
      }
    }
  }
  ~CallBoundary() {
    for (auto& cut : cuts_) *cut.first = std::move(cut.second);
  }
  CallBoundary(const CallBoundary&) = delete;
  CallBoundary& operator=(const CallBoundary&) = delete;

  [[nodiscard]] bool reaches(size_t source) const { return stand_ins_[source].defined(); }
  [[nodiscard]] bool has_other_leaves() const { return has_other_leaves_; }

  /// Takes a gradient for each output that needs one, and gives one for each source. Any of them
  /// may be undefined.
  [[nodiscard]] Tensors differentiate(const Tensors& output_gradients, bool create_graph) const {
    Tensors roots;
    Tensors root_gradients;
    for (size_t i = 0; i < roots_.size(); ++i) {
      if (!output_gradients.at(i).defined()) continue;
      roots.push_back(roots_[i]);
      root_gradients.push_back(output_gradients[i]);
    }
    Tensors leaves;
    for (const torch::Tensor& stand_in : stand_ins_) {
      if (stand_in.defined()) leaves.push_back(stand_in);
    }
    Tensors gradients(stand_ins_.size());
    if (roots.empty() || leaves.empty()) return gradients;
    // Retained, so that a captured backward pass reuses no memory that a second one would read.
    const Tensors found = torch::autograd::grad(
        roots, leaves, root_gradients, /*retain_graph=*/true, create_graph, /*allow_unused=*/true);
    auto next = found.begin();
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (reaches(i)) gradients[i] = *next++;
    }
    return gradients;
  }

 private:
  using Edge = torch::autograd::Edge;
  using Node = torch::autograd::Node;

  void cut(Edge& edge, const torch::Tensor& source, torch::Tensor& stand_in) {
    if (!stand_in.defined()) stand_in = source.variable_data().requires_grad_();
    cuts_.emplace_back(&edge, std::exchange(edge, torch::autograd::impl::gradient_edge(stand_in)));
  }

  Tensors roots_;
  Tensors stand_ins_;
  std::vector<std::pair<Edge*, Edge>> cuts_;
  bool has_other_leaves_ = false;
};

}  // namespace detail
}  // namespace trainlint

// --- call_trace.h ---

#if TRAINLINT_TORCH_AT_LEAST(2, 1)
namespace trainlint {
namespace detail {

constexpr const char* kWaitsInside = "it waits for the GPU, as item() or a mask index does";

template <typename Value>
void mix(size_t& hash, const Value& value) {
  hash = c10::hash_combine(hash, std::hash<Value>()(value));
}

using WeakTensor = c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
using WeakStorage = c10::weak_intrusive_ptr<c10::StorageImpl>;

inline WeakTensor weak(const torch::Tensor& tensor) { return WeakTensor(tensor.getIntrusivePtr()); }

/// A kernel takes a one-element CPU tensor by value, so a graph holds its value, not its address.
inline void mix_host_value(size_t& hash, const torch::Tensor& tensor) {
  if (!tensor.is_cpu() || tensor.numel() != 1) return;
  mix(hash, std::string(static_cast<const char*>(tensor.data_ptr()), tensor.element_size()));
}

/// A tensor that a call reads without being handed it: a parameter, a buffer, a member, a capture.
/// A graph holds its address. The references are weak, so nothing lives longer for being watched.
class OutsideTensor {
 public:
  OutsideTensor(const torch::Tensor& tensor, bool is_on_host)
      : tensor_(weak(tensor)),
        storage_(tensor.storage().getWeakStorageImpl()),
        memory_(tensor.storage().data()),
        is_on_host_(is_on_host),
        needs_gradient_(tensor.requires_grad()),
        placement_(placement_of(tensor)) {}

  /// Undefined once the program has dropped it.
  [[nodiscard]] torch::Tensor get() const { return torch::Tensor(tensor_.lock()); }
  [[nodiscard]] c10::intrusive_ptr<c10::StorageImpl> storage() const { return storage_.lock(); }
  [[nodiscard]] bool is_on_host() const { return is_on_host_; }
  [[nodiscard]] bool needs_gradient() const { return needs_gradient_; }
  [[nodiscard]] size_t placement() const { return placement_; }

  /// What does not outlive the call, such as 'weight.data()', is known by its memory alone.
  void end_call() { is_temporary_ = tensor_.expired(); }
  [[nodiscard]] bool is_temporary() const { return is_temporary_; }

  [[nodiscard]] bool is_in_place() const {
    const auto storage = storage_.lock();
    if (!storage || storage->data() != memory_) return false;
    if (is_temporary_) return true;
    const torch::Tensor tensor = get();
    return tensor.defined() && placement_of(tensor) == placement_;
  }

  /// How many handles the program holds. It falls when a member is assigned another tensor.
  [[nodiscard]] size_t handles() const {
    const size_t count = tensor_.use_count();
    const torch::Tensor tensor = get();
    const bool is_in_a_graph =
        tensor.defined() && torch::autograd::impl::try_get_grad_accumulator(tensor);
    return is_in_a_graph ? count - 1 : count;
  }

 private:
  [[nodiscard]] size_t placement_of(const torch::Tensor& tensor) const {
    size_t hash = 0;
    mix(hash, tensor.storage().unsafeGetStorageImpl());
    mix(hash, tensor.storage_offset());
    mix(hash, static_cast<int>(tensor.scalar_type()));
    for (const int64_t size : tensor.sizes()) mix(hash, size);
    for (const int64_t stride : tensor.strides()) mix(hash, stride);
    if (is_on_host_) mix_host_value(hash, tensor);
    return hash;
  }

  WeakTensor tensor_;
  WeakStorage storage_;
  const void* memory_;
  bool is_on_host_;
  bool is_temporary_ = false;
  bool needs_gradient_;
  size_t placement_;
};

#ifdef NDEBUG
inline c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& op) {
  return op.inputs();
}
#else
// Without NDEBUG, inputs() asserts on a flag that a release build of LibTorch never sets. An
// explicit instantiation may name the private member instead.
inline c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& op);
template <c10::ArrayRef<const c10::IValue> at::RecordFunction::* Inputs>
struct InputsAccess {
  friend c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& op) {
    return op.*Inputs;
  }
};
template struct InputsAccess<&at::RecordFunction::inputs_>;
#endif

/// What one call asked LibTorch to do. A graph can stand for the calls whose traces are equal.
struct CallTrace {
  size_t work = 0;        ///< A hash of its operators, their sizes and their host values.
  size_t placements = 0;  ///< A hash of where its outside tensors are.
  std::vector<OutsideTensor> outside;
  std::vector<WeakTensor> results;
  std::string obstacle;  ///< Why no graph can stand for it.
};

/// Follows this thread's operators through the profiler's callbacks. One exists at a time.
class CallTracer {
 public:
  CallTracer(const torch::Device& device, const Tensors& arguments)
      : device_(device), arguments_(arguments) {
    for (const torch::Tensor& argument : arguments) {
      if (argument.defined()) note_own(argument);
    }
    active() = this;
    callback_ = at::addThreadLocalCallback(
        at::RecordFunctionCallback(&on_start, &on_end)
            .needsInputs(true)
            .needsOutputs(true)
            .scopes({at::RecordScope::FUNCTION, at::RecordScope::BACKWARD_FUNCTION}));
  }
  ~CallTracer() { stop(); }
  CallTracer(const CallTracer&) = delete;
  CallTracer& operator=(const CallTracer&) = delete;

  CallTrace finish(const Tensors& outputs) {
    stop();
    // A parameter may be returned without any operator reading it.
    for (const torch::Tensor& output : outputs) note_input(output, /*is_overwritten=*/false);
    if (has_run_backward_) object("it takes derivatives itself");
    std::vector<OutsideTensor> lasting;
    for (OutsideTensor& tensor : trace_.outside) {
      tensor.end_call();
      if (tensor.is_on_host() && tensor.is_temporary()) continue;
      mix(trace_.placements, tensor.placement());
      lasting.push_back(tensor);
    }
    trace_.outside = std::move(lasting);
    return std::move(trace_);
  }

 private:
  static std::atomic<CallTracer*>& active() {
    static std::atomic<CallTracer*> tracer{nullptr};
    return tracer;
  }
  /// Threads that the call starts inherit the callbacks.
  static CallTracer* tracer_for(const at::RecordFunction& op) {
    CallTracer* const tracer = active();
    if (tracer == nullptr) return nullptr;
    if (op.scope() == at::RecordScope::FUNCTION) {
      return tracer->thread_ == std::this_thread::get_id() ? tracer : nullptr;
    }
    tracer->has_run_backward_ = true;
    return nullptr;
  }
  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& op) {
    if (CallTracer* const tracer = tracer_for(op)) tracer->start(op);
    return nullptr;
  }
  static void on_end(const at::RecordFunction& op, at::ObserverContext* /*context*/) {
    if (CallTracer* const tracer = tracer_for(op)) tracer->end(op);
  }

  void stop() {
    if (active() != this) return;
    at::removeCallback(callback_);
    active() = nullptr;
  }

  void object(const std::string& obstacle) {
    if (trace_.obstacle.empty()) trace_.obstacle = obstacle;
  }

  void start(const at::RecordFunction& op) {
    const std::string name = op.name();
    const auto inputs = inputs_of(op);
    if (name == "aten::_local_scalar_dense" && inputs[0].toTensor().device() == device_) {
      object(kWaitsInside);
    }
    if (name == "aten::copy_" && inputs[0].toTensor().device() != inputs[1].toTensor().device()) {
      object("it copies a tensor from " + inputs[1].toTensor().device().str() + " to " +
             inputs[0].toTensor().device().str());
    }
    // What an operator does inside varies with its caches.
    if (depth_++ > 0) return;
    if (name == "aten::as_strided" && depends_on_placement(inputs)) {
      object("it calls 'as_strided' on the memory around an argument");
    }
    mix(trace_.work, name);
    for (size_t i = 0; i < inputs.size(); ++i) {
      note_input(inputs[i], /*is_overwritten=*/i == 0 && name.back() == '_');
    }
  }

  /// Whether 'as_strided' with these inputs would find other elements in the copy of an argument.
  [[nodiscard]] bool depends_on_placement(c10::ArrayRef<const c10::IValue> inputs) const {
    const bool has_offset = !inputs.back().isNone();
    return std::any_of(arguments_.begin(), arguments_.end(), [&](const torch::Tensor& argument) {
      return argument.defined() && argument.is_alias_of(inputs.front().toTensor()) &&
             (has_offset || !argument.is_non_overlapping_and_dense());
    });
  }

  void end(const at::RecordFunction& op) {
    if (--depth_ > 0) return;
    for (const c10::IValue& output : op.outputs()) note_output(output, op);
  }

  void note_input(const c10::IValue& value, bool is_overwritten) {
    if (value.isInt()) mix(trace_.work, value.toInt());
    if (value.isDouble()) mix(trace_.work, value.toDouble());
    if (value.isBool()) mix(trace_.work, value.toBool());
    if (value.isString()) mix(trace_.work, value.toStringRef());
    if (value.isList()) {
      for (const c10::IValue& part : value.toListRef()) note_input(part, is_overwritten);
    }
    if (!value.isTensor() || !value.toTensor().defined()) return;
    const torch::Tensor& tensor = value.toTensor();
    if (!can_follow(tensor)) return;
    for (const int64_t size : tensor.sizes()) mix(trace_.work, size);
    const bool is_on_host = tensor.device() != device_;
    if (is_on_host && !is_overwritten) mix_host_value(trace_.work, tensor);
    const bool is_new = tensors_.emplace(tensor.unsafeGetTensorImpl(), weak(tensor)).second;
    if (is_new && !memory_of(tensor, /*is_own_if_new=*/false).is_own) {
      trace_.outside.emplace_back(tensor, is_on_host);
    }
  }

  void note_output(const c10::IValue& value, const at::RecordFunction& op) {
    if (value.isList()) {
      for (const c10::IValue& part : value.toListRef()) note_output(part, op);
    }
    if (!value.isTensor() || !value.toTensor().defined()) return;
    const torch::Tensor& tensor = value.toTensor();
    if (!can_follow(tensor)) return;
    if (tensor.device() != device_ && draws_random_numbers(op)) {
      object("it draws random numbers on the CPU");
    }
    if (note_own(tensor)) trace_.results.push_back(weak(tensor));
  }

  bool can_follow(const torch::Tensor& tensor) {
    if (tensor.layout() != at::kStrided || tensor.is_nested() || !tensor.has_storage()) {
      object("it uses a sparse or nested tensor");
      return false;
    }
    if (tensor.device() != device_ && (tensor.numel() > 1 || !tensor.is_cpu())) {
      object("it uses a tensor on " + tensor.device().str());
    }
    return true;
  }

  static bool draws_random_numbers(const at::RecordFunction& op) {
    const auto name = op.operator_name();
    if (!name) return false;
    const auto handle = c10::Dispatcher::singleton().findOp(*name);
    return handle && handle->hasTag(at::Tag::nondeterministic_seeded);
  }

  /// Notes an argument or a result, and says whether it is new. A view keeps its memory's origin.
  bool note_own(const torch::Tensor& tensor) {
    memory_of(tensor, /*is_own_if_new=*/true);
    return tensors_.emplace(tensor.unsafeGetTensorImpl(), weak(tensor)).second;
  }

  struct Memory {
    WeakStorage storage;
    bool is_own;
  };
  const Memory& memory_of(const torch::Tensor& tensor, bool is_own_if_new) {
    const c10::Storage& storage = tensor.storage();
    const Memory memory{storage.getWeakStorageImpl(), is_own_if_new};
    return memories_.emplace(storage.unsafeGetStorageImpl(), memory).first->second;
  }

  torch::Device device_;
  Tensors arguments_;
  std::thread::id thread_ = std::this_thread::get_id();
  at::CallbackHandle callback_;
  int depth_ = 0;
  std::atomic<bool> has_run_backward_{false};
  // A weak reference keeps its key from being used again.
  std::unordered_map<const c10::TensorImpl*, WeakTensor> tensors_;
  std::unordered_map<const c10::StorageImpl*, Memory> memories_;
  CallTrace trace_;
};

}  // namespace detail
}  // namespace trainlint
#endif

// --- cuda_recorder.h ---

// Only a CUDA build of LibTorch has the first header, and its CMake package supplies the second.
#if TRAINLINT_TORCH_AT_LEAST(2, 1) && !defined(TRAINLINT_NO_CUDA_GRAPHS) && \
    __has_include(<c10/cuda/impl/cuda_cmake_macros.h>) && __has_include(<cuda_runtime_api.h>)
#define TRAINLINT_HAS_CUDA_GRAPHS 1
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#if TRAINLINT_TORCH_AT_LEAST(2, 11)
#include <ATen/core/CachingHostAllocator.h>
#endif

namespace at {
namespace cuda {
// Its own header would need those of cuBLAS, cuSPARSE and cuSOLVER.
TORCH_CUDA_CPP_API void clearCublasWorkspaces();  // NOLINT(readability-identifier-naming)
}  // namespace cuda
}  // namespace at
#endif

#if TRAINLINT_TORCH_AT_LEAST(2, 1)
namespace trainlint {
namespace detail {

constexpr const char* kTooLittleMemory = "the GPU has too little memory for a graph";

/// Says why a call cannot be replayed.
struct Obstacle : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Launches one of the recorded pieces of work again, on the current stream.
using Replayer = std::function<void(size_t piece)>;
/// Records what each piece launches, without running it. Later pieces may use what earlier ones
/// made.
using Recorder = Replayer (*)(const torch::Device&, const std::vector<std::function<void()>>&);

/// Holds other threads at their next operator. During a capture, a random number drawn on the GPU
/// by a loader's thread would throw.
class OtherThreadsPaused {
 public:
  OtherThreadsPaused() {
    // The limit ends a deadlock, where the captured call itself waits for one of those threads.
    gate().set(std::chrono::steady_clock::now() + std::chrono::seconds(5));
    callback_ = at::addGlobalCallback(
        at::RecordFunctionCallback(&on_start).scopes({at::RecordScope::FUNCTION}));
    // Operators that have begun already get the time to launch.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  ~OtherThreadsPaused() {
    at::removeCallback(callback_);
    gate().set({});
  }
  OtherThreadsPaused(const OtherThreadsPaused&) = delete;
  OtherThreadsPaused& operator=(const OtherThreadsPaused&) = delete;

 private:
  struct Gate {
    void set(std::chrono::steady_clock::time_point opening) {
      const std::lock_guard<std::mutex> lock(mutex);
      keeper = std::this_thread::get_id();
      opens_at = opening;
      changed.notify_all();
    }

    std::mutex mutex;
    std::condition_variable changed;
    std::thread::id keeper;
    std::chrono::steady_clock::time_point opens_at;
  };

  static Gate& gate() {
    static Gate only;
    return only;
  }

  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& /*op*/) {
    // Autograd's thread runs the backward pass that is being captured.
    if (torch::autograd::get_current_graph_task_id() != -1) return nullptr;
    std::unique_lock<std::mutex> lock(gate().mutex);
    while (gate().keeper != std::this_thread::get_id() &&
           std::chrono::steady_clock::now() < gate().opens_at) {
      const auto opens_at = gate().opens_at;
      gate().changed.wait_until(lock, opens_at);
    }
    return nullptr;
  }

  at::CallbackHandle callback_;
};

#ifdef TRAINLINT_HAS_CUDA_GRAPHS
/// Makes a wait throw before it can ruin the capture. The sync debug mode is global, so it is set
/// to warn, and only the capture's own threads turn that warning into an error.
class WaitsThrow {
 public:
  WaitsThrow() : on_this_thread_(&handler()) {
    c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_WARN);
    callback_ = at::addThreadLocalCallback(
        at::RecordFunctionCallback(&on_backward).scopes({at::RecordScope::BACKWARD_FUNCTION}));
  }
  ~WaitsThrow() {
    at::removeCallback(callback_);
    c10::cuda::warning_state().set_sync_debug_mode(mode_before_);
  }
  WaitsThrow(const WaitsThrow&) = delete;
  WaitsThrow& operator=(const WaitsThrow&) = delete;

 private:
  /// Any other warning has been shown by the calls before the capture.
  struct Handler : c10::WarningHandler {
    void process(const c10::Warning& warning) override {
      if (warning.msg().find("synchronizing") != std::string::npos) throw Obstacle(kWaitsInside);
    }
  };

  static Handler& handler() {
    static Handler only;
    return only;
  }
  /// The engine puts its own handler back after each node.
  static std::unique_ptr<at::ObserverContext> on_backward(const at::RecordFunction& /*node*/) {
    c10::WarningUtils::set_warning_handler(&handler());
    return nullptr;
  }

  c10::WarningUtils::WarningHandlerGuard on_this_thread_;
  c10::cuda::SyncDebugMode mode_before_ = c10::cuda::warning_state().get_sync_debug_mode();
  at::CallbackHandle callback_;
};

using CudaGraphs = std::vector<std::unique_ptr<at::cuda::CUDAGraph>>;
using MemoryPool = decltype(at::cuda::graph_pool_handle());

/// When CUDA itself ends a capture, LibTorch leaves its allocators and its generator capturing.
inline void recover_from_ruined_capture(const torch::Device& device, const MemoryPool& pool) {
  try {
#if TRAINLINT_TORCH_AT_LEAST(2, 3)
    c10::cuda::CUDACachingAllocator::endAllocateToPool(device.index(), pool);
#else
    c10::cuda::CUDACachingAllocator::endAllocateStreamToPool(
        device.index(), c10::cuda::getCurrentCUDAStream().stream());
#endif
#if TRAINLINT_TORCH_AT_LEAST(2, 11)
    at::getHostAllocator(at::kCUDA)->end_allocate_to_pool(pool);
#endif
  } catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): newer versions have done it.
  }
  c10::cuda::CUDACachingAllocator::releasePool(device.index(), pool);
  at::cuda::CUDAGraph empty;
  empty.capture_begin(at::cuda::graph_pool_handle(), cudaStreamCaptureModeThreadLocal);
  empty.capture_end();
}

inline std::unique_ptr<at::cuda::CUDAGraph> capture(const torch::Device& device,
                                                    const MemoryPool& pool,
                                                    const std::function<void()>& work) {
  auto graph = std::make_unique<at::cuda::CUDAGraph>();
  // In this mode, other threads may go on calling CUDA.
  graph->capture_begin(pool, cudaStreamCaptureModeThreadLocal);
  std::exception_ptr error;
  try {
    work();
  } catch (...) {
    error = std::current_exception();
  }
  try {
    graph->capture_end();
  } catch (const c10::Error&) {
    // LibTorch may still point to it.
    (void)graph.release();  // NOLINT(bugprone-unused-return-value)
    recover_from_ruined_capture(device, pool);
    if (!error) throw;
  }
  if (error) std::rethrow_exception(error);
  return graph;
}

inline int64_t reserved_bytes(const torch::Device& device) {
  return c10::cuda::CUDACachingAllocator::getDeviceStats(device.index()).reserved_bytes[0].current;
}

inline Replayer record_on_cuda(const torch::Device& device,
                               const std::vector<std::function<void()>>& pieces) {
  const OtherThreadsPaused paused;
  const c10::DeviceGuard on_device(device);
  const c10::Stream side = c10::impl::VirtualGuardImpl(at::kCUDA).getStreamFromGlobalPool(device);
  // Beginning a capture overwrites the random offset that pending replays will read.
  torch::cuda::synchronize(device.index());
  // A workspace that cuBLAS kept from another graph's pool would go when that graph does.
  at::cuda::clearCublasWorkspaces();
  // The allocator cannot give memory back while it captures.
  c10::cuda::CUDACachingAllocator::emptyCache();
  const int64_t reserved_before = reserved_bytes(device);
  const auto graphs = std::make_shared<CudaGraphs>();
  std::exception_ptr error;
  try {
    const c10::StreamGuard on_side(side);
    const WaitsThrow waits_throw;
    const MemoryPool pool = at::cuda::graph_pool_handle();
    for (const auto& piece : pieces) graphs->push_back(capture(device, pool, piece));
  } catch (...) {
    error = std::current_exception();
  }
  torch::cuda::synchronize(device.index());
  at::cuda::clearCublasWorkspaces();
  if (error) std::rethrow_exception(error);
  // The graph's memory serves nothing else, so an eager call must still fit beside it.
  const int64_t taken = std::max<int64_t>(reserved_bytes(device) - reserved_before, 0);
  (void)torch::empty({taken}, at::device(device).dtype(at::kByte));
  c10::cuda::CUDACachingAllocator::emptyCache();
  return [graphs](size_t piece) { (*graphs)[piece]->replay(); };
}
#else
inline Replayer record_on_cuda(const torch::Device& /*device*/,
                               const std::vector<std::function<void()>>& /*pieces*/) {
  throw Obstacle("it was compiled without CUDA's headers");
}
#endif

/// There is none, but a test may supply one.
inline Recorder& cpu_recorder() {
  static Recorder recorder = nullptr;
  return recorder;
}

inline Recorder recorder_for(const torch::Device& device) {
  if (device.is_cuda()) return &record_on_cuda;
  return device.is_cpu() ? cpu_recorder() : nullptr;
}

}  // namespace detail
}  // namespace trainlint
#endif

// --- call_graph.h ---

#if TRAINLINT_TORCH_AT_LEAST(2, 1)
namespace trainlint {
namespace detail {

constexpr const char* kHostValueChanges = "a value on the host changes what it does between calls";
constexpr const char* kOutsideTensorChanges =
    "a tensor that is not among its arguments is replaced between calls";

/// What a call returned: its tensors, and a value of its type to put them into.
struct FlatResult {
  Tensors tensors;
  std::shared_ptr<const void> frame;
};

/// A call with its types erased.
struct FlatCall {
  Tensors arguments;
  std::vector<int64_t> settings;  ///< All that its arguments hold but tensors.
  std::vector<std::shared_ptr<torch::nn::Module>> modules;
  /// Makes the same call with other tensors.
  std::function<FlatResult(const Tensors&)> run;
};

/// Which of the outputs that can get a gradient got one in a backward pass.
using GradientPattern = std::vector<bool>;

inline bool takes_gradient(const torch::Tensor& output) {
  return at::GradMode::is_enabled() && output.defined() && output.requires_grad();
}

/// The index of the first argument that is the same tensor as this one.
inline size_t first_alike(const Tensors& arguments, size_t index) {
  size_t first = 0;
  while (!arguments[first].is_same(arguments[index])) ++first;
  return first;
}

/// The graphs of one call and of its backward passes, with the tensors that they read and write.
/// Nothing that it returns shares memory with them.
class CallGraph {
 public:
  /// Captures, or throws. `trace` is that of the eager calls before.
  CallGraph(const FlatCall& call, const torch::Device& device,
            std::shared_ptr<const CallTrace> trace, const std::set<GradientPattern>& patterns)
      : trace_(std::move(trace)) {
    const bool with_gradients = at::GradMode::is_enabled();
    // Later calls write to these tensors in any mode.
    const c10::InferenceMode ordinary_tensors(false);
    const at::AutoGradMode callers_mode(with_gradients);
    Capture capture;
    capture.arguments = make_arguments(call.arguments);
    std::vector<std::function<void()>> pieces{[&] { capture_forward(call, device, capture); }};
    for (const GradientPattern& pattern : patterns) {
      Backward& backward = backwards_[pattern];
      backward.piece = pieces.size();
      pieces.emplace_back([&] { capture_backward(pattern, device, capture, backward); });
    }
    // A cast that autocast has cached would be missing from the graph, or leak out of it.
    at::autocast::clear_cache();
    const auto clear_cache = c10::make_scope_exit([] { at::autocast::clear_cache(); });
    replay_ = recorder_for(device)(device, pieces);
    at::autocast::clear_cache();
    capture.boundary.reset();
    capture.sources.clear();
    require_nothing_kept(capture);
  }

  [[nodiscard]] const CallTrace& trace() const { return *trace_; }
  [[nodiscard]] bool needs_gradient(size_t output) const { return needs_gradient_[output]; }
  [[nodiscard]] bool has_gradients() const {
    return std::find(needs_gradient_.begin(), needs_gradient_.end(), true) != needs_gradient_.end();
  }
  [[nodiscard]] bool can_replay(const GradientPattern& pattern) const {
    return backwards_.find(pattern) != backwards_.end();  // NOLINT(readability-container-contains)
  }
  [[nodiscard]] size_t pattern_count() const { return backwards_.size(); }

  /// Counts the forward replays. Each overwrites what the last one saved for its backward pass.
  [[nodiscard]] uint64_t generation() const { return generation_; }
  /// The graph is taken for as long as the result lives.
  std::shared_ptr<void> take() {
    auto lease = std::make_shared<char>();
    lease_ = lease;
    return lease;
  }
  [[nodiscard]] bool is_taken() const { return !lease_.expired(); }

  /// What gradients flow to: the arguments, then the outside tensors. The others are undefined.
  [[nodiscard]] Tensors sources(Tensors arguments) const {
    for (const OutsideTensor& tensor : trace_->outside) arguments.push_back(tensor.get());
    for (size_t i = 0; i < is_source_.size(); ++i) {
      if (!is_source_[i]) arguments[i].reset();
    }
    return arguments;
  }

  FlatResult replay_forward(const Tensors& arguments) {
    const torch::NoGradGuard no_grad;
    ++generation_;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (arguments_[i].defined()) arguments_[i].copy_(arguments[i]);
    }
    replay_(0);
    FlatResult result = result_;
    for (torch::Tensor& output : result.tensors) {
      if (output.defined()) output = output.clone();
    }
    return result;
  }

  Tensors replay_backward(const GradientPattern& pattern, const Tensors& output_gradients) {
    const Backward& backward = backwards_.at(pattern);
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i]) backward.output_gradients[i].copy_(output_gradients[i]);
    }
    replay_(backward.piece);
    Tensors gradients(is_source_.size());
    if (backward.gradients.empty()) return gradients;
    // Copies them all in a few launches. Autograd adopts each copy as '.grad()'.
    Tensors copies = at::_foreach_mul(backward.gradients, 1);
    for (size_t i = 0; i < copies.size(); ++i)
      gradients[backward.sources[i]] = std::move(copies[i]);
    return gradients;
  }

 private:
  struct Backward {
    size_t piece = 0;
    Tensors output_gradients;
    Tensors gradients;
    std::vector<size_t> sources;  ///< Of each gradient.
  };

  /// What is needed only while capturing.
  struct Capture {
    Tensors arguments;
    Tensors sources;
    std::unique_ptr<CallBoundary> boundary;
    std::vector<WeakTensor> results;
  };

  Tensors make_arguments(const Tensors& given) {
    arguments_.resize(given.size());
    Tensors made(given.size());
    for (size_t i = 0; i < given.size(); ++i) {
      if (!given[i].defined()) continue;
      made[i] = made[first_alike(given, i)];
      if (made[i].defined()) continue;
      const torch::NoGradGuard no_grad;
      arguments_[i] = given[i].clone();
      made[i] = arguments_[i].variable_data().set_requires_grad(given[i].requires_grad());
    }
    return made;
  }

  void capture_forward(const FlatCall& call, const torch::Device& device, Capture& capture) {
    CallTracer tracer(device, capture.arguments);
    const FlatResult result = call.run(capture.arguments);
    CallTrace trace = tracer.finish(result.tensors);
    if (!trace.obstacle.empty()) throw Obstacle(trace.obstacle);
    if (trace.placements != trace_->placements) throw Obstacle(kOutsideTensorChanges);
    // The copy of a slice is dense, and may save the call a 'contiguous()'.
    bool has_same_layouts = true;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const torch::Tensor& made = capture.arguments[i];
      if (!made.defined()) continue;
      has_same_layouts = has_same_layouts && made.strides() == call.arguments[i].strides();
      if (made._version() != 0 || made.requires_grad() != call.arguments[i].requires_grad()) {
        throw Obstacle("it changes one of its arguments");
      }
    }
    if (has_same_layouts && trace.work != trace_->work) throw Obstacle(kHostValueChanges);

    result_.frame = result.frame;
    for (const torch::Tensor& output : result.tensors) {
      if (output.defined() && output.device() != device) {
        throw Obstacle("it returns a tensor on " + output.device().str());
      }
      needs_gradient_.push_back(takes_gradient(output));
      result_.tensors.push_back(output.defined() ? output.variable_data() : output);
    }
    capture.results = std::move(trace.results);
    if (!at::GradMode::is_enabled()) return;
    capture.sources = sources(capture.arguments);
    capture.boundary = std::make_unique<CallBoundary>(result.tensors, capture.sources);
    if (capture.boundary->has_other_leaves()) {
      throw Obstacle("gradients flow to a tensor that is neither an argument nor a parameter");
    }
    for (size_t i = 0; i < capture.sources.size(); ++i) {
      is_source_.push_back(capture.boundary->reaches(i));
    }
  }

  void capture_backward(const GradientPattern& pattern, const torch::Device& device,
                        const Capture& capture, Backward& backward) {
    const Autocast as_backward_is_called(false, autocast_state(device.type()).dtype, device.type());
    const torch::NoGradGuard no_grad;
    for (size_t i = 0; i < result_.tensors.size(); ++i) {
      if (!needs_gradient_[i]) continue;
      const bool gets_one = pattern.at(backward.output_gradients.size());
      backward.output_gradients.push_back(gets_one ? torch::empty_like(result_.tensors[i])
                                                   : torch::Tensor());
    }
    const Tensors gradients =
        capture.boundary->differentiate(backward.output_gradients, /*create_graph=*/false);
    for (size_t i = 0; i < gradients.size(); ++i) {
      const torch::Tensor& gradient = gradients[i];
      if (!gradient.defined()) continue;
      if (gradient.layout() != at::kStrided) throw Obstacle("it has sparse gradients");
      if (gradient.device() != device) throw Obstacle("it trains a tensor on the CPU");
      // Autograd would copy a gradient that is laid out unlike its parameter.
      const torch::Tensor& source = capture.sources[i];
      const bool fits = gradient.strides() == source.strides();
      backward.gradients.push_back(fits ? gradient : torch::empty_like(source).copy_(gradient));
      backward.sources.push_back(i);
    }
  }

  /// A tensor that the call has put into a member would not be assigned again by a replay.
  static void require_nothing_kept(Capture& capture) {
    for (const torch::Tensor& argument : capture.arguments) {
      if (argument.defined()) capture.results.push_back(weak(argument));
    }
    capture.arguments.clear();
    for (const WeakTensor& result : capture.results) {
      if (!result.expired()) throw Obstacle("it keeps a tensor that it does not return");
    }
  }

  std::shared_ptr<const CallTrace> trace_;
  Replayer replay_;
  Tensors arguments_;  ///< Undefined for one that repeats another.
  FlatResult result_;
  std::vector<bool> needs_gradient_;
  std::vector<bool> is_source_;
  std::map<GradientPattern, Backward> backwards_;
  uint64_t generation_ = 0;
  std::weak_ptr<void> lease_;
};

}  // namespace detail
}  // namespace trainlint
#endif

// --- replay_node.h ---

#if TRAINLINT_TORCH_AT_LEAST(2, 1)
namespace trainlint {
namespace detail {

/// How the program differentiates a call's outputs. Autograd's threads write it.
class BackwardUses : public std::enable_shared_from_this<BackwardUses> {
 public:
  struct Seen {
    std::set<GradientPattern> patterns;
    bool has_higher_derivatives = false;
  };

  /// Call it from within a backward pass.
  void note(const GradientPattern& pattern) {
    const std::lock_guard<std::mutex> lock(mutex_);
    seen_.patterns.insert(pattern);
    seen_.has_higher_derivatives = seen_.has_higher_derivatives || at::GradMode::is_enabled();
  }

  Seen seen() {
    const std::lock_guard<std::mutex> lock(mutex_);
    return seen_;
  }

  /// Replaces an eager call's outputs by copies that report their backward passes. A hook on an
  /// output itself would also see what flows to it from the call's other outputs.
  void watch(Tensors& outputs) {
    const auto count = std::count_if(outputs.begin(), outputs.end(), takes_gradient);
    const auto passes = std::make_shared<std::map<int, GradientPattern>>();
    size_t index = 0;
    for (torch::Tensor& output : outputs) {
      if (!takes_gradient(output)) continue;
      output = output.clone();
      output.register_hook(
          [uses = shared_from_this(), passes, count, index](const torch::Tensor& grad) {
            if (grad.defined()) uses->note_output(passes, count, index);
          });
      ++index;
    }
  }

 private:
  void note_output(const std::shared_ptr<std::map<int, GradientPattern>>& passes, size_t count,
                   size_t index) {
    const std::lock_guard<std::mutex> lock(mutex_);
    seen_.has_higher_derivatives = seen_.has_higher_derivatives || at::GradMode::is_enabled();
    const int pass = torch::autograd::get_current_graph_task_id();
    GradientPattern& pattern = (*passes)[pass];
    if (pattern.empty()) {
      pattern.resize(count);
      torch::autograd::Engine::get_default_engine().queue_callback(
          [uses = shared_from_this(), passes, pass] {
            const std::lock_guard<std::mutex> lock(uses->mutex_);
            uses->seen_.patterns.insert(passes->at(pass));
            passes->erase(pass);
          });
    }
    pattern[index] = true;
  }

  std::mutex mutex_;
  Seen seen_;
};

/// Visits a module before its children.
template <typename Action>
void for_each_module(torch::nn::Module& module, const Action& action) {
  action(module);
  for (const auto& child : module.children()) for_each_module(*child, action);
}

/// What a call depends on, besides its tensors, that may have moved on by its backward pass.
struct CallModes {
  CallModes(const torch::Device& device, std::vector<bool> training)
      : device(device), autocast(autocast_state(device.type())), training(std::move(training)) {
    at::Generator generator = at::globalContext().defaultGenerator(device);
    const std::lock_guard<std::mutex> lock(generator.mutex());
    random_state = generator.get_state();
  }

  static std::vector<bool> training_flags(const FlatCall& call) {
    std::vector<bool> flags;
    for (const auto& root : call.modules) {
      for_each_module(*root, [&](auto& module) { flags.push_back(module.is_training()); });
    }
    return flags;
  }

  void restore(const FlatCall& call) const {
    set_autocast_state(device.type(), autocast);
    size_t next = 0;
    for (const auto& root : call.modules) {
      for_each_module(*root, [&](torch::nn::Module& module) {
        const bool wanted = training.at(next++);
        if (module.is_training() != wanted) module.train(wanted);
      });
    }
    at::Generator generator = at::globalContext().defaultGenerator(device);
    const std::lock_guard<std::mutex> lock(generator.mutex());
    generator.set_state(random_state);
  }

  torch::Device device;
  AutocastState autocast;
  std::vector<bool> training;
  torch::Tensor random_state;
};

/// Stands for a replayed call in the autograd graph.
class ReplayNode : public torch::autograd::Node {
 public:
  /// Make it just before the replay, while the random numbers are still to be drawn.
  ReplayNode(const std::shared_ptr<CallGraph>& graph, FlatCall call, CallModes modes,
             std::shared_ptr<BackwardUses> uses)
      : lease_(graph->take()),
        saved_(new Saved{graph,
                         graph->generation() + 1,
                         std::move(call),
                         std::move(modes),
                         std::move(uses),
                         {},
                         {}}) {
    for (const torch::Tensor& source : graph->sources(saved_->call.arguments)) {
      add_next_edge(source.defined() ? torch::autograd::impl::gradient_edge(source)
                                     : torch::autograd::Edge());
    }
    saved_->versions = versions_of(saved_->call.arguments);
    for (const OutsideTensor& tensor : graph->trace().outside) {
      saved_->outside_memory.push_back(tensor.storage());
    }
  }

  [[nodiscard]] std::string name() const override { return "trainlint::GraphedBackward"; }

  /// An output that had no gradient in this pass may still get a backward pass of its own.
  void release_variables() override {
    const std::lock_guard<std::mutex> lock(mutex_);
    lease_.reset();
    is_finished_.resize(last_pattern_.size());
    bool are_all_finished = true;
    for (size_t i = 0; i < is_finished_.size(); ++i) {
      if (last_pattern_[i]) is_finished_[i] = true;
      are_all_finished = are_all_finished && is_finished_[i];
    }
    if (are_all_finished) saved_.reset();
  }

 private:
  struct Saved {
    std::shared_ptr<CallGraph> graph;
    uint64_t generation;
    FlatCall call;
    CallModes modes;
    std::shared_ptr<BackwardUses> uses;
    std::vector<int64_t> versions;
    std::vector<c10::intrusive_ptr<c10::StorageImpl>> outside_memory;
  };

  static std::vector<int64_t> versions_of(const Tensors& tensors) {
    std::vector<int64_t> versions;
    for (const torch::Tensor& tensor : tensors) {
      if (tensor.defined() && !tensor.is_inference()) versions.push_back(tensor._version());
    }
    return versions;
  }

  Tensors apply(Tensors&& gradients) override {
    const std::lock_guard<std::mutex> lock(mutex_);
    GradientPattern pattern;
    for (const torch::Tensor& gradient : gradients) pattern.push_back(gradient.defined());
    last_pattern_ = pattern;
    if (pattern == GradientPattern(pattern.size())) return Tensors(num_outputs());
    TORCH_CHECK(saved_, torch::autograd::ERR_BACKWARD_TWICE);
    CallGraph& graph = *saved_->graph;
    const bool create_graph = at::GradMode::is_enabled();
    if (!create_graph && graph.generation() == saved_->generation && graph.can_replay(pattern)) {
      return graph.replay_backward(pattern, gradients);
    }
    saved_->uses->note(pattern);
    return differentiate_eagerly(gradients, create_graph);
  }

  /// For a backward pass that was not captured: makes the call again as it was made then, and
  /// leaves the generator and buffers such as batch norm's statistics as they are now.
  Tensors differentiate_eagerly(const Tensors& gradients, bool create_graph) {
    const FlatCall& call = saved_->call;
    TORCH_CHECK(versions_of(call.arguments) == saved_->versions,
                "trainlint: an argument of a graphed call was changed in place before a backward "
                "pass that needs it");
    std::vector<std::pair<torch::Tensor, torch::Tensor>> buffers;
    for (const OutsideTensor& outside : saved_->graph->trace().outside) {
      const torch::Tensor tensor = outside.get();
      if (!tensor.defined() || tensor.requires_grad() || tensor.is_inference() ||
          !tensor.is_non_overlapping_and_dense()) {
        continue;
      }
      buffers.emplace_back(tensor.variable_data(), tensor.clone());
    }
    const CallModes now(saved_->modes.device, CallModes::training_flags(call));
    Tensors outputs;
    {
      const auto go_back = c10::make_scope_exit([&] {
        now.restore(call);
        for (const auto& buffer : buffers) buffer.first.copy_(buffer.second);
      });
      saved_->modes.restore(call);
      const at::AutoGradMode with_gradients(true);
      outputs = call.run(call.arguments).tensors;
    }
    return CallBoundary(outputs, saved_->graph->sources(call.arguments))
        .differentiate(gradients, create_graph);
  }

  std::shared_ptr<void> lease_;
  std::unique_ptr<Saved> saved_;
  GradientPattern last_pattern_;
  std::vector<bool> is_finished_;  ///< For each output.
};

/// LibTorch's pointer to a node is a shared_ptr in older versions, and intrusive in newer ones.
template <typename Node, typename... Arguments>
std::shared_ptr<Node> make_node(const std::shared_ptr<Node>& /*type*/, Arguments&&... arguments) {
  return std::make_shared<ReplayNode>(std::forward<Arguments>(arguments)...);
}
template <typename Node, typename... Arguments>
c10::intrusive_ptr<Node> make_node(const c10::intrusive_ptr<Node>& /*type*/,
                                   Arguments&&... arguments) {
  using Derived = std::conditional_t<true, ReplayNode, Node>;  // Compiled only where it is used.
  return c10::make_intrusive<Derived>(std::forward<Arguments>(arguments)...);
}

/// Replays the call, as one node of the autograd graph if any of its outputs needs a gradient.
inline FlatResult replay(const std::shared_ptr<CallGraph>& graph, const FlatCall& call,
                         const torch::Device& device, const std::shared_ptr<BackwardUses>& uses) {
  if (!graph->has_gradients()) return graph->replay_forward(call.arguments);
  const auto node = make_node(torch::autograd::Edge().function, graph, call,
                              CallModes(device, CallModes::training_flags(call)), uses);
  FlatResult result = graph->replay_forward(call.arguments);
  for (size_t i = 0; i < result.tensors.size(); ++i) {
    if (graph->needs_gradient(i)) torch::autograd::set_history(result.tensors[i], node);
  }
  return result;
}

}  // namespace detail
}  // namespace trainlint
#endif

// --- call_variant.h ---

#if TRAINLINT_TORCH_AT_LEAST(2, 1)
namespace trainlint {
namespace detail {

/// The calls that share their shapes and modes. It decides when they may be replayed: after two
/// traced calls agree, and for as long as nothing suggests that a third would not.
class CallVariant {
 public:
  enum class Plan { kRunEagerly, kWatchBackward, kTrace, kReplay };

  /// `call` counts the calls of all variants. Between two phases, such as training and validation,
  /// a program often changes something on the host.
  void note_use(uint64_t call) {
    if (is_steady_ && call - last_use_ > calls_between_phases_) {
      is_in_doubt_ = true;
      // Otherwise a call that comes only now and then would always be traced.
      if (unchecked_replays_ == 0) calls_between_phases_ *= 2;
    }
    last_use_ = call;
  }
  [[nodiscard]] uint64_t last_use() const { return last_use_; }

  /// Throws an Obstacle, as note_trace() does.
  Plan plan_call() {
    if (is_given_up_) return Plan::kRunEagerly;
    if (is_steady_ && !(is_in_place() && needs_same_gradients())) start_again();
    // The first call may set things up.
    if (++calls_ <= untraced_calls_) return Plan::kWatchBackward;
    if (!is_steady_) return Plan::kTrace;
    seen_ = uses->seen();
    if (seen_.has_higher_derivatives) throw Obstacle("higher derivatives are taken through it");
    if (seen_.patterns.size() > kMostPatterns) {
      throw Obstacle("its outputs get gradients in too many combinations");
    }
    // A backward pass must have run eagerly before it can be captured.
    if (has_gradients_ && seen_.patterns.empty() && calls_ < kCallsWithoutBackward) {
      return Plan::kWatchBackward;
    }
    if (!graphs.empty() && graphs.front()->pattern_count() != seen_.patterns.size()) graphs.clear();
    note_handles();
    const bool is_due = is_in_doubt_ || unchecked_replays_ >= kReplaysBetweenChecks;
    return is_due ? Plan::kTrace : Plan::kReplay;
  }

  void note_trace(CallTrace trace, bool has_gradients) {
    if (!trace.obstacle.empty()) throw Obstacle(trace.obstacle);
    has_gradients_ = has_gradients;
    const bool does_same_work = !trace_ || trace.work == trace_->work;
    const bool agrees = trace_ && does_same_work && trace.placements == trace_->placements;
    if (agrees) {
      is_steady_ = true;
      is_in_doubt_ = false;
      unchecked_replays_ = 0;
      moves_ = 0;
      return;
    }
    if (is_steady_ && !is_in_doubt_) {
      throw Obstacle("what it does has changed on the host, which up to " +
                     std::to_string(unchecked_replays_) +
                     " replays did not follow; call reset() after such a change");
    }
    if (is_steady_) {
      start_again();
      return;
    }
    if (!does_same_work) throw Obstacle(kHostValueChanges);
    if (trace_ && ++moves_ >= kMostMoves) throw Obstacle(kOutsideTensorChanges);
    trace_ = std::make_shared<const CallTrace>(std::move(trace));
  }

  std::shared_ptr<CallGraph> capture(const FlatCall& call, const torch::Device& device) {
    graphs.push_back(std::make_shared<CallGraph>(call, device, trace_, seen_.patterns));
    return graphs.back();
  }

  void note_replay() {
    ++replays_;
    ++unchecked_replays_;
  }

  void drop_graphs_if_moved() {
    if (is_steady_ && !is_in_place()) start_again();
  }

  void give_up() {
    is_given_up_ = true;
    graphs.clear();
  }

  /// More than one, if a call is made again before its backward pass.
  std::vector<std::shared_ptr<CallGraph>> graphs;
  std::shared_ptr<BackwardUses> uses = std::make_shared<BackwardUses>();

 private:
  static constexpr size_t kMostPatterns = 4;
  static constexpr size_t kMostHandleCounts = 16;
  static constexpr int kMostMoves = 3;
  static constexpr uint64_t kCallsWithoutBackward = 32;
  static constexpr uint64_t kReplaysBetweenChecks = 512;
  static constexpr uint64_t kReplaysThatRepayCapture = 50;

  [[nodiscard]] bool is_in_place() const {
    return std::all_of(trace_->outside.begin(), trace_->outside.end(),
                       [](const OutsideTensor& tensor) { return tensor.is_in_place(); });
  }

  [[nodiscard]] bool needs_same_gradients() const {
    return std::all_of(trace_->outside.begin(), trace_->outside.end(), [](const auto& outside) {
      return outside.is_temporary() || outside.get().requires_grad() == outside.needs_gradient();
    });
  }

  /// 'layer->weight = other' leaves the old tensor alive and in place, but with one handle fewer.
  /// Any new count is checked once, unless the counts keep changing; then only a fall is.
  void note_handles() {
    std::vector<size_t> handles;
    handles.reserve(trace_->outside.size());
    for (const OutsideTensor& tensor : trace_->outside) handles.push_back(tensor.handles());
    if (handles == handles_) return;
    const bool has_fallen =
        !std::equal(handles_.begin(), handles_.end(), handles.begin(), std::less_equal<>());
    const bool has_room = checked_handles_.size() < kMostHandleCounts;
    const bool is_new = checked_handles_.find(handles) == checked_handles_.end();  // NOLINT
    if (!handles_.empty() && is_new && (has_room || has_fallen)) is_in_doubt_ = true;
    if (has_room) checked_handles_.insert(handles);
    handles_ = std::move(handles);
  }

  /// Each graph that is dropped before it has paid makes the next warm-up longer.
  void start_again() {
    const bool has_paid = graphs.empty() || replays_ >= kReplaysThatRepayCapture;
    const uint64_t untraced_calls = has_paid ? 1 : 2 * untraced_calls_;
    const uint64_t last_use = last_use_;
    *this = CallVariant();
    untraced_calls_ = untraced_calls;
    last_use_ = last_use;
  }

  std::shared_ptr<const CallTrace> trace_;
  BackwardUses::Seen seen_;
  std::vector<size_t> handles_;
  std::set<std::vector<size_t>> checked_handles_;
  uint64_t last_use_ = 0;
  uint64_t calls_between_phases_ = 16;
  uint64_t calls_ = 0;
  uint64_t untraced_calls_ = 1;
  uint64_t replays_ = 0;
  uint64_t unchecked_replays_ = 0;
  int moves_ = 0;
  bool is_steady_ = false;
  bool is_given_up_ = false;
  bool has_gradients_ = false;
  bool is_in_doubt_ = false;  ///< The next call is traced before any more are replayed.
};

}  // namespace detail
}  // namespace trainlint
#endif

// --- graph_cache.h ---

#if TRAINLINT_TORCH_AT_LEAST(2, 1)
namespace trainlint {
namespace detail {

inline bool graphs_are_switched_off() {
  if (cpu_recorder() == nullptr && !torch::cuda::is_available()) return true;
  const char* const value = std::getenv("TRAINLINT_CUDA_GRAPHS");
  return value != nullptr && std::string(value) == "0";
}

/// Held by one call at a time. Unlike a mutex, it may be tried by the thread that holds it.
class Turn {
 public:
  explicit Turn(std::atomic<bool>& is_taken)
      : is_taken_(is_taken), is_ours_(!is_taken.exchange(true)) {}
  ~Turn() {
    if (is_ours_) is_taken_ = false;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  explicit operator bool() const { return is_ours_; }

 private:
  std::atomic<bool>& is_taken_;
  bool is_ours_;
};

/// While a call is traced or captured, any graphed call inside it must run eagerly.
inline std::atomic<bool>& is_tracing() {
  static std::atomic<bool> flag{false};
  return flag;
}

/// The graphs of one function or module.
class GraphCache {
 public:
  explicit GraphCache(std::string name) : name_(std::move(name)) {}

  /// Gives the call's result: from a replay, in which case it returns true, or from `run_eagerly`,
  /// whose tensors it may replace by equal ones.
  bool call(const FlatCall& call, const std::function<Tensors()>& run_eagerly, FlatResult& result) {
    const Turn turn(is_in_use_);
    Signature signature;
    std::shared_ptr<CallVariant> variant;
    auto plan = CallVariant::Plan::kRunEagerly;
    if (turn && !is_tracing() && !torch::autograd::AnomalyMode::is_enabled()) {
      signature = signature_of(call);
      if (recorder_for(signature.device) != nullptr) variant = variant_for(signature.numbers);
    }
    std::shared_ptr<CallGraph> graph;
    if (variant) {
      give_up_on_error(*variant, [&] {
        if (!signature.obstacle.empty()) throw Obstacle(signature.obstacle);
        const auto planned = variant->plan_call();
        if (planned == CallVariant::Plan::kReplay) graph = free_graph(*variant, call, signature);
        plan = planned;
      });
    }
    if (graph) {
      result = replay(graph, call, signature.device, variant->uses);
      variant->note_replay();
      ++replays_;
      return true;
    }
    result.tensors = plan == CallVariant::Plan::kTrace
                         ? run_traced(*variant, call, signature.device, run_eagerly)
                         : run_eagerly();
    if (plan == CallVariant::Plan::kTrace || plan == CallVariant::Plan::kWatchBackward) {
      variant->uses->watch(result.tensors);
    }
    return false;
  }

  /// Says each reason once.
  void notify(const std::string& reason) {
    const std::lock_guard<std::mutex> lock(notice_mutex_);
    if (!reasons_.insert(reason).second) return;
    std::cerr << "trainlint: " + name_ + " runs without a CUDA graph: " + reason + "\n";
  }

  void reset() {
    const Turn turn(is_in_use_);
    TORCH_CHECK(turn, "trainlint: reset() was called during a graphed call");
    variants_.clear();
  }

  [[nodiscard]] uint64_t replays() const { return replays_; }

 private:
  static constexpr size_t kMostGraphs = 8;
  static constexpr size_t kMostGraphsOfAVariant = 4;
  static constexpr size_t kMostVariants = 64;
  static constexpr uint64_t kCallsUntilIdle = 1000;

  /// All that calls must share to share a graph, but for what their traces show.
  struct Signature {
    std::vector<int64_t> numbers;
    torch::Device device = at::kCPU;
    std::string obstacle;
  };

  /// A graph reads a copy of its argument. So the windows of a growing sequence can share one, as
  /// long as LibTorch's operators would treat them alike.
  static void append_layout(const torch::Tensor& argument, std::vector<int64_t>& numbers) {
    const at::IntArrayRef strides = argument.strides();
    // Calls that await their backward pass need a graph each anyway.
    if (at::GradMode::is_enabled()) {
      numbers.insert(numbers.end(), strides.begin(), strides.end());
      return;
    }
    numbers.insert(numbers.end(), {argument.is_non_overlapping_and_dense(),
                                   static_cast<int64_t>(argument.suggest_memory_format())});
    int64_t outer_stride = -1;
    for (int64_t dim = 0; dim < argument.dim(); ++dim) {
      const int64_t stride = strides[dim];
      const auto is_smaller = [&](int64_t other) { return other < stride; };
      numbers.push_back(stride == 0 ? -1
                                    : std::count_if(strides.begin(), strides.end(), is_smaller));
      if (argument.size(dim) == 1) continue;
      // Whether a view can merge it with the dimension before.
      numbers.push_back(outer_stride == stride * argument.size(dim) ? 1 : 0);
      outer_stride = stride;
    }
  }

  static Signature signature_of(const FlatCall& call) {
    Signature signature{call.settings, at::kCPU, {}};
    std::vector<int64_t>& numbers = signature.numbers;
    const auto note_device = [&](const torch::Tensor& tensor) {
      if (signature.device.is_cpu()) signature.device = tensor.device();
    };
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      const torch::Tensor& argument = call.arguments[i];
      numbers.push_back(argument.defined() ? static_cast<int64_t>(first_alike(call.arguments, i))
                                           : -1);
      if (!argument.defined()) continue;
      note_device(argument);
      if (argument.layout() != at::kStrided || argument.is_nested()) {
        signature.obstacle = "an argument is sparse or nested";
        continue;
      }
      numbers.insert(numbers.end(),
                     {static_cast<int64_t>(argument.scalar_type()), argument.device().index(),
                      argument.requires_grad(), argument.dim()});
      numbers.insert(numbers.end(), argument.sizes().begin(), argument.sizes().end());
      append_layout(argument, numbers);
    }
    for (const auto& root : call.modules) {
      for_each_module(*root, [&](const torch::nn::Module& module) {
        numbers.insert(numbers.end(), {reinterpret_cast<intptr_t>(&module), module.is_training()});
        for (const torch::Tensor& parameter : module.parameters(/*recurse=*/false)) {
          note_device(parameter);
          numbers.push_back(parameter.requires_grad());
        }
      });
    }
    if (recorder_for(signature.device) == nullptr) return signature;
    for (const torch::Tensor& argument : call.arguments) {
      if (argument.defined() && argument.device() != signature.device) {
        signature.obstacle = "an argument is on " + argument.device().str();
      }
    }
    const AutocastState autocast = autocast_state(signature.device.type());
    numbers.insert(numbers.end(), {signature.device.index(), current_stream(signature.device).id(),
                                   at::GradMode::is_enabled(), c10::InferenceMode::is_enabled(),
                                   autocast.enabled ? static_cast<int64_t>(autocast.dtype) : -1});
    return signature;
  }

  std::shared_ptr<CallVariant> variant_for(const std::vector<int64_t>& numbers) {
    std::shared_ptr<CallVariant>& slot = variants_[numbers];
    if (!slot) slot = std::make_shared<CallVariant>();
    slot->note_use(++calls_);
    std::shared_ptr<CallVariant> variant = slot;
    if (variants_.size() > kMostVariants) {
      const auto rank = [](const auto& entry) {
        return std::make_pair(!entry.second->graphs.empty(), entry.second->last_use());
      };
      variants_.erase(
          std::min_element(variants_.begin(), variants_.end(),
                           [&](auto& one, auto& other) { return rank(one) < rank(other); }));
      notify(kTooManyShapes);
    }
    return variant;
  }

  /// Null if the call has to run eagerly this time.
  std::shared_ptr<CallGraph> free_graph(CallVariant& variant, const FlatCall& call,
                                        const Signature& signature) {
    for (const auto& graph : variant.graphs) {
      if (!graph->is_taken()) return graph;
    }
    if (variant.graphs.size() >= kMostGraphsOfAVariant) {
      notify("more than " + std::to_string(kMostGraphsOfAVariant) +
             " calls await their backward pass, and only those are replayed");
      return nullptr;
    }
    if (!make_room(variant)) {
      notify(kTooManyShapes);
      return nullptr;
    }
    const Turn turn(is_tracing());
    return turn ? variant.capture(call, signature.device) : nullptr;
  }

  bool make_room(const CallVariant& wanting) {
    size_t count = 0;
    CallVariant* idlest = nullptr;
    for (const auto& entry : variants_) {
      CallVariant& variant = *entry.second;
      if (variant.graphs.empty()) continue;
      if (&variant != &wanting) variant.drop_graphs_if_moved();
      count += variant.graphs.size();
      if (idlest == nullptr || variant.last_use() < idlest->last_use()) idlest = &variant;
    }
    if (count < kMostGraphs) return true;
    if (calls_ - idlest->last_use() < kCallsUntilIdle) return false;
    idlest->graphs.clear();
    return true;
  }

  Tensors run_traced(CallVariant& variant, const FlatCall& call, const torch::Device& device,
                     const std::function<Tensors()>& run_eagerly) {
    const Turn turn(is_tracing());
    if (!turn) return run_eagerly();
    CallTracer tracer(device, call.arguments);
    Tensors outputs = run_eagerly();
    give_up_on_error(variant, [&] {
      variant.note_trace(tracer.finish(outputs),
                         std::any_of(outputs.begin(), outputs.end(), takes_gradient));
    });
    return outputs;
  }

  /// An error of the call's own comes again when it then runs eagerly.
  void give_up_on_error(CallVariant& variant, const std::function<void()>& action) {
    try {
      action();
      return;
    } catch (const Obstacle& obstacle) {
      notify(obstacle.what());
    } catch (const c10::OutOfMemoryError&) {
      notify(kTooLittleMemory);
    } catch (const std::exception& error) {
      const std::string message = error.what();
      notify("its capture failed: " + message.substr(0, message.find('\n')));
    }
    variant.give_up();
  }

  static constexpr const char* kTooManyShapes =
      "it is called with too many shapes and modes, and only some are replayed";

  std::string name_;
  std::map<std::vector<int64_t>, std::shared_ptr<CallVariant>> variants_;
  uint64_t calls_ = 0;
  std::atomic<uint64_t> replays_{0};
  std::atomic<bool> is_in_use_{false};
  std::mutex notice_mutex_;
  std::set<std::string> reasons_;
};

/// The graphs that belong to a module. They go some time after its first parameter has.
inline std::shared_ptr<GraphCache> graphs_of(const torch::nn::Module& module) {
  struct Entry {
    WeakTensor witness;
    std::shared_ptr<GraphCache> graphs;
  };
  // Never destroyed: CUDA may be gone by then.
  static auto& entries = *new std::map<const torch::nn::Module*, Entry>();
  static std::mutex mutex;
  const std::lock_guard<std::mutex> lock(mutex);
  for (auto entry = entries.begin(); entry != entries.end();) {
    entry = entry->second.witness.expired() ? entries.erase(entry) : std::next(entry);
  }
  const auto known = entries.find(&module);
  if (known != entries.end()) return known->second.graphs;
  auto graphs = std::make_shared<GraphCache>(module.name());
  const Tensors parameters = module.parameters();
  if (!parameters.empty()) entries.emplace(&module, Entry{weak(parameters.front()), graphs});
  return graphs;
}

}  // namespace detail
}  // namespace trainlint
#endif

// --- graphed.h ---

namespace trainlint {
namespace detail {

using Modules = std::vector<std::shared_ptr<torch::nn::Module>>;

template <typename Module>
std::shared_ptr<torch::nn::Module> as_base(const std::shared_ptr<Module>& module) {
  TORCH_CHECK(module != nullptr, "trainlint: graphed() was given a null module");
  return std::const_pointer_cast<std::remove_const_t<Module>>(module);
}

template <typename Module>
struct ModuleCall {
  template <typename... Arguments>
  auto operator()(Arguments&&... arguments) const {
    return module->forward(std::forward<Arguments>(arguments)...);
  }
  std::shared_ptr<Module> module;
};

template <typename Function>
struct IsModuleCall : std::false_type {};
template <typename Module>
struct IsModuleCall<ModuleCall<Module>> : std::true_type {};

template <typename Given, typename = void>
struct IsModule : std::false_type {};
template <typename Given>
struct IsModule<Given, decltype(void(module_pointer(std::declval<Given&>())->is_training()))>
    : std::true_type {};

#if TRAINLINT_TORCH_AT_LEAST(2, 1)
/// Moves a value's tensors out, and adds all else that it holds to `settings`.
template <typename Value>
Tensors take_tensors(Value& value, std::vector<int64_t>& settings) {
  Tensors tensors;
  const auto note = [&](int64_t number) { settings.push_back(number); };
  walk(value,
       {[&](torch::Tensor& tensor) { tensors.push_back(std::exchange(tensor, {})); }, note, note});
  return tensors;
}

template <typename Value>
Tensors tensors_in(Value& value) {
  Tensors tensors;
  walk(value, {[&](torch::Tensor& tensor) { tensors.push_back(tensor); }});
  return tensors;
}

/// Calls a function through its graphs. `Arguments` are the types as the caller passed them.
template <typename Function, typename Result, typename... Arguments>
class TypedCall {
 public:
  using Values = std::tuple<std::decay_t<Arguments>...>;
  using IsKnown = AllOf<Tree<Values>::value, Tree<Result>::value>;

  static Result make(std::false_type /*is known*/, GraphCache& graphs,
                     const std::shared_ptr<Function>& function, const Modules& /*modules*/,
                     Arguments&&... arguments) {
    graphs.notify("an argument or its result is of a type that may hide tensors");
    return (*function)(std::forward<Arguments>(arguments)...);
  }

  static Result make(std::true_type /*is known*/, GraphCache& graphs,
                     const std::shared_ptr<Function>& function, const Modules& modules,
                     Arguments&&... arguments) {
    Values values(arguments...);
    FlatCall call;
    call.settings.push_back(reinterpret_cast<intptr_t>(&typeid(TypedCall)));
    call.arguments = take_tensors(values, call.settings);
    call.modules = modules;
    call.run = [function, values](const Tensors& tensors) {
      return run(*function, filled(values, tensors), std::index_sequence_for<Arguments...>());
    };
    std::unique_ptr<Result> eager;
    const auto run_eagerly = [&] {
      eager = std::make_unique<Result>((*function)(std::forward<Arguments>(arguments)...));
      return tensors_in(*eager);
    };
    FlatResult result;
    const bool is_replayed = graphs.call(call, run_eagerly, result);
    return filled(is_replayed ? *static_cast<const Result*>(result.frame.get()) : *eager,
                  result.tensors);
  }

 private:
  template <size_t... Indices>
  static FlatResult run(Function& function, Values values, std::index_sequence<Indices...>) {
    const Tensors before = tensors_in(values);
    // Arguments that were passed as temporaries are copied, so that 'values' stays whole.
    Result result = function(
        static_cast<std::conditional_t<std::is_reference<Arguments>::value, Arguments,
                                       std::decay_t<Arguments>>>(std::get<Indices>(values))...);
    const Tensors after = tensors_in(values);
    if (!std::equal(before.begin(), before.end(), after.begin(), after.end(),
                    std::mem_fn(&torch::Tensor::is_same))) {
      throw Obstacle("it changes one of its arguments");
    }
    FlatResult flat;
    walk(result, {[&](torch::Tensor& tensor) { flat.tensors.push_back(std::exchange(tensor, {})); },
                  [](int64_t) {}, [](int64_t) { throw Obstacle("it returns a host value"); }});
    flat.frame = std::make_shared<const Result>(std::move(result));
    return flat;
  }
};
#else
/// Before LibTorch 2.1 every call runs eagerly.
struct GraphCache {
  explicit GraphCache(const std::string& /*name*/) {}
  void reset() {}
  [[nodiscard]] uint64_t replays() const { return 0; }
};
inline std::shared_ptr<GraphCache> graphs_of(const torch::nn::Module& module) {
  return std::make_shared<GraphCache>(module.name());
}
#endif

}  // namespace detail

/// A call that is replayed as a CUDA graph once it has warmed up. See graphed().
template <typename Function>
class Graphed {
 public:
  Graphed(Function function, detail::Modules modules, std::shared_ptr<detail::GraphCache> graphs)
      : function_(std::make_shared<Function>(std::move(function))),
        modules_(std::move(modules)),
        graphs_(std::move(graphs)) {}

  template <typename... Arguments>
  auto operator()(Arguments&&... arguments) const& {
#if TRAINLINT_TORCH_AT_LEAST(2, 1)
    if (!detail::graphs_are_switched_off()) {
      using Result = std::decay_t<decltype((*function_)(std::forward<Arguments>(arguments)...))>;
      using Call = detail::TypedCall<Function, Result, Arguments...>;
      return Call::make(typename Call::IsKnown(), *graphs_, function_, modules_,
                        std::forward<Arguments>(arguments)...);
    }
#endif
    return (*function_)(std::forward<Arguments>(arguments)...);
  }

  template <typename... Arguments>
  auto operator()(Arguments&&... arguments) const&& {
    static_assert(detail::IsModuleCall<Function>::value,
                  "a lambda's graphs live in the result of graphed(): keep it outside the loop");
    return (*this)(std::forward<Arguments>(arguments)...);
  }

  /// Drops the graphs. Call it after changing a host value that the call reads.
  void reset() const { graphs_->reset(); }
  /// How many calls have been replayed.
  [[nodiscard]] uint64_t replays() const { return graphs_->replays(); }

 private:
  std::shared_ptr<Function> function_;
  detail::Modules modules_;
  std::shared_ptr<detail::GraphCache> graphs_;
};

/// 'graphed(model)(x)' computes 'model->forward(x)'. The graphs belong to the module, so this can
/// be written inside the loop. A replay runs no host code: see trainlint's docs/remedies.md.
template <typename Module, std::enable_if_t<detail::IsModule<Module>::value, int> = 0>
auto graphed(Module&& module) {
  const auto pointer = detail::module_pointer(module);
  const auto base = detail::as_base(pointer);
  using Call = detail::ModuleCall<typename decltype(pointer)::element_type>;
  return Graphed<Call>(Call{pointer}, {base}, detail::graphs_of(*base));
}

/// The same for a function that uses these modules. The graphs belong to the result.
template <typename Function, typename... Used,
          std::enable_if_t<!detail::IsModule<Function>::value, int> = 0>
auto graphed(Function function, Used&&... modules) {
  return Graphed<Function>(std::move(function),
                           {detail::as_base(detail::module_pointer(modules))...},
                           std::make_shared<detail::GraphCache>("a graphed function"));
}

}  // namespace trainlint

#endif  // TRAINLINT_REMEDIES_H
