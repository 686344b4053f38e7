#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "runtime_probe/analysis/run.h"

namespace trainlint::probe {

enum class WaitKind : uint8_t { kReadBack, kUpload, kSynchronize, kFree };

/// One stop of the host. LibTorch's blocking copy is two calls: the copy, then a synchronize.
struct Wait {
  WaitKind kind = WaitKind::kSynchronize;
  const Call* first = nullptr;
  const Call* last = nullptr;

  [[nodiscard]] Nanoseconds begin() const { return first->event->begin; }
  [[nodiscard]] Nanoseconds end() const { return last->event->end; }
};

/// Whether the call cannot return before earlier GPU work is done.
bool blocks(const Run& run, const Call& call);
std::vector<Wait> find_waits(const Run& run, std::span<const Call> calls);
/// In how many different steps they lie.
size_t steps_with(std::span<const Wait> waits);
/// Whether they lie in most steps, or so many lie in some that they come to several for each.
bool are_frequent(std::span<const Wait> waits, const Steps& steps);
Nanoseconds time_in(std::span<const Wait> waits);
std::string_view describe(WaitKind kind);

}  // namespace trainlint::probe
