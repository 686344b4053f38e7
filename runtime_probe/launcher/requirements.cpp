#include "runtime_probe/launcher/requirements.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <vector>

#include "runtime_probe/collector/cupti_loader.h"
#include "runtime_probe/collector/protocol.h"
#include "runtime_probe/error.h"

namespace trainlint::probe {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestCuda = 12;

template <typename... Arguments>
void call_driver(void* driver, const char* symbol, Arguments... arguments) {
  void* function = dlsym(driver, symbol);
  if (function == nullptr) {
    throw Error(fmt::format("the NVIDIA driver has no {}; update it", symbol));
  }
  if (const int code = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)) {
    throw Error(
        fmt::format("the NVIDIA driver offers no GPU (CUDA error {}); check nvidia-smi and "
                    "CUDA_VISIBLE_DEVICES",
                    code));
  }
}

}  // namespace

fs::path find_folder_of(const char* library) {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : {TRAINLINT_BUILT_COLLECTOR, TRAINLINT_INSTALLED_COLLECTOR}) {
    if (fs::exists(programs / relative / library)) {
      return fs::canonical(programs / relative);
    }
  }
  throw Error(fmt::format(
      "cannot record: {} is missing, as it is where the build found no CUPTI; install the CUDA "
      "toolkit, or set CUDAToolkit_ROOT, and build again",
      library));
}

std::string find_gpus() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) {
    throw Error("there is no NVIDIA driver (libcuda.so.1); record on a host with one");
  }
  int version = 0;
  call_driver(driver, "cuDriverGetVersion", &version);
  const std::string cuda = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
  if (version / 1000 < kOldestCuda) {
    throw Error(fmt::format("the driver is for {}; update it to CUDA {}", cuda, kOldestCuda));
  }
  int count = 0;
  call_driver(driver, "cuInit", 0U);
  call_driver(driver, "cuDeviceGetCount", &count);
  std::map<std::string, int> models;
  for (int device = 0; device < count; ++device) {
    std::array<char, 256> name{};
    call_driver(driver, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    ++models[name.data()];
  }
  std::vector<std::string> gpus;
  gpus.reserve(models.size());
  for (const auto& [name, number] : models) {
    gpus.push_back(number == 1 ? name : fmt::format("{} x {}", number, name));
  }
  return fmt::format("{}, with a driver for {}", fmt::join(gpus, ", "), cuda);
}

std::string find_cupti(const fs::path& libtorch_libraries) {
  find_folder_of(protocol::kTracerFile);
  CudaSetup setup{.driver_major = loaded_driver_major()};
  if (!libtorch_libraries.empty()) {
    // A program would load these. LibTorch's zip has them under names with a hash.
    std::error_code ignored;
    for (const auto& file : fs::directory_iterator(libtorch_libraries, ignored)) {
      setup.libraries.push_back(file.path());
    }
  }
  const std::optional<std::string> cupti = load_cupti(setup);
  if (!cupti) {
    throw Error("none was found; unless your program brings one, " + how_to_get_cupti(setup));
  }
  return *cupti;
}

}  // namespace trainlint::probe
