#include "runtime_probe/collector/versions.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include "runtime_probe/collector/cuda_driver.h"
#include "runtime_probe/collector/modules.h"

namespace trainlint::probe {
namespace {

namespace fs = std::filesystem;

template <typename Function>
Function* function_named(const char* symbol) {
  return reinterpret_cast<Function*>(find_in_libraries(symbol));
}

/// For the libraries whose properties 0, 1 and 2 are the parts of the version.
std::string version_by_property(const char* symbol) {
  auto* get = function_named<int(int, int*)>(symbol);
  std::string version;
  for (int part = 0, value = 0; get != nullptr && part < 3 && get(part, &value) == 0; ++part) {
    version.append(part > 0 ? "." : "").append(std::to_string(value));
  }
  return version;
}

int version_number(const char* symbol) {
  auto* get = function_named<int(int*)>(symbol);
  int number = 0;
  return get != nullptr && get(&number) == 0 ? number : 0;
}

std::string cuda_version() {
  const int number = version_number("cudaRuntimeGetVersion");
  return number == 0 ? ""
                     : std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

std::string nccl_version() {
  const int number = version_number("ncclGetVersion");
  return number == 0 ? ""
                     : std::to_string(number / 10000) + "." + std::to_string(number / 100 % 100) +
                           "." + std::to_string(number % 100);
}

fs::path library_path(std::string_view name) {
  std::error_code ignored;
  for (const Module& module : loaded_modules()) {
    if (module.file_name().starts_with(name)) {
      return fs::canonical(module.path, ignored);
    }
  }
  return {};
}

std::string driver_version() {
  constexpr std::string_view kStem = "libcuda.so.";
  const std::string file = library_path(kStem).filename();
  return file.starts_with(kStem) ? file.substr(kStem.size()) : "";
}

/// LibTorch has no function for it; every distribution has the header beside the library.
std::string libtorch_version() {
  const fs::path root = library_path("libtorch_cpu").parent_path().parent_path();
  for (const char* header :
       {"include/torch/headeronly/version.h", "include/torch/csrc/api/include/torch/version.h"}) {
    std::ifstream file(root / header);
    std::string version;
    for (std::string previous, word; file >> word; previous = word) {
      if (previous == "#define" && word.starts_with("TORCH_VERSION_") && file >> word) {
        version += (version.empty() ? "" : ".") + word;
      }
      if (std::ranges::count(version, '.') == 2) {
        return version;
      }
    }
  }
  return "";
}

std::string gpu_names() {
  std::string names;
  for (const int device : cuda_driver::active_devices()) {
    names += (names.empty() ? "" : ", ") + cuda_driver::device_name(device);
  }
  return names;
}

}  // namespace

void record_versions(TraceSink& sink) {
  sink.fact("GPU", gpu_names());
  if (const auto devices = cuda_driver::active_devices(); devices.size() == 1) {
    sink.fact(protocol::kGpuUuidFact, cuda_driver::device_uuid(devices.front()));
  }
  sink.fact("driver", driver_version());
  sink.fact("LibTorch", libtorch_version());
  sink.fact("CUDA", cuda_version());
  sink.fact("cuBLAS", version_by_property("cublasGetProperty"));
  sink.fact("cuDNN", version_by_property("cudnnGetProperty"));
  sink.fact("NCCL", nccl_version());
}

}  // namespace trainlint::probe
