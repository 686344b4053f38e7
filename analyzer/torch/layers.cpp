#include "analyzer/torch/layers.h"

#include <algorithm>
#include <array>

#include "analyzer/torch/name_table.h"

namespace trainlint::torch {
namespace {

constexpr ModuleInfo plain(std::string_view op) { return {.op = op}; }
constexpr ModuleInfo trained(std::string_view op) { return {.op = op, .has_parameters = true}; }

struct Row {
  std::string_view name;  ///< Without `Impl`. A name without 1d, 2d or 3d stands for all three.
  ModuleInfo info;
};

constexpr auto kModules = std::to_array<Row>({
    {"AnyModule", {.role = ModuleRole::kContainer}},
    {"Functional", {.role = ModuleRole::kContainer}},
    {"ModuleDict", {.role = ModuleRole::kContainer}},
    {"ModuleList", {.role = ModuleRole::kContainer}},
    {"NamedAnyModule", {.role = ModuleRole::kContainer}},
    {"ParameterDict", {.role = ModuleRole::kContainer}},
    {"ParameterList", {.role = ModuleRole::kContainer}},
    {"Sequential", {.role = ModuleRole::kContainer}},
    {"Cloneable", {.role = ModuleRole::kBase}},
    {"Module", {.role = ModuleRole::kBase}},

    {"BatchNorm", trained("batch_norm")},
    {"Bilinear", trained("linear")},
    {"Conv1d", trained("conv1d")},
    {"Conv2d", trained("conv2d")},
    {"Conv3d", trained("conv3d")},
    {"ConvTranspose1d", trained("conv_transpose1d")},
    {"ConvTranspose2d", trained("conv_transpose2d")},
    {"ConvTranspose3d", trained("conv_transpose3d")},
    {"Embedding", trained("embedding")},
    {"EmbeddingBag", trained("embedding_bag")},
    {"GRU", trained("gru")},
    {"GRUCell", trained("gru_cell")},
    {"GroupNorm", trained("group_norm")},
    {"LSTM", trained("lstm")},
    {"LSTMCell", trained("lstm_cell")},
    {"LayerNorm", trained("layer_norm")},
    {"Linear", trained("linear")},
    {"MultiheadAttention", trained("multi_head_attention_forward")},
    {"PReLU", trained("prelu")},
    {"RNN", trained("rnn_tanh")},
    {"RNNCell", trained("rnn_tanh_cell")},
    {"Transformer", trained("scaled_dot_product_attention")},
    {"TransformerDecoder", trained("scaled_dot_product_attention")},
    {"TransformerDecoderLayer", trained("scaled_dot_product_attention")},
    {"TransformerEncoder", trained("scaled_dot_product_attention")},
    {"TransformerEncoderLayer", trained("scaled_dot_product_attention")},

    {"AdaptiveAvgPool", plain("adaptive_avg_pool")},
    {"AdaptiveLogSoftmaxWithLoss", plain("nll_loss")},
    {"AdaptiveMaxPool", plain("adaptive_max_pool")},
    {"AlphaDropout", plain("alpha_dropout")},
    {"AvgPool", plain("avg_pool")},
    {"BCELoss", plain("binary_cross_entropy")},
    {"BCEWithLogitsLoss", plain("binary_cross_entropy_with_logits")},
    {"CELU", plain("celu")},
    {"CTCLoss", plain("ctc_loss")},
    {"ConstantPad", plain("pad")},
    {"CosineEmbeddingLoss", plain("cosine_embedding_loss")},
    {"CosineSimilarity", plain("cosine_similarity")},
    {"CrossEntropyLoss", plain("cross_entropy")},
    {"CrossMapLRN", plain("local_response_norm")},
    {"Dropout", plain("dropout")},
    {"ELU", plain("elu")},
    {"FeatureAlphaDropout", plain("alpha_dropout")},
    {"Flatten", plain("flatten")},
    {"Fold", plain("col2im")},
    {"FractionalMaxPool", plain("fractional_max_pool")},
    {"GELU", plain("gelu")},
    {"GLU", plain("glu")},
    {"Hardshrink", plain("hardshrink")},
    {"Hardtanh", plain("hardtanh")},
    {"HingeEmbeddingLoss", plain("hinge_embedding_loss")},
    {"HuberLoss", plain("huber_loss")},
    {"Identity", plain("alias")},
    {"InstanceNorm", plain("instance_norm")},
    {"KLDivLoss", plain("kl_div")},
    {"L1Loss", plain("l1_loss")},
    {"LPPool", plain("lp_pool")},
    {"LeakyReLU", plain("leaky_relu")},
    {"LocalResponseNorm", plain("local_response_norm")},
    {"LogSigmoid", plain("log_sigmoid")},
    {"LogSoftmax", plain("log_softmax")},
    {"MSELoss", plain("mse_loss")},
    {"MarginRankingLoss", plain("margin_ranking_loss")},
    {"MaxPool", plain("max_pool")},
    {"MaxUnpool", plain("max_unpool")},
    {"Mish", plain("mish")},
    {"MultiLabelMarginLoss", plain("multilabel_margin_loss")},
    {"MultiLabelSoftMarginLoss", plain("multilabel_soft_margin_loss")},
    {"MultiMarginLoss", plain("multi_margin_loss")},
    {"NLLLoss", plain("nll_loss")},
    {"PairwiseDistance", plain("pairwise_distance")},
    {"PixelShuffle", plain("pixel_shuffle")},
    {"PixelUnshuffle", plain("pixel_unshuffle")},
    {"PoissonNLLLoss", plain("poisson_nll_loss")},
    {"RReLU", plain("rrelu")},
    {"ReLU", plain("relu")},
    {"ReLU6", plain("relu6")},
    {"ReflectionPad", plain("pad")},
    {"ReplicationPad", plain("pad")},
    {"SELU", plain("selu")},
    {"SiLU", plain("silu")},
    {"Sigmoid", plain("sigmoid")},
    {"SmoothL1Loss", plain("smooth_l1_loss")},
    {"SoftMarginLoss", plain("soft_margin_loss")},
    {"Softmax", plain("softmax")},
    {"Softmin", plain("softmax")},
    {"Softplus", plain("softplus")},
    {"Softshrink", plain("softshrink")},
    {"Softsign", plain("softsign")},
    {"Tanh", plain("tanh")},
    {"Tanhshrink", plain("tanhshrink")},
    {"Threshold", plain("threshold")},
    {"TripletMarginLoss", plain("triplet_margin_loss")},
    {"TripletMarginWithDistanceLoss", plain("triplet_margin_loss")},
    {"Unflatten", plain("unflatten")},
    {"Unfold", plain("im2col")},
    {"Upsample", plain("interpolate")},
    {"ZeroPad", plain("pad")},
});

const Row* find_row(std::string_view name) {
  const auto* row = std::ranges::find(kModules, name, &Row::name);
  if (row != kModules.end()) return row;
  return has_rank_suffix(name) ? find_row(name.substr(0, name.size() - 2)) : nullptr;
}

}  // namespace

std::optional<ModuleInfo> find_module(std::string_view class_name) {
  constexpr std::string_view kImplementation = "Impl";
  if (class_name == "torch::jit::Module") return ModuleInfo{.role = ModuleRole::kScript};
  if (!class_name.starts_with("torch::nn::") || is_settings_class(class_name)) return std::nullopt;
  std::string_view name = leaf_of(class_name);
  const bool is_implementation = name.ends_with(kImplementation);
  if (is_implementation) name.remove_suffix(kImplementation.size());
  if (const Row* row = find_row(name)) return row->info;
  return is_implementation ? std::optional(plain(kUnknownLayer)) : std::nullopt;
}

std::optional<OptimizerKind> find_optimizer(std::string_view class_name) {
  static const NameTable<OptimizerKind> optimizers = {
      {OptimizerKind::kSgd, "SGD"},
      {OptimizerKind::kAdaptive, "Adam AdamW Adagrad RMSprop"},
      {OptimizerKind::kLbfgs, "LBFGS"},
      {OptimizerKind::kCustom, "Optimizer"},
  };
  const OptimizerKind* found =
      class_name.starts_with("torch::optim::") ? optimizers.find(leaf_of(class_name)) : nullptr;
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

bool is_settings_class(std::string_view class_name) {
  return class_name.starts_with("torch::") && class_name.ends_with("Options");
}

}  // namespace trainlint::torch
