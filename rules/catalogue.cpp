#include "rules/catalogue.h"

#include <array>

#include "rules/checks.h"

namespace trainlint::rules {

std::span<const Rule> catalogue() {
  using enum Level;
  static constexpr std::array kRules = {
      Rule{"sync-in-step", kWarning, "The host waits for the GPU on every training step",
           sync_in_step},
      Rule{"unsynced-timer", kWarning, "A host clock times GPU work without waiting for it",
           unsynced_timer},
      Rule{"missing-autocast", kWarning,
           "A training step runs its layers in fp32 with autocast off", missing_autocast},
      Rule{"fp32-cast-in-autocast", kWarning,
           "An activation is cast to full precision under autocast", fp32_cast_in_autocast},
      Rule{"conv-not-channels-last", kWarning, "Convolutions run on the GPU in NCHW layout",
           conv_not_channels_last},
  };
  return kRules;
}

}  // namespace trainlint::rules
