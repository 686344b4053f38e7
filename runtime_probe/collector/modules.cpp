#include "runtime_probe/collector/modules.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>

namespace trainlint::probe {
namespace {

constexpr std::array kSystemFolders = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"};
constexpr std::array kLibraryPrefixes = {
    "ld-",           "libc.",         "libc10",          "libcaffe2",        "libcublas",
    "libcuda.",      "libcudart",     "libcudnn",        "libcufft",         "libcufile",
    "libcupti",      "libcurand",     "libcusolver",     "libcusparse",      "libgcc_s",
    "libgomp",       "libiomp",       "libm.",           "libmkl",           "libmpi.",
    "libnccl",       "libnvJit",      "libnvToolsExt",   "libnvidia-",       "libnvperf",
    "libnvrtc",      "libnvshmem",    "libomp",          "libopenblas",      "libpthread",
    "libpython",     "libshm.",       "libstdc++",       "libc++",           "libtorch.",
    "libtorch_cpu",  "libtorch_cuda", "libtorch_global", "libtorch_nvshmem", "libtorch_python",
    "libtrainlint-", "linux-vdso"};

bool starts_with_any(std::string_view text, std::span<const char* const> prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* start) { return text.starts_with(start); });
}

int add_module(dl_phdr_info* info, size_t /*size*/, void* list) {
  auto& modules = *static_cast<std::vector<Module>*>(list);
  Module module{.path = info->dlpi_name,
                .is_executable = modules.empty(),
                .bias = info->dlpi_addr,
                .begin = std::numeric_limits<uintptr_t>::max(),
                .segments = {info->dlpi_phdr, info->dlpi_phnum}};
  for (const auto& segment : module.segments) {
    if (segment.p_type == PT_LOAD) {
      module.begin = std::min<uintptr_t>(module.begin, module.bias + segment.p_vaddr);
      module.end = std::max<uintptr_t>(module.end, module.bias + segment.p_vaddr + segment.p_memsz);
    }
  }
  modules.push_back(std::move(module));
  return 0;
}

const char* collector_path() {
  Dl_info info{};
  return dladdr(&kSystemFolders, &info) != 0 ? info.dli_fname : "";
}

}  // namespace

bool Module::contains(const void* address) const {
  const auto value = reinterpret_cast<uintptr_t>(address);
  return begin <= value && value < end;
}

std::string_view Module::file_name() const {
  return std::string_view(path).substr(path.rfind('/') + 1);
}

std::vector<Module> loaded_modules() {
  std::vector<Module> modules;
  dl_iterate_phdr(add_module, &modules);
  std::error_code ignored;
  modules.front().path = std::filesystem::read_symlink("/proc/self/exe", ignored);
  return modules;
}

std::vector<Module> user_modules() {
  std::vector<Module> modules = loaded_modules();
  std::erase_if(modules, [](const Module& module) {
    return !module.is_executable &&
           (starts_with_any(module.path, kSystemFolders) ||
            starts_with_any(module.file_name(), kLibraryPrefixes) ||
            dlopen(module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr);
  });
  return modules;
}

void* find_in_libraries(const char* symbol) {
  if (void* next = dlsym(RTLD_NEXT, symbol)) {
    return next;
  }
  for (const Module& module : loaded_modules()) {
    if (module.is_executable || module.path == collector_path()) {
      continue;
    }
    if (void* library = dlopen(module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
      if (void* found = dlsym(library, symbol)) {
        return found;
      }
      dlclose(library);
    }
  }
  return nullptr;
}

std::string collector_folder() { return std::filesystem::path(collector_path()).parent_path(); }

}  // namespace trainlint::probe
