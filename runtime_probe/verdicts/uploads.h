#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime_probe/verdicts/case.h"

// What the verdicts on uploads share.
namespace trainlint::probe {

/// The operations behind `to` and `cuda`.
inline constexpr auto kMoves = std::to_array<std::string_view>({"to_", "_to_copy"});

/// Whether the call was made at `place`, to move a tensor.
bool moves_at(const Place& place, const Stack& stack);

/// Those of `calls` that upload a tensor which `place` moves.
std::vector<const Call*> uploads_at(const Run& run, const Place& place,
                                    std::span<const Call> calls);
/// The waits of the timed steps that belong to these uploads.
std::vector<Wait> waits_of(const Case& at, std::span<const Call* const> uploads);

/// "uploads 2.1 MB per step from pageable memory, which takes the GPU 0.21 ms".
std::string describe_uploads(const Steps& steps, std::span<const Call* const> uploads);

}  // namespace trainlint::probe
