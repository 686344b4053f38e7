// Records CUDA driver calls through CUPTI's callbacks, and GPU work through its activity records.

#include <cupti.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <limits>
#include <mutex>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "runtime_probe/collector/cuda_driver.h"
#include "runtime_probe/collector/cupti_records.h"
#include "runtime_probe/collector/gpu_tracer.h"
#include "runtime_probe/collector/host.h"
#include "runtime_probe/trace/kinds.h"

namespace trainlint::probe {
namespace {

using protocol::Record;
using protocol::RecordType;

// CUPTI hands over only full buffers, so small ones lose little in a crash.
constexpr size_t kBufferBytes = size_t{16} << 10U;
constexpr uint32_t kFlushPeriodMs = 20;
constexpr int kFinalizePatienceMs = 200;
// A newer CUPTI than the one compiled against has more callbacks than its header lists.
constexpr uint32_t kMaxCallbackId = 2048;
// Before CUDA 12.6, cuptiFinalize can crash a program that uses graphs.
constexpr uint32_t kFinalizeSafeWithGraphs = 24;

constexpr std::array kActivities = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                    CUPTI_ACTIVITY_KIND_MEMSET};

// The runtime, cuBLAS and cuDNN all end up in these driver calls.
constexpr std::array<std::pair<std::string_view, HostKind>, 21> kCallPrefixes = {{
    {"cuLaunchKernel", HostKind::kLaunch},
    {"cuLaunchCooperativeKernel", HostKind::kLaunch},
    {"cuGraphLaunch", HostKind::kLaunch},
    {"cuMemset", HostKind::kLaunch},
    {"cuMemcpy", HostKind::kCopy},
    {"cuStreamSynchronize", HostKind::kSynchronize},
    {"cuCtxSynchronize", HostKind::kSynchronize},
    {"cuEventSynchronize", HostKind::kSynchronize},
    {"cuMemAlloc_", HostKind::kMemory},
    {"cuMemHostAlloc", HostKind::kMemory},
    {"cuMemFree_", HostKind::kMemory},
    {"cuMemFreeHost", HostKind::kMemory},
    // The allocator's expandable segments.
    {"cuMemCreate", HostKind::kMemory},
    {"cuMemMap", HostKind::kMemory},
    {"cuMemSetAccess", HostKind::kMemory},
    {"cuMemUnmap", HostKind::kMemory},
    {"cuMemRelease", HostKind::kMemory},
    // Its cudaMallocAsync backend.
    {"cuMemAllocAsync", HostKind::kMemory},
    {"cuMemAllocFromPoolAsync", HostKind::kMemory},
    {"cuMemFreeAsync", HostKind::kMemory},
    {"cuMemPoolTrimTo", HostKind::kMemory},
}};

std::optional<HostKind> kind_of_call(std::string_view name) {
  for (const auto& [prefix, kind] : kCallPrefixes) {
    if (name.starts_with(prefix)) {
      return kind;
    }
  }
  return std::nullopt;
}

class CuptiTracer final : public GpuTracer {
 public:
  /// Never destroyed: CUPTI may call back while the process exits.
  static CuptiTracer& instance() {
    static auto* const tracer = new CuptiTracer;
    return *tracer;
  }

  bool attach(TraceSink& sink) {
    sink_ = &sink;
    cuptiGetVersion(&version_);
    sink.fact("CUPTI", std::to_string(version_));
    if (!check(cuptiSubscribe(&subscriber_, on_callback, this))) {
      return false;
    }
    if (!enable_activities()) {
      disable_activities();
      cuptiUnsubscribe(subscriber_);
      return false;
    }
    enable_callbacks();
    recording_ = true;
    return true;
  }

  /// A step with far more calls than the others holds other work, such as self-play or validation,
  /// which the detailed steps may have missed. So its further launches get stacks too.
  void start_step(bool stacks_at_launches) override {
    if (const uint64_t calls = calls_in_step_.exchange(0); calls > 0) {
      fewest_calls_ = std::min(fewest_calls_, calls);
    }
    calls_without_stack_ = stacks_at_launches ? 0 : 2 * fewest_calls_;
  }

  void stop_recording_calls() override { recording_ = false; }

