#pragma once

#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/engine.h>
#include <torch/csrc/autograd/functions/utils.h>
#include <torch/csrc/autograd/graph_task.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "autocast.h"
#include "basics.h"
#include "call_boundary.h"
#include "call_graph.h"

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
