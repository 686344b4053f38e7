#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace trainlint::torch {

enum class ModuleRole : uint8_t {
  kLayer,
  kContainer,  ///< Sequential, the lists and dicts, AnyModule and Functional.
  kScript,
  kBase,  ///< torch::nn::Module itself.
};

/// Stands for the operator of a layer that is not listed. It is treated as elementwise.
inline constexpr std::string_view kUnknownLayer = "an unknown layer";

struct ModuleInfo {
  ModuleRole role = ModuleRole::kLayer;
  std::string_view op;  ///< The operator that a layer applies.
  bool has_parameters = false;
};

/// Describes one of LibTorch's module classes, given its qualified name.
std::optional<ModuleInfo> find_module(std::string_view class_name);

enum class OptimizerKind : uint8_t { kSgd, kAdaptive, kLbfgs, kCustom };

std::optional<OptimizerKind> find_optimizer(std::string_view class_name);
inline bool is_optimizer_class(std::string_view name) { return find_optimizer(name).has_value(); }

/// Whether it is one of the chainable `...Options` classes of layers, loaders and optimizers.
bool is_settings_class(std::string_view class_name);

}  // namespace trainlint::torch
