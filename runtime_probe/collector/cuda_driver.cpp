#include "runtime_probe/collector/cuda_driver.h"

#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <string_view>

namespace trainlint::probe::cuda_driver {
namespace {

template <typename... Arguments>
bool call(const char* symbol, Arguments... arguments) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* function = driver != nullptr ? dlsym(driver, symbol) : nullptr;
  return function != nullptr &&
         reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...) == CUDA_SUCCESS;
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
  std::array<unsigned char, sizeof(CUuuid)> uuid{};
  std::string text;
  if (call("cuDeviceGetUuid", uuid.data(), device)) {
    for (const unsigned char byte : uuid) {
      text.append({kDigits[byte / 16], kDigits[byte % 16]});
    }
  }
  return text;
}

void synchronize(int device) {
  CUcontext context = nullptr;
  if (!call("cuDevicePrimaryCtxRetain", &context, device)) {
    return;
  }
  if (call("cuCtxPushCurrent_v2", context)) {
    call("cuCtxSynchronize");
    call("cuCtxPopCurrent_v2", &context);
  }
  call("cuDevicePrimaryCtxRelease_v2", device);
}

}  // namespace trainlint::probe::cuda_driver
