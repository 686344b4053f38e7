#pragma once

#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "autocast.h"
#include "basics.h"
#include "call_boundary.h"
#include "call_trace.h"
#include "cuda_recorder.h"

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
