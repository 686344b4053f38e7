#include "analyzer/torch/layers.h"

#include "analyzer/torch/name_table.h"

namespace trainlint::torch {
namespace {

constexpr ModuleInfo plain(std::string_view op) { return {.op = op}; }
constexpr ModuleInfo trained(std::string_view op) { return {.op = op, .has_parameters = true}; }

}  // namespace

std::optional<ModuleInfo> find_module(std::string_view class_name) {
  static const NameTable<ModuleInfo> modules = {
      {{.role = ModuleRole::kContainer},
       "Sequential ModuleList ModuleDict ParameterList ParameterDict AnyModule NamedAnyModule "
       "Functional"},
      {{.role = ModuleRole::kBase}, "Module Cloneable"},
      {trained("conv1d"), "Conv1d ConvTranspose1d"},
      {trained("conv2d"), "Conv2d ConvTranspose2d"},
      {trained("conv3d"), "Conv3d ConvTranspose3d"},
      {trained("linear"), "Linear Bilinear"},
      {trained("embedding"), "Embedding EmbeddingBag"},
      {trained("batch_norm"), "BatchNorm1d BatchNorm2d BatchNorm3d"},
      {plain("instance_norm"), "InstanceNorm1d InstanceNorm2d InstanceNorm3d"},
      {trained("group_norm"), "GroupNorm"},
      {trained("layer_norm"), "LayerNorm"},
      {trained("prelu"), "PReLU"},
      {trained("lstm"), "LSTM GRU RNN LSTMCell"},
      {trained("gru_cell"), "GRUCell RNNCell"},
      {trained("multi_head_attention_forward"), "MultiheadAttention"},
      {trained("scaled_dot_product_attention"),
       "Transformer TransformerEncoder TransformerDecoder TransformerEncoderLayer "
       "TransformerDecoderLayer"},
      {plain("dropout"), "Dropout Dropout2d Dropout3d AlphaDropout FeatureAlphaDropout"},
      {plain("flatten"), "Flatten Unflatten"},
      {plain("identity"), "Identity"},
      {plain("softmax"), "Softmax Softmin Softmax2d LogSoftmax"},
      {plain("softplus"), "Softplus"},
      {plain("interpolate"), "Upsample"},
      {plain("binary_cross_entropy"), "BCELoss"},
      {plain("binary_cross_entropy_with_logits"), "BCEWithLogitsLoss"},
      {plain("cross_entropy"), "CrossEntropyLoss"},
  };
  if (class_name == "torch::jit::Module") return ModuleInfo{.role = ModuleRole::kScript};
  if (!class_name.starts_with("torch::nn::") || is_settings_class(class_name)) return std::nullopt;
  std::string_view name = leaf_of(class_name);
  const bool is_implementation = name.ends_with("Impl");
  if (is_implementation) name.remove_suffix(std::string_view("Impl").size());
  if (const ModuleInfo* known = modules.find(name)) return *known;
  if (!is_implementation) return std::nullopt;
  // What is left are losses, and activations, pools and pads, which all act like ReLU here.
  return plain(name.ends_with("Loss") ? "mse_loss" : "relu");
}

bool is_optimizer_class(std::string_view class_name) {
  return class_name.starts_with("torch::optim::") &&
         is_one_of(leaf_of(class_name), "Optimizer SGD Adam AdamW Adagrad RMSprop LBFGS");
}

bool is_settings_class(std::string_view class_name) {
  return class_name.starts_with("torch::") && class_name.ends_with("Options");
}

}  // namespace trainlint::torch
