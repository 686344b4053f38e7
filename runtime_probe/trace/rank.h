#pragma once

#include <array>
#include <cstdlib>
#include <optional>
#include <utility>

namespace trainlint::probe {

struct Rank {
  int index = 0;
  int world_size = 0;
};

/// This process's rank, if torchrun, an MPI launcher or srun started it as one of several.
inline std::optional<Rank> rank_from_environment() {
  constexpr std::array<std::pair<const char*, const char*>, 4> kVariables = {{
      {"RANK", "WORLD_SIZE"},
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"PMI_RANK", "PMI_SIZE"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
  }};
  for (const auto& [rank_variable, size_variable] : kVariables) {
    const char* rank = std::getenv(rank_variable);
    const char* size = std::getenv(size_variable);
    if (rank != nullptr && size != nullptr && std::strtol(size, nullptr, 10) > 1) {
      return Rank{static_cast<int>(std::strtol(rank, nullptr, 10)),
                  static_cast<int>(std::strtol(size, nullptr, 10))};
    }
  }
  return std::nullopt;
}

}  // namespace trainlint::probe
