#include "runtime_probe/collector/cuda_driver.h"

#include <dlfcn.h>

#include <array>
#include <string_view>

// The driver's types are spelled out, so that the stopwatch builds without CUDA's headers.
namespace trainlint::probe::cuda_driver {
namespace {

constexpr int kRelaxedCaptureMode = 2;

void* loaded_symbol(const char* library, const char* symbol) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? dlsym(handle, symbol) : nullptr;
}

/// A function of the driver. Looking one up takes too long to do it on every step.
class Function {
 public:
  explicit Function(const char* symbol) : address_(loaded_symbol("libcuda.so.1", symbol)) {}

  /// Returns whether it succeeded.
  template <typename... Arguments>
  bool operator()(Arguments... arguments) const {
    return address_ != nullptr &&
           reinterpret_cast<int (*)(Arguments...)>(address_)(arguments...) == 0;
  }

 private:
  void* address_;
};

template <typename... Arguments>
bool call(const char* symbol, Arguments... arguments) {
  return Function(symbol)(arguments...);
}

/// c10::cuda::CUDAStream.
struct TorchStream {
  std::array<int8_t, 2> device;
  int64_t id;
};

/// LibTorch's current stream; nothing on a thread that has not used CUDA.
std::optional<void*> current_stream() {
  static const Function get_context("cuCtxGetCurrent");
  static auto* const get_stream = reinterpret_cast<TorchStream (*)(int8_t)>(
      loaded_symbol("libc10_cuda.so", "_ZN3c104cuda20getCurrentCUDAStreamEa"));
  static auto* const handle_of = reinterpret_cast<void* (*)(const TorchStream*)>(
      loaded_symbol("libc10_cuda.so", "_ZNK3c104cuda10CUDAStream6streamEv"));
  void* context = nullptr;
  if (get_stream == nullptr || handle_of == nullptr || !get_context(&context) ||
      context == nullptr) {
    return std::nullopt;
  }
  const TorchStream stream = get_stream(-1);
  return handle_of(&stream);
}

}  // namespace

std::vector<int> active_devices() {
  std::vector<int> devices;
  int count = 0;
  call("cuDeviceGetCount", &count);
  for (int device = 0; device < count; ++device) {
    unsigned flags = 0;
    int active = 0;
    if (call("cuDevicePrimaryCtxGetState", device, &flags, &active) && active != 0) {
      devices.push_back(device);
    }
  }
  return devices;
}

std::string device_name(int device) {
  std::array<char, 256> name{};
  call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
  return name.data();
}

std::string device_uuid(int device) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::array<unsigned char, 16> uuid{};
  std::string text;
  if (call("cuDeviceGetUuid", uuid.data(), device)) {
    for (const unsigned char byte : uuid) {
      text.append({kDigits[byte / 16], kDigits[byte % 16]});
    }
  }
  return text;
}

void synchronize(int device) {
  void* context = nullptr;
  if (!call("cuDevicePrimaryCtxRetain", &context, device)) {
    return;
  }
  if (call("cuCtxPushCurrent_v2", context)) {
    call("cuCtxSynchronize");
    call("cuCtxPopCurrent_v2", &context);
  }
  call("cuDevicePrimaryCtxRelease_v2", device);
}

bool is_capturing() {
  static const Function get_status("cuStreamIsCapturing");
  const std::optional<void*> stream = current_stream();
  int status = 0;
  return stream && *stream != nullptr && get_status(*stream, &status) && status != 0;
}

void* record_event() {
  static const Function create("cuEventCreate");
  static const Function record("cuEventRecord");
  const std::optional<void*> stream = current_stream();
  void* event = nullptr;
  return stream && create(&event, 0U) && record(event, *stream) ? event : nullptr;
}

std::optional<uint64_t> time_between(void* first_event, void* second_event) {
  if (first_event == nullptr || second_event == nullptr) {
    return std::nullopt;
  }
  // Otherwise waiting here would ruin a capture on another thread.
  int mode = kRelaxedCaptureMode;
  call("cuThreadExchangeStreamCaptureMode", &mode);
  float ms = 0;
  const bool timed = call("cuEventSynchronize", first_event) &&
                     call("cuEventSynchronize", second_event) &&
                     call("cuEventElapsedTime", &ms, first_event, second_event) && ms >= 0;
  return timed ? std::optional(static_cast<uint64_t>(ms * 1e6)) : std::nullopt;
}

}  // namespace trainlint::probe::cuda_driver
