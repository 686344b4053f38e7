#pragma once

#include <string_view>
#include <vector>

#include "analyzer/analysis/facts/facts.h"

// Whether a model's call can be replayed as a CUDA graph, which runs none of its host code.
namespace trainlint::analysis {

struct Obstacle {
  Site site;
  std::string_view what;  ///< Completes "it ...".
};

bool is_captured(const Facts& facts, const ModelCall& call);

/// The outermost loop round the call that keeps the same model.
ScopeId loop_keeping_model(const Facts& facts, const ModelCall& call);

/// What a replay would drop or freeze, if the same graph served from `begin` to `end`.
std::vector<Obstacle> obstacles_to_replay(const Facts& facts, const ModelCall& call, Tick begin,
                                          Tick end);

}  // namespace trainlint::analysis
