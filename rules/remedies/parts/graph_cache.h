#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "autocast.h"
#include "basics.h"
#include "call_variant.h"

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
