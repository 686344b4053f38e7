#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// The probe links no CUPTI, so that one build serves CUDA 12 and 13 wherever they are installed.
namespace trainlint::probe {

/// What decides which CUPTI suits a program.
struct CudaSetup {
  std::vector<std::filesystem::path> libraries;  ///< The program's shared libraries.
  int driver_major = 0;  ///< The newest CUDA that the driver runs; 0 if that is unknown.
};

/// The major CUDA version of the driver that this process has loaded; 0 without one.
int loaded_driver_major();

/// The names to try with dlopen: the program's own CUPTI, its installation's, then a toolkit's.
std::vector<std::string> cupti_candidates(const CudaSetup& setup);

/// Opens the first candidate for the libraries that are opened after it. Returns its file.
std::optional<std::string> load_cupti(const CudaSetup& setup);

/// What to install if there is none.
std::string how_to_get_cupti(const CudaSetup& setup);

}  // namespace trainlint::probe
