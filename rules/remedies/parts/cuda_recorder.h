#pragma once

#include <ATen/record_function.h>
#include <c10/core/StreamGuard.h>
#include <torch/csrc/autograd/graph_task.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "basics.h"
#include "call_trace.h"

// Only a CUDA build of LibTorch has the first header, and its CMake package supplies the second.
#if TRAINLINT_TORCH_AT_LEAST(2, 1) && !defined(TRAINLINT_NO_CUDA_GRAPHS) && \
    __has_include(<c10/cuda/impl/cuda_cmake_macros.h>) && __has_include(<cuda_runtime_api.h>)
#define TRAINLINT_HAS_CUDA_GRAPHS 1
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#if TRAINLINT_TORCH_AT_LEAST(2, 11)
#include <ATen/core/CachingHostAllocator.h>
#endif

namespace at {
namespace cuda {
// Its own header would need those of cuBLAS, cuSPARSE and cuSOLVER.
TORCH_CUDA_CPP_API void clearCublasWorkspaces();  // NOLINT(readability-identifier-naming)
}  // namespace cuda
}  // namespace at
#endif

#if TRAINLINT_TORCH_AT_LEAST(2, 1)
namespace trainlint {
namespace detail {

constexpr const char* kTooLittleMemory = "the GPU has too little memory for a graph";

/// Says why a call cannot be replayed.
struct Obstacle : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Launches one of the recorded pieces of work again, on the current stream.
using Replayer = std::function<void(size_t piece)>;
/// Records what each piece launches, without running it. Later pieces may use what earlier ones
/// made.
using Recorder = Replayer (*)(const torch::Device&, const std::vector<std::function<void()>>&);

/// Holds other threads at their next operator. During a capture, a random number drawn on the GPU
/// by a loader's thread would throw.
class OtherThreadsPaused {
 public:
  OtherThreadsPaused() {
    // The limit ends a deadlock, where the captured call itself waits for one of those threads.
    gate().set(std::chrono::steady_clock::now() + std::chrono::seconds(5));
    callback_ = at::addGlobalCallback(
        at::RecordFunctionCallback(&on_start).scopes({at::RecordScope::FUNCTION}));
    // Operators that have begun already get the time to launch.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  ~OtherThreadsPaused() {
    at::removeCallback(callback_);
    gate().set({});
  }
  OtherThreadsPaused(const OtherThreadsPaused&) = delete;
  OtherThreadsPaused& operator=(const OtherThreadsPaused&) = delete;

 private:
  struct Gate {
    void set(std::chrono::steady_clock::time_point opening) {
      const std::lock_guard<std::mutex> lock(mutex);
      keeper = std::this_thread::get_id();
      opens_at = opening;
      changed.notify_all();
    }

    std::mutex mutex;
    std::condition_variable changed;
    std::thread::id keeper;
    std::chrono::steady_clock::time_point opens_at;
  };

  static Gate& gate() {
    static Gate only;
    return only;
  }

  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& /*op*/) {
    // Autograd's thread runs the backward pass that is being captured.
    if (torch::autograd::get_current_graph_task_id() != -1) return nullptr;
    std::unique_lock<std::mutex> lock(gate().mutex);
    while (gate().keeper != std::this_thread::get_id() &&
           std::chrono::steady_clock::now() < gate().opens_at) {
      const auto opens_at = gate().opens_at;
      gate().changed.wait_until(lock, opens_at);
    }
    return nullptr;
  }

  at::CallbackHandle callback_;
};

#ifdef TRAINLINT_HAS_CUDA_GRAPHS
/// Makes a wait throw before it can ruin the capture. The sync debug mode is global, so it is set
/// to warn, and only the capture's own threads turn that warning into an error.
class WaitsThrow {
 public:
  WaitsThrow() : on_this_thread_(&handler()) {
    c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_WARN);
    callback_ = at::addThreadLocalCallback(
        at::RecordFunctionCallback(&on_backward).scopes({at::RecordScope::BACKWARD_FUNCTION}));
  }
  ~WaitsThrow() {
    at::removeCallback(callback_);
    c10::cuda::warning_state().set_sync_debug_mode(mode_before_);
  }
  WaitsThrow(const WaitsThrow&) = delete;
  WaitsThrow& operator=(const WaitsThrow&) = delete;

 private:
  /// Any other warning has been shown by the calls before the capture.
  struct Handler : c10::WarningHandler {
    void process(const c10::Warning& warning) override {
      if (warning.msg().find("synchronizing") != std::string::npos) throw Obstacle(kWaitsInside);
    }
  };

  static Handler& handler() {
    static Handler only;
    return only;
  }
  /// The engine puts its own handler back after each node.
  static std::unique_ptr<at::ObserverContext> on_backward(const at::RecordFunction& /*node*/) {
    c10::WarningUtils::set_warning_handler(&handler());
    return nullptr;
  }

