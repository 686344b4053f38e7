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

struct ModuleInfo {
  ModuleRole role = ModuleRole::kLayer;
  std::string_view op;  ///< The operator that a layer applies.
  bool has_parameters = false;
};

/// Describes one of LibTorch's module classes, given its qualified name.
std::optional<ModuleInfo> find_module(std::string_view class_name);

bool is_optimizer_class(std::string_view class_name);

/// Whether it is one of the chainable `...Options` classes of layers, loaders and optimizers.
bool is_settings_class(std::string_view class_name);

}  // namespace trainlint::torch
