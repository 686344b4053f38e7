#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "basics.h"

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
