#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace trainlint::torch {

/// Functions that act on the process: its clocks, its GPU queue and LibTorch's global modes.
enum class RuntimeCall : uint8_t {
  kReadClock,
  kReadClockInto,  ///< Through a pointer argument.
  kReadSeconds,
  kSynchronize,
  kSynchronizeEvent,
  kSetDefaultDtype,
  kMakeScopeExit,
  kBlockingCopy,
  kAsyncCopy,
  kUseStream,  ///< Makes or selects a stream other than the default.
  kEmptyCache,
  kHasGpu,
  kHasOtherDevice,
  kChooseDevice,

  kSetAutocast,
  kGetAutocast,
  kSetAutocastDtype,
  kGetAutocastDtype,
  kClearAutocastCache,
  kSetAutocastCache,
  kEnterAutocast,
  kLeaveAutocast,
  kSetGradMode,
  kGetGradMode,
  kSetAnomalyMode,
  kSetCudnnTf32,
  kSetMatmulTf32,
  kSetCudnnBenchmark,
  kSetDeterministic,
};

/// `name` is qualified, as declared or, where its header is missing, as users spell it.
std::optional<RuntimeCall> find_runtime_call(std::string_view name);

/// The last names of the functions that read a fine clock or wait for the GPU.
const std::vector<std::string_view>& clock_and_queue_words();

/// LibTorch's scope guards.
enum class Guard : uint8_t { kNoGrad, kGradMode, kInferenceMode, kAnomalyMode, kExcludeKeys };

std::optional<Guard> find_guard(std::string_view class_name);

}  // namespace trainlint::torch
