#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace trainlint {

enum class Ending : uint8_t { kFinished, kOutOfTime, kOutOfMemory, kCrashed };

struct Isolated {
  Ending ending = Ending::kFinished;
  std::string output;  ///< What the task returned; after a crash, its cause.
};

/// Runs `task` in a forked copy of this process, which sees its memory and can change none of it.
/// The task may use `seconds` of processor time and `mebibytes` more memory than this process does.
/// It must take no lock that another thread may hold. Throws Error if no process can be started.
Isolated run_isolated(const std::function<std::string()>& task, unsigned seconds,
                      unsigned mebibytes);

/// Lowers one of this process's resource limits, as far as its hard limit allows.
void lower_limit(int resource, uint64_t value);

}  // namespace trainlint