  void detach(bool uses_graphs) override {
    const std::vector<int> devices = cuda_driver::active_devices();
    if (devices.empty() || ((uses_graphs || saw_capture_) && version_ < kFinalizeSafeWithGraphs)) {
      cuptiUnsubscribe(subscriber_);
      return;
    }
    // Launches stay slow until cuptiFinalize, which is safe only on leaving a CUDA call: best the
    // program's next one, since that thread is then in no other.
    finalize_wanted_ = true;
    for (int waited = 0; finalize_wanted_ && (waited < kFinalizePatienceMs || captures_ > 0);
         ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (finalize_wanted_) {
      cuda_driver::synchronize(devices.front());
    }
  }

  void drain() override {
    while (!synchronize_unless_capturing()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    disable_activities();
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }

 private:
  enum class Capture : uint8_t { kNone, kBegins, kEnds };

  struct Call {
    HostKind kind = HostKind::kLaunch;
    uint32_t name = 0;
    bool always_has_stack = false;
    Capture capture = Capture::kNone;
  };

  bool synchronize_unless_capturing() {
    const std::scoped_lock lock(capture_mutex_);
    if (captures_ > 0) {
      return false;
    }
    for (const int device : cuda_driver::active_devices()) {
      cuda_driver::synchronize(device);
    }
    return true;
  }

  /// The driver also shows the captures that the collector cannot hook, as with a static cudart.
  void on_capture_call(Capture capture, const CUpti_CallbackData& data) {
    const std::scoped_lock lock(capture_mutex_);
    if (data.callbackSite == CUPTI_API_ENTER) {
      captures_ += capture == Capture::kBegins ? 1 : 0;
      saw_capture_ = true;
    } else if (capture == Capture::kEnds ||
               *static_cast<const CUresult*>(data.functionReturnValue) != CUDA_SUCCESS) {
      captures_ = std::max(0, captures_ - 1);
    }
  }

  bool check(CUptiResult result) {
    if (result == CUPTI_SUCCESS) {
      return true;
    }
    const char* name = "an unknown error";
    cuptiGetResultString(result, &name);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
      sink_->problem(
          "CUPTI is already in use in this process, and it serves one tool at a time; turn off "
          "the other profiler (Nsight, the PyTorch profiler) and record again");
    } else {
      sink_->problem(std::string("CUPTI could not start (") + name +
                     "); use a CUDA version that the driver and the GPU support");
    }
    return false;
  }

  bool enable_activities() {
    bool enabled = check(cuptiActivityRegisterTimestampCallback(now_ns)) &&
                   check(cuptiActivityRegisterCallbacks(on_buffer_wanted, on_buffer_full));
    for (const CUpti_ActivityKind kind : kActivities) {
      enabled = enabled && check(cuptiActivityEnable(kind));
    }
    return enabled && check(cuptiActivityFlushPeriod(kFlushPeriodMs));
  }

  static void disable_activities() {
    for (const CUpti_ActivityKind kind : kActivities) {
      cuptiActivityDisable(kind);
    }
  }

  void enable_callbacks() {
    for (uint32_t id = 1; id < kMaxCallbackId; ++id) {
      const char* text = nullptr;
      if (cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &text) != CUPTI_SUCCESS ||
          text == nullptr) {
        continue;
      }
      const std::string_view name = text;
      if (const auto kind = kind_of_call(name)) {
        const bool may_block = *kind != HostKind::kLaunch && name.find("DtoD") == name.npos;
        calls_.at(id) = {*kind, sink_->name(name), may_block};
      } else if (name.starts_with("cuStreamBeginCapture")) {
        calls_.at(id).capture = Capture::kBegins;
      } else if (name.starts_with("cuStreamEndCapture")) {
        calls_.at(id).capture = Capture::kEnds;
      } else {
        continue;
      }
      cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }

  void on_call(const Call& call, const CUpti_CallbackData& data) {
    static thread_local Record record;
    if (data.callbackSite == CUPTI_API_ENTER) {
      record = {.type = RecordType::kHost,
                .kind = static_cast<uint8_t>(call.kind),
                .lane = thread_id(),
                .name = call.name,
                .correlation = data.correlationId};
      // Before the call: unwinding is free while the GPU still has work to be waited for.
      if (calls_in_step_++ >= calls_without_stack_ || call.always_has_stack) {
        record.stack = sink_->current_stack();
        record.size = sink_->current_origin();
      }
      record.begin = now_ns();
    } else if (record.begin != 0 && record.correlation == data.correlationId) {
      record.end = now_ns();
      sink_->append({&record, 1});
      record.begin = 0;
    }
  }

  static void on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* details) {
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= kMaxCallbackId) {
      return;
    }
    auto& tracer = *static_cast<CuptiTracer*>(self);
    const auto& data = *static_cast<const CUpti_CallbackData*>(details);
    if (const Call& call = tracer.calls_.at(id); call.capture != Capture::kNone) {
      tracer.on_capture_call(call.capture, data);
    } else if (tracer.recording_) {
      tracer.on_call(call, data);
    } else if (data.callbackSite == CUPTI_API_EXIT && tracer.captures_ == 0 &&
               tracer.finalize_wanted_.exchange(false)) {
      cuptiFinalize();
    }
  }

  static void on_buffer_wanted(uint8_t** buffer, size_t* size, size_t* max_records) {
    *buffer = new (std::nothrow) uint8_t[kBufferBytes];
    *size = *buffer != nullptr ? kBufferBytes : 0;
    *max_records = 0;
  }

  static void on_buffer_full(CUcontext context, uint32_t stream, uint8_t* buffer, size_t /*size*/,
                             size_t used) {
    TraceSink& sink = *instance().sink_;
    deliver_activities({buffer, used}, sink);
    delete[] buffer;
    size_t dropped = 0;
    cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    if (dropped > 0) {
      const Record lost{.type = RecordType::kLost, .size = dropped};
      sink.append({&lost, 1});
    }
    sink.flush();
  }

  TraceSink* sink_ = nullptr;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  uint32_t version_ = 0;
  std::array<Call, kMaxCallbackId> calls_;
  std::atomic<bool> recording_ = false;
  uint64_t fewest_calls_ = std::numeric_limits<uint32_t>::max();
  std::atomic<uint64_t> calls_in_step_ = 0;
  std::atomic<uint64_t> calls_without_stack_ = fewest_calls_;
  std::mutex capture_mutex_;  // Held while the tracer waits for the GPU, so that no capture begins.
  std::atomic<int> captures_ = 0;
  std::atomic<bool> saw_capture_ = false;
  std::atomic<bool> finalize_wanted_ = false;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] GpuTracer* trainlint_attach_tracer(TraceSink* sink) {
  CuptiTracer& tracer = CuptiTracer::instance();
  return tracer.attach(*sink) ? &tracer : nullptr;
}

}  // namespace trainlint::probe
