#pragma once

#include <filesystem>
#include <string>

// What recording needs of a host. Each function returns what it finds, or throws an Error that
// says what to do about it.
namespace trainlint::probe {

/// The folder of one of the collector's libraries, in a build tree or an installation.
std::filesystem::path find_folder_of(const char* library);

/// Loads the driver, so call it before find_cupti().
std::string find_gpus();

/// The CUPTI for a program that links the LibTorch in `libtorch_libraries`, which may be empty.
std::string find_cupti(const std::filesystem::path& libtorch_libraries);

}  // namespace trainlint::probe
