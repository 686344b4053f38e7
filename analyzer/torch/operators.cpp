#include "analyzer/torch/operators.h"

#include "analyzer/torch/name_table.h"

namespace trainlint::torch {
namespace {

using Table = NameTable<Operator>;

template <typename Property>
void set(Table& table, Property Operator::* property, Property value, std::string_view names) {
  table.edit(names, [&](Operator& entry) { entry.*property = value; });
}

void add_work(Table& table) {
  const auto work = [&](Work kind, std::string_view names) {
    set(table, &Operator::work, kind, names);
  };
  work(Work::kElementwise,
       "add sub mul div neg abs square sqrt clamp clamp_min clamp_max clip relu gelu silu tanh "
       "sigmoid leaky_relu elu mish hardswish hardsigmoid sin cos floor ceil round sign lerp clone "
       "masked_fill index_select gather scatter scatter_add cat concat stack repeat flip roll pad "
       "max_pool avg_pool adaptive_avg_pool adaptive_max_pool maximum minimum fill zero");
  work(Work::kReduction,
       "sum mean var std norm prod amax amin max min median nansum nanmean var_mean std_mean "
       "logsumexp argmax argmin all any count_nonzero linalg_norm linalg_vector_norm vector_norm "
       "frobenius_norm cumsum cumprod normalize softmax log_softmax dot trace");
  work(
      Work::kView,
      "view view_as reshape reshape_as flatten unflatten squeeze unsqueeze transpose t permute "
      "slice select narrow expand expand_as broadcast_to chunk split split_with_sizes tensor_split "
      "unbind unfold diagonal movedim swapaxes as_strided alias detach data variable_data "
      "tensor_data contiguous identity mT");
  work(
      Work::kFactory,
      "zeros ones empty full rand randn randint randperm arange range linspace logspace eye tensor "
      "scalar_tensor from_blob empty_strided tril_indices triu_indices hann_window hamming_window");
  work(Work::kLike,
       "zeros_like ones_like empty_like full_like rand_like randn_like randint_like new_zeros "
       "new_ones new_empty new_full");
  set(table, &Operator::only_selects, true, "amax amin max min median argmax argmin all any");
  set(table, &Operator::is_random, true,
      "rand randn randint randperm rand_like randn_like randint_like normal uniform bernoulli "
      "multinomial poisson exponential random dropout alpha_dropout feature_dropout rrelu "
      "gumbel_softmax");
  set(table, &Operator::keeps_layout, false,
      "view view_as reshape reshape_as flatten unflatten stack transpose t permute contiguous "
      "repeat linear embedding matmul bmm mm");
}

void add_layers(Table& table) {
  const auto layer = [&](LayerKind kind, std::string_view names) {
    set(table, &Operator::work, Work::kLayer, names);
    set(table, &Operator::layer, kind, names);
    if (uses_tensor_cores(kind)) set(table, &Operator::policy, CastPolicy::kLower, names);
  };
  layer(LayerKind::kConv1d, "conv1d conv_transpose1d conv_tbc");
  layer(LayerKind::kConv, "conv2d conv3d conv_transpose2d conv_transpose3d convolution");
  layer(LayerKind::kLinear, "linear");
  layer(LayerKind::kProduct, "matmul mm bmm addmm baddbmm addbmm einsum chain_matmul");
  layer(LayerKind::kAttention, "scaled_dot_product_attention multi_head_attention_forward");
  layer(LayerKind::kRecurrent, "lstm gru rnn_tanh rnn_relu lstm_cell gru_cell rnn_tanh_cell");
  layer(LayerKind::kEmbedding, "embedding embedding_bag");
  layer(LayerKind::kBatchNorm, "batch_norm");
  layer(LayerKind::kInstanceNorm, "instance_norm");
  layer(LayerKind::kGroupNorm, "group_norm");
  layer(LayerKind::kLayerNorm, "layer_norm rms_norm");
  layer(LayerKind::kDropout, "dropout alpha_dropout feature_dropout");
  constexpr std::string_view kLosses =
      "cross_entropy cross_entropy_loss nll_loss mse_loss l1_loss smooth_l1_loss huber_loss kl_div "
      "binary_cross_entropy_with_logits poisson_nll_loss cosine_embedding_loss ctc_loss "
      "hinge_embedding_loss margin_ranking_loss multilabel_margin_loss soft_margin_loss "
      "triplet_margin_loss multi_margin_loss binary_cross_entropy";
  layer(LayerKind::kLoss, kLosses);

  // From the AT_FORALL lists in ATen/autocast_mode.h, and the functionals built on them.
  set(table, &Operator::policy, CastPolicy::kLower, "prelu addmv addr mv linalg_vecdot");
  set(table, &Operator::policy, CastPolicy::kFp32, kLosses);
  set(table, &Operator::policy, CastPolicy::kFp32,
      "acos asin cosh erfinv exp expm1 log log10 log2 log1p reciprocal rsqrt sinh tan pow softplus "
      "layer_norm rms_norm group_norm frobenius_norm nuclear_norm cosine_similarity dist pdist "
      "cdist renorm logsumexp prod softmax log_softmax cumprod cumsum linalg_vector_norm "
      "linalg_matrix_norm sum norm normalize square interpolate upsample_nearest upsample_linear "
      "upsample_bilinear upsample_trilinear upsample_bicubic");
  set(table, &Operator::policy, CastPolicy::kForbidden, "binary_cross_entropy");
}

void add_waits(Table& table) {
  const auto waits = [&](Waits when, std::string_view names) {
    set(table, &Operator::waits, when, names);
  };
  constexpr std::string_view kSizedByData =
      "nonzero nonzero_numpy argwhere masked_select _unique _unique2 unique_dim unique_consecutive "
      "unique_dim_consecutive bincount to_sparse";
  set(table, &Operator::is_sized_by_data, true, kSizedByData);
  set(table, &Operator::is_sized_by_data, true, "where one_hot repeat_interleave");
  waits(Waits::kAlways, kSizedByData);
  waits(Waits::kAlways,
        "item is_nonzero equal allclose cov corrcoef matrix_exp linalg_matrix_exp inverse inv "
        "linalg_inv solve linalg_solve cholesky "
        "linalg_cholesky svd linalg_svd eigh linalg_eigh pinverse pinv linalg_pinv lstsq "
        "linalg_lstsq");
  waits(Waits::kWithOneArgument, "where one_hot");
  waits(Waits::kWithoutThirdArgument, "histc");
  waits(Waits::kWithTensorSecond, "repeat_interleave normal");
}

void add_results(Table& table) {
  const auto yields = [&](Yields result, std::string_view names) {
    set(table, &Operator::yields, result, names);
  };
  yields(Yields::kMask,
         "eq ne lt le gt ge greater less greater_equal less_equal not_equal isnan isinf isfinite "
         "isclose isin all any logical_and logical_or logical_not logical_xor");
  yields(
      Yields::kIndices,
      "argmax argmin argsort nonzero argwhere multinomial bincount one_hot count_nonzero randperm "
      "bucketize searchsorted tril_indices triu_indices");
  yields(Yields::kFloating, "div sqrt rsqrt exp log sigmoid tanh sin cos");
  yields(Yields::kValuesAndIndices, "max min median topk sort kthvalue mode cummax cummin");
  yields(
      Yields::kSequence,
      "chunk split split_with_sizes tensor_split unbind meshgrid nonzero_numpy broadcast_tensors");
  yields(Yields::kTuple,
         "var_mean std_mean aminmax svd linalg_svd eigh linalg_eigh lstsq linalg_lstsq linalg_qr "
         "_unique _unique2 unique_dim unique_consecutive lstm gru rnn_tanh rnn_relu lstm_cell "
         "multi_head_attention_forward");
  yields(Yields::kHostValue, "item is_nonzero equal allclose");
}

}  // namespace

const Operator* find_operator(std::string_view name) {
  static const Table operators = [] {
    Table table;
    add_work(table);
    add_layers(table);
    add_waits(table);
    add_results(table);
    return table;
  }();
  if (name.ends_with('_')) name.remove_suffix(1);
  if (const Operator* exact = operators.find(name)) return exact;
  const bool has_rank = name.ends_with("1d") || name.ends_with("2d") || name.ends_with("3d");
  return has_rank ? operators.find(name.substr(0, name.size() - 2)) : nullptr;
}

}  // namespace trainlint::torch
