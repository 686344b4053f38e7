#include "analyzer/analysis/facts/layout.h"

#include <algorithm>

namespace trainlint::analysis {
namespace {

using torch::LayerKind;

bool may_be_channels_last(const Tensor& tensor, bool may_be_converted) {
  return tensor.layout == Layout::kChannelsLast || tensor.is_unread ||
         (tensor.layout == Layout::kUnknown && may_be_converted);
}

bool would_gain(const Run& run, const Operation& conv) {
  constexpr uint32_t kFewestChannels = 64;
  const torch::Dtype dtype = conv.result.dtype;
  if (!conv.has_weights || !run.may_be_on_gpu(conv.result) || dtype == torch::Dtype::kDouble)
    return false;
  const Computation& sizes = conv.computation();
  const bool is_narrow = sizes.in_size != 0 && sizes.out_size != 0 &&
                         std::max(sizes.in_size, sizes.out_size) < kFewestChannels;
  return torch::is_half(dtype) || (!is_narrow && !run.cudnn_tf32_off);
}

}  // namespace

bool runs_in_nchw(const Run& run, const ModelCall& call) {
  bool gains = false;
  for (const Operation* layer : call.layers) {
    if (layer->layer() == LayerKind::kInstanceNorm || layer->layer() == LayerKind::kGroupNorm)
      return false;
    if (layer->layer() != LayerKind::kConv) continue;
    // A fixed filter says nothing of how the model's weights were converted.
    if (may_be_channels_last(layer->input, run.mentions_channels_last && !call.takes_nchw) ||
        (layer->has_weights && may_be_channels_last(layer->weights, run.mentions_channels_last))) {
      return false;
    }
    gains = gains || would_gain(run, *layer);
  }
  return gains;
}

}  // namespace trainlint::analysis
