#pragma once

#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "basics.h"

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
