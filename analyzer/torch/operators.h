#pragma once

#include <cstdint>
#include <string_view>

namespace trainlint::torch {

/// What an operator does on the device.
enum class Work : uint8_t {
  kElementwise,  ///< Also any operator that the table does not know.
  kReduction,
  kView,     ///< Launches nothing, or a plain copy.
  kFactory,  ///< Makes a tensor from options.
  kLike,     ///< Makes a tensor like its first argument.
  kLayer,    ///< See LayerKind.
};

enum class LayerKind : uint8_t {
  kNone,
  kConv1d,
  kConv,  ///< 2-D or 3-D.
  kLinear,
  kProduct,
  kAttention,
  kRecurrent,
  kEmbedding,
  kBatchNorm,
  kInstanceNorm,
  kGroupNorm,
  kLayerNorm,
  kDropout,
  kLoss,
  kScript,  ///< A TorchScript module or other model whose layers cannot be seen.
};

/// What CUDA autocast does to an operator's inputs.
enum class CastPolicy : uint8_t { kNone, kLower, kFp32, kForbidden };

enum class Waits : uint8_t {
  kNever,
  kAlways,
  kWithOneArgument,
  kWithoutThirdArgument,
  kWithTensorSecond,  ///< And no output size.
};

enum class Yields : uint8_t {
  kSame,
  kMask,
  kIndices,
  kFloating,
  kValuesAndIndices,  ///< Given a dimension, where it can do without.
  kSequence,
  kTuple,
  kHostValue,
};

struct Operator {
  Work work = Work::kElementwise;
  LayerKind layer = LayerKind::kNone;
  CastPolicy policy = CastPolicy::kNone;
  Waits waits = Waits::kNever;
  Yields yields = Yields::kSame;
  bool is_random = false;
  bool keeps_layout = true;
  bool is_sized_by_data = false;
  bool only_selects = false;  ///< A reduction that picks elements, and so needs no precision.
};

/// Looks up a tensor method, an `at::` function or a `torch::nn::functional` one by its last name.
/// The in-place forms and the 1d, 2d and 3d families share an entry. Null for an unknown name.
const Operator* find_operator(std::string_view name);

/// Whether the layer multiplies matrices, which is what autocast and TF32 speed up.
constexpr bool uses_tensor_cores(LayerKind layer) {
  return layer >= LayerKind::kConv1d && layer <= LayerKind::kRecurrent;
}

constexpr bool is_convolution(LayerKind layer) {
  return layer == LayerKind::kConv1d || layer == LayerKind::kConv;
}

/// Whether the layer is built with its numbers of input and output channels or features.
constexpr bool has_widths(LayerKind layer) {
  return is_convolution(layer) || layer == LayerKind::kLinear;
}

constexpr bool is_norm_or_dropout(LayerKind layer) {
  return layer >= LayerKind::kBatchNorm && layer <= LayerKind::kDropout;
}

}  // namespace trainlint::torch
