#pragma once

#include <cstdint>
#include <string_view>

// The numbers of these enumerators are part of the trace format: add only at the end.
namespace trainlint::probe {

/// What the probe collects during a step.
enum class Phase : uint8_t {
  kWarmup,  ///< Nothing.
  kPlain,   ///< Steps, backward() and updates: the program's speed without CUPTI.
  kSettle,  ///< As kTimed, but disturbed by the change of phase.
  kDetail,  ///< As kTimed, and a stack at every launch and LibTorch call.
  kTimed,   ///< CUDA calls and GPU work; stacks only at waits and clock readings.
  kClosed,
};

enum class HostKind : uint8_t {
  kLaunch,       ///< Queues a kernel, a graph or a fill.
  kCopy,         ///< Queues a copy, and may block until it is done.
  kSynchronize,  ///< Blocks until a stream, an event or the device is done.
  kMemory,       ///< Allocates or frees through the driver.
  kBackward,
  kUpdate,  ///< An optimizer's step, named as its class is.
  kClock,
  kRange,  ///< An NVTX range.
};

/// The name of a backward pass that builds a graph of its own. Others have none.
inline constexpr std::string_view kHigherDerivative = "backward with create_graph";

constexpr bool is_cuda_call(HostKind kind) { return kind <= HostKind::kMemory; }

enum class GpuKind : uint8_t { kKernel, kUpload, kDownload, kDeviceCopy, kFill };

}  // namespace trainlint::probe
