#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>

namespace trainlint::probe {

/// The one clock of a trace; CUPTI converts GPU times to it.
inline uint64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline uint32_t thread_id() {
  // glibc has gettid() only since 2.30.
  static thread_local const auto id = static_cast<uint32_t>(syscall(SYS_gettid));
  return id;
}

}  // namespace trainlint::probe
