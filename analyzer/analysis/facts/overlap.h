#pragma once

#include <optional>
#include <string_view>

#include "analyzer/analysis/facts/facts.h"

// A wait also keeps the host from running ahead of the GPU, which other code may count on.
namespace trainlint::analysis {

struct Race {
  std::string_view reason;
  Site site;
};

/// What the host and the GPU could both touch, if the step's waits were gone.
std::optional<Race> race_without_waits(const Facts& facts, const BatchLoop& step);

bool uploads_without_blocking(const BatchLoop& step);

}  // namespace trainlint::analysis
