#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/record_function.h>
#include <c10/util/hash.h>

#include <atomic>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "basics.h"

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
