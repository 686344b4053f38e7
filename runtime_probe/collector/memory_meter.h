#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>

#include "runtime_probe/collector/protocol.h"

namespace trainlint::probe {

/// Follows the totals that LibTorch's CUDA allocator reports, summed over the GPUs.
class MemoryMeter {
 public:
  void on_change(size_t device, uint64_t allocated, uint64_t reserved) {
    const std::scoped_lock lock(mutex_);
    Totals& own = devices_.at(device % devices_.size());
    all_.allocated += allocated - std::exchange(own.allocated, allocated);
    all_.reserved += reserved - std::exchange(own.reserved, reserved);
    peak_ = std::max(peak_, all_.allocated);
  }

  /// The record for a step that ends now.
  protocol::Record end_step() {
    const std::scoped_lock lock(mutex_);
    return {.type = protocol::RecordType::kMemory,
            .begin = all_.allocated,
            .end = std::exchange(peak_, all_.allocated),
            .size = all_.reserved};
  }

 private:
  struct Totals {
    uint64_t allocated = 0;
    uint64_t reserved = 0;
  };

  std::mutex mutex_;
  std::array<Totals, 128> devices_{};
  Totals all_;
  uint64_t peak_ = 0;
};

}  // namespace trainlint::probe
