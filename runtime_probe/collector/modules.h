#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trainlint::probe {

/// An executable or shared library in this process.
struct Module {
  std::string path;
  bool is_executable = false;
  uintptr_t bias = 0;
  uintptr_t begin = 0;
  uintptr_t end = 0;
  std::span<const ElfW(Phdr)> segments;

  [[nodiscard]] bool contains(const void* address) const;
  [[nodiscard]] std::string_view file_name() const;
};

std::vector<Module> loaded_modules();

/// The modules that may hold the user's code: all but the system's, LibTorch's and CUDA's.
/// They stay loaded from then on.
std::vector<Module> user_modules();

/// Finds `symbol` in a library other than the collector, even one that was opened privately.
void* find_in_libraries(const char* symbol);

/// The folder that the collector was loaded from.
std::string collector_folder();

}  // namespace trainlint::probe
