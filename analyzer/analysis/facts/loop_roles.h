#pragma once

#include <cstdint>
#include <string_view>

namespace trainlint::analysis {

/// What a loop is for. Each role is a bit, so that a rule can name several.
enum LoopRole : uint8_t {
  kTraining = 1U << 0U,    ///< A pass is one step.
  kEpochs = 1U << 1U,      ///< It holds steps.
  kEvaluation = 1U << 2U,  ///< It runs a model without training it, in a program that trains.
  kServing = 1U << 3U,     ///< The same, in a program that never trains.
};
using LoopRoles = uint8_t;

/// "training loop", and so on.
std::string_view name_of(LoopRole role);

}  // namespace trainlint::analysis
