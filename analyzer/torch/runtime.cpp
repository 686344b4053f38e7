#include "analyzer/torch/runtime.h"

#include "analyzer/torch/name_table.h"

namespace trainlint::torch {

namespace {

constexpr std::string_view kClocks =
    "std::chrono::steady_clock::now std::chrono::system_clock::now "
    "std::chrono::high_resolution_clock::now clock std::clock omp_get_wtime MPI_Wtime "
    "cv::getTickCount glfwGetTime GetTickCount GetTickCount64 timeGetTime c10::getTime "
    "absl::Now ros::WallTime::now boost::chrono::steady_clock::now "
    "boost::chrono::system_clock::now "
    "boost::chrono::high_resolution_clock::now boost::posix_time::microsec_clock::local_time "
    "boost::posix_time::microsec_clock::universal_time";
constexpr std::string_view kClocksByPointer =
    "gettimeofday clock_gettime timespec_get QueryPerformanceCounter";
constexpr std::string_view kSynchronizers =
    "torch::cuda::synchronize c10::cuda::device_synchronize at::cuda::device_synchronize "
    "c10::cuda::stream_synchronize at::cuda::stream_synchronize cudaDeviceSynchronize "
    "cudaThreadSynchronize cudaStreamSynchronize hipDeviceSynchronize "
    "hipStreamSynchronize cuCtxSynchronize cuStreamSynchronize "
    "at::accelerator::synchronizeDevice";
constexpr std::string_view kEventWaits = "cudaEventSynchronize hipEventSynchronize";
constexpr std::string_view kBlockingCopies = "cudaMemcpy cudaMemcpy2D hipMemcpy";

}  // namespace

const std::vector<std::string_view>& clock_and_queue_words() {
  static const std::vector<std::string_view> words = [] {
    std::vector<std::string_view> found;
    for (const llvm::StringRef names :
         {kClocks, kClocksByPointer, kSynchronizers, kEventWaits, kBlockingCopies}) {
      for (const llvm::StringRef name : llvm::split(names, ' ')) found.push_back(leaf_of(name));
    }
    return found;
  }();
  return words;
}

std::optional<RuntimeCall> find_runtime_call(std::string_view name) {
  using enum RuntimeCall;
  static const NameTable<RuntimeCall> by_full_name = {
      {kReadClock, kClocks},
      {kReadSeconds, "time std::time ros::Time::now"},
      {kSetDefaultDtype, "c10::set_default_dtype torch::set_default_dtype"},
      {kMakeScopeExit, "c10::make_scope_exit gsl::finally absl::MakeCleanup folly::makeGuard"},
      {kReadClockInto, kClocksByPointer},
      {kSynchronize, kSynchronizers},
      {kSynchronizeEvent, kEventWaits},
      {kBlockingCopy, kBlockingCopies},
      {kAsyncCopy, "cudaMemcpyAsync cudaMemcpy2DAsync hipMemcpyAsync"},
      {kUseStream, "cudaStreamCreate cudaStreamCreateWithFlags cudaStreamCreateWithPriority"},
      {kHasGpu,
       "torch::cuda::is_available torch::cuda::cudnn_is_available at::cuda::is_available "
       "at::hasCUDA at::Context::hasCUDA"},
      {kHasOtherDevice,
       "torch::mps::is_available torch::xpu::is_available at::hasMPS at::Context::hasMPS "
       "at::hasXPU"},

      {kChooseDevice, "at::getAccelerator at::accelerator::getAccelerator torch::getAccelerator"},
      {kSetGradMode, "c10::GradMode::set_enabled"},
      {kGetGradMode, "c10::GradMode::is_enabled"},
      {kSetAnomalyMode, "torch::autograd::AnomalyMode::set_enabled"},
  };
  // These have several spellings or, in some versions of LibTorch, no declaration.
  static const NameTable<RuntimeCall> by_last_name = {
      {kEmptyCache, "emptyCache"},
      {kUseStream, "getStreamFromPool getStreamFromExternal setCurrentCUDAStream"},
      {kSetCudnnTf32, "setAllowTF32CuDNN"},
      {kSetMatmulTf32, "setAllowTF32CuBLAS setFloat32MatmulPrecision setFloat32Precision"},
      {kSetCudnnBenchmark, "setBenchmarkCuDNN"},
      {kSetDeterministic, "setDeterministicCuDNN setDeterministicAlgorithms"},
  };
  static const NameTable<RuntimeCall> autocast = {
      {kSetAutocast, "set_enabled set_autocast_enabled"},
      {kGetAutocast, "is_enabled is_autocast_enabled"},
      {kSetAutocastDtype, "set_autocast_dtype set_autocast_gpu_dtype"},
      {kGetAutocastDtype, "get_autocast_dtype get_autocast_gpu_dtype"},
      {kClearAutocastCache, "clear_cache"},
      {kSetAutocastCache, "set_autocast_cache_enabled"},
      {kEnterAutocast, "increment_nesting"},
      {kLeaveAutocast, "decrement_nesting"},
  };
  const RuntimeCall* found = by_full_name.find(name);
  if (found == nullptr && is_libtorch_name(name)) {
    const bool in_autocast = name.find("::autocast::") != std::string_view::npos;
    found = (in_autocast ? autocast : by_last_name).find(leaf_of(name));
  }
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

std::optional<Guard> find_guard(std::string_view class_name) {
  static const NameTable<Guard> guards = {
      {Guard::kNoGrad, "c10::NoGradGuard"},
      {Guard::kGradMode, "c10::AutoGradMode"},
      {Guard::kInferenceMode, "c10::InferenceMode"},
      {Guard::kAnomalyMode, "torch::autograd::DetectAnomalyGuard"},
      {Guard::kExcludeKeys, "c10::impl::ExcludeDispatchKeyGuard"},
  };
  const Guard* found = guards.find(class_name);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

}  // namespace trainlint::torch
