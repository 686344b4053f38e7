#pragma once

#include <cstddef>
#include <functional>

namespace trainlint {

inline constexpr unsigned kLargeStackBytes = 256U << 20U;

/// The cores that this process may use.
unsigned available_cores();

/// Runs `task` on a stack that is deep enough for any IR, and passes on what it throws.
void run_on_large_stack(const std::function<void()>& task);

/// Calls `task` for 0 to `count` - 1, starting them in order, on up to `threads` large stacks.
void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& task);

}  // namespace trainlint