  c10::WarningUtils::WarningHandlerGuard on_this_thread_;
  c10::cuda::SyncDebugMode mode_before_ = c10::cuda::warning_state().get_sync_debug_mode();
  at::CallbackHandle callback_;
};

using CudaGraphs = std::vector<std::unique_ptr<at::cuda::CUDAGraph>>;
using MemoryPool = decltype(at::cuda::graph_pool_handle());

/// When CUDA itself ends a capture, LibTorch leaves its allocators and its generator capturing.
inline void recover_from_ruined_capture(const torch::Device& device, const MemoryPool& pool) {
  try {
#if TRAINLINT_TORCH_AT_LEAST(2, 3)
    c10::cuda::CUDACachingAllocator::endAllocateToPool(device.index(), pool);
#else
    c10::cuda::CUDACachingAllocator::endAllocateStreamToPool(
        device.index(), c10::cuda::getCurrentCUDAStream().stream());
#endif
#if TRAINLINT_TORCH_AT_LEAST(2, 11)
    at::getHostAllocator(at::kCUDA)->end_allocate_to_pool(pool);
#endif
  } catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): newer versions have done it.
  }
  c10::cuda::CUDACachingAllocator::releasePool(device.index(), pool);
  at::cuda::CUDAGraph empty;
  empty.capture_begin(at::cuda::graph_pool_handle(), cudaStreamCaptureModeThreadLocal);
  empty.capture_end();
}

inline std::unique_ptr<at::cuda::CUDAGraph> capture(const torch::Device& device,
                                                    const MemoryPool& pool,
                                                    const std::function<void()>& work) {
  auto graph = std::make_unique<at::cuda::CUDAGraph>();
  // In this mode, other threads may go on calling CUDA.
  graph->capture_begin(pool, cudaStreamCaptureModeThreadLocal);
  std::exception_ptr error;
  try {
    work();
  } catch (...) {
    error = std::current_exception();
  }
  try {
    graph->capture_end();
  } catch (const c10::Error&) {
    // LibTorch may still point to it.
    (void)graph.release();  // NOLINT(bugprone-unused-return-value)
    recover_from_ruined_capture(device, pool);
    if (!error) throw;
  }
  if (error) std::rethrow_exception(error);
  return graph;
}

inline int64_t reserved_bytes(const torch::Device& device) {
  return c10::cuda::CUDACachingAllocator::getDeviceStats(device.index()).reserved_bytes[0].current;
}

inline Replayer record_on_cuda(const torch::Device& device,
                               const std::vector<std::function<void()>>& pieces) {
  const OtherThreadsPaused paused;
  const c10::DeviceGuard on_device(device);
  const c10::Stream side = c10::impl::VirtualGuardImpl(at::kCUDA).getStreamFromGlobalPool(device);
  // Beginning a capture overwrites the random offset that pending replays will read.
  torch::cuda::synchronize(device.index());
  // A workspace that cuBLAS kept from another graph's pool would go when that graph does.
  at::cuda::clearCublasWorkspaces();
  // The allocator cannot give memory back while it captures.
  c10::cuda::CUDACachingAllocator::emptyCache();
  const int64_t reserved_before = reserved_bytes(device);
  const auto graphs = std::make_shared<CudaGraphs>();
  std::exception_ptr error;
  try {
    const c10::StreamGuard on_side(side);
    const WaitsThrow waits_throw;
    const MemoryPool pool = at::cuda::graph_pool_handle();
    for (const auto& piece : pieces) graphs->push_back(capture(device, pool, piece));
  } catch (...) {
    error = std::current_exception();
  }
  torch::cuda::synchronize(device.index());
  at::cuda::clearCublasWorkspaces();
  if (error) std::rethrow_exception(error);
  // The graph's memory serves nothing else, so an eager call must still fit beside it.
  const int64_t taken = std::max<int64_t>(reserved_bytes(device) - reserved_before, 0);
  (void)torch::empty({taken}, at::device(device).dtype(at::kByte));
  c10::cuda::CUDACachingAllocator::emptyCache();
  return [graphs](size_t piece) { (*graphs)[piece]->replay(); };
}
#else
inline Replayer record_on_cuda(const torch::Device& /*device*/,
                               const std::vector<std::function<void()>>& /*pieces*/) {
  throw Obstacle("it was compiled without CUDA's headers");
}
#endif

/// There is none, but a test may supply one.
inline Recorder& cpu_recorder() {
  static Recorder recorder = nullptr;
  return recorder;
}

inline Recorder recorder_for(const torch::Device& device) {
  if (device.is_cuda()) return &record_on_cuda;
  return device.is_cpu() ? cpu_recorder() : nullptr;
}

}  // namespace detail
}  // namespace trainlint
#endif
