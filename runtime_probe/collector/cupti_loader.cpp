#include "runtime_probe/collector/cupti_loader.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

namespace trainlint::probe {
namespace {

namespace fs = std::filesystem;

constexpr int kOlderCuda = 12;
constexpr int kNewerCuda = 13;

// From the folder of the CUDA runtime or of LibTorch: conda and LibTorch's zip, a toolkit, then
// pip's packages for CUDA 13 and 12.
constexpr std::array kNearLibraries = {".", "../extras/CUPTI/lib64", "../../nvidia/cu13/lib",
                                       "../../nvidia/cuda_cupti/lib"};
constexpr std::array kInToolkit = {"lib64", "lib", "extras/CUPTI/lib64"};

bool is_named(const fs::path& library, std::string_view start) {
  return library.filename().native().starts_with(start);
}

/// The CUDA versions whose CUPTI the driver can run, the program's own first.
std::vector<std::string> usable_majors(const CudaSetup& setup) {
  const auto uses = [&](int major) {
    return std::ranges::any_of(setup.libraries, [&](const fs::path& library) {
      const std::string name = library.filename();
      return name.starts_with("libcudart") &&
             name.find(".so." + std::to_string(major)) != std::string::npos;
    });
  };
  const std::string older = std::to_string(kOlderCuda);
  const std::string newer = std::to_string(kNewerCuda);
  // A program that runs on CUDA 13 proves that the driver can, as with a compatibility package.
  if (setup.driver_major != 0 && setup.driver_major < kNewerCuda && !uses(kNewerCuda)) {
    return {older};
  }
  return uses(kOlderCuda) ? std::vector{older, newer} : std::vector{newer, older};
}

}  // namespace

int loaded_driver_major() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  void* get = driver != nullptr ? dlsym(driver, "cuDriverGetVersion") : nullptr;
  int version = 0;
  return get != nullptr && reinterpret_cast<int (*)(int*)>(get)(&version) == 0 ? version / 1000 : 0;
}

std::vector<std::string> cupti_candidates(const CudaSetup& setup) {
  const std::vector<std::string> majors = usable_majors(setup);
  std::vector<std::string> candidates;
  const auto look_in = [&](const fs::path& root, const auto& folders) {
    std::error_code ignored;
    for (const std::string& major : majors) {
      for (const char* folder : folders) {
        const fs::path file = root / folder / ("libcupti.so." + major);
        if (fs::exists(file, ignored)) {
          candidates.push_back(file);
        }
      }
    }
  };
  for (const fs::path& library : setup.libraries) {
    if (is_named(library, "libcupti") && library.extension() != ".a") {
      candidates.push_back(library);
    }
  }
  for (const fs::path& library : setup.libraries) {
    if (is_named(library, "libcudart") || is_named(library, "libtorch_cpu")) {
      look_in(library.parent_path(), kNearLibraries);
    }
  }
  for (const char* variable : {"CUDAToolkit_ROOT", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const char* root = std::getenv(variable); root != nullptr && *root == '/') {
      look_in(root, kInToolkit);
    }
  }
  for (const std::string& major : majors) {
    candidates.push_back("libcupti.so." + major);  // LD_LIBRARY_PATH and the system's folders.
    look_in("/usr/local/cuda-" + major, kInToolkit);
  }
  look_in("/usr/local/cuda", kInToolkit);
  look_in("/opt/cuda", kInToolkit);
#ifdef TRAINLINT_BUILD_CUPTI_FOLDER
  look_in(TRAINLINT_BUILD_CUPTI_FOLDER, std::array{"."});
#endif
  return candidates;
}

std::optional<std::string> load_cupti(const CudaSetup& setup) {
  for (const std::string& candidate : cupti_candidates(setup)) {
    void* library = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_GLOBAL);
    link_map* loaded = nullptr;
    if (library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0) {
      std::error_code ignored;
      const fs::path file = loaded->l_name;
      return fs::weakly_canonical(file.parent_path(), ignored) / file.filename();
    }
  }
  return std::nullopt;
}

std::string how_to_get_cupti(const CudaSetup& setup) {
  const std::string major = usable_majors(setup).front();
  const std::string for_pip = major == std::to_string(kOlderCuda) ? "-cu" + major : "";
  return "install it with 'pip install nvidia-cuda-cupti" + for_pip +
         "', 'conda install -c conda-forge cuda-cupti cuda-version=" + major +
         "' or the CUDA toolkit, and add the folder of libcupti.so." + major +
         " to LD_LIBRARY_PATH";
}

}  // namespace trainlint::probe
