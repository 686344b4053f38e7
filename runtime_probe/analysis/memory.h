#pragma once

#include <optional>

#include "runtime_probe/trace/trace.h"

namespace trainlint::probe {

/// GPU memory in the steps after the warm-up, in bytes.
struct Memory {
  double peak = 0;      ///< In tensors.
  double reserved = 0;  ///< Taken from the driver by LibTorch's allocator.
  double growth = 0;    ///< Of what tensors hold, in a typical step.
};

/// Nothing for a trace without it, as of a program on the CPU or with another allocator.
std::optional<Memory> gpu_memory(const Process& process);

}  // namespace trainlint::probe
