#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/torch/traits.h"
#include "analyzer/torch/versions.h"

namespace trainlint::torch {

/// What an operator does on the device.
enum class Work : uint8_t {
  kElementwise,  ///< Also any operator that the table does not list.
  kReduction,
  kView,       ///< Launches nothing, or a plain copy.
  kFactory,    ///< Makes a tensor from options.
  kLike,       ///< Makes a tensor like its first argument.
  kLayer,      ///< See LayerKind.
  kCopy,       ///< Moves a tensor to another device or dtype, or into another tensor.
  kRawAccess,  ///< Gives a pointer or an accessor.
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

enum class Yields : uint8_t {
  kSame,
  kMask,
  kIndices,
  kIndicesIfAlone,  ///< A list of indices if it has one argument, as `where(mask)`.
  kFloating,
  kValuesAndIndices,
  kValuesAndIndicesByDim,  ///< Both if it is given a dimension, as `max(x, 1)`.
  kSequence,
  kTuple,
  kHostValue,
};

/// Names the function in `analysis/shapes/` that gives the result's shape.
enum class ShapeRule : uint8_t {
  kOpaque,
  kSame,
  kSameRank,
  kBroadcast,

  // Factories.
  kGivenSizes,
  kOverBuffer,  ///< `from_blob`.
  kVector,
  kSquare,
  kNumber,
  kOfValues,

  // Views and copies.
  kReshape,
  kExpand,
  kLikeSecond,
  kFlatten,
  kSqueeze,
  kNewAxis,
  kPermute,
  kTranspose,
  kSelect,
  kSlice,
  kNarrow,
  kRepeat,
  kIndexSelect,
  kLikeIndex,
  kConcatenate,
  kStack,

  // Reductions and products.
  kReduced,       ///< Over the dimensions of its second argument, or over all.
  kReducedWhole,  ///< The same, but only its form without arguments is followed.
  kMatmul,

  // Layers.
  kLinear,
  kConvolution,
  kTransposedConvolution,
  kMaxPool,
  kAveragePool,
  kAdaptivePool,
  kResized,
  kBatchNorm,
  kRecurrent,
  kEmbedding,
  kLoss,
  kBroadcastLoss,
};

/// What CUDA autocast does to an operator's inputs.
enum class CastPolicy : uint8_t { kNone, kLower, kFp32, kPromote, kForbidden };

struct Cast {
  CastPolicy policy = CastPolicy::kNone;
  Versions versions;
};

/// A parameter as ATen's schema names it. A method's tensor is at position 0.
struct Parameter {
  std::string_view name;
  uint8_t position = 0;
};

enum class WaitsWhen : uint8_t {
  kNever,
  kAlways,
  kUnlessGiven,
  kUnlessPositive,
  kIfTensor,
  kIfGpuTensor,
  kIfNegative,
  kIfFalse,
  kIfWeightedAndSmoothed,  ///< A loss with both class weights and label smoothing.
  kInBackward,             ///< Its gradient waits, and the call itself does not.
};

/// When a call makes the host wait for the GPU.
struct Waits {
  WaitsWhen when = WaitsWhen::kNever;
  Parameter parameter;  ///< The one that `when` is about.
  Parameter waiver;     ///< Giving this one avoids the wait.
  Versions versions;
};

/// One row of the table in `table/`.
struct Operator {
  std::string_view name;  ///< Empty for an operator that the table does not list.
  Work work = Work::kElementwise;
  LayerKind layer = LayerKind::kNone;
  Traits traits = 0;
  Yields yields = Yields::kSame;
  ShapeRule shape = ShapeRule::kOpaque;
  Cast cast;
  Waits wait;
  Parameter matrix;  ///< For a product, its left matrix if that does not come first.
  Versions exists;

  /// Whether it has any of these traits.
  [[nodiscard]] constexpr bool has(Traits any) const { return (traits & any) != 0; }
  [[nodiscard]] constexpr CastPolicy policy_in(Version version) const {
    return cast.versions.include(version) ? cast.policy : CastPolicy::kNone;
  }
};

/// Looks up a tensor method, or a function by its last name. In-place forms and the 1d, 2d and 3d
/// families share a row. Null for a name that is not listed.
const Operator* find_operator(std::string_view name);

/// Looks up a function by its qualified name, so that `torch::fft::rfft` finds `fft_rfft`.
const Operator* find_function(std::string_view qualified_name);

std::vector<const Operator*> all_operators();

// ATen's naming scheme.
constexpr bool is_in_place_form(std::string_view name) { return name.ends_with('_'); }
constexpr bool is_out_form(std::string_view name) { return name.ends_with("_out"); }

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
