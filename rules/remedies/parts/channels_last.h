#pragma once

#include "basics.h"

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
