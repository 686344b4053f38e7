#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace trainlint::probe {

/// The return addresses of the calling thread, innermost first.
///
/// Unwinding through LibTorch takes tens of microseconds, and a training step repeats its stacks.
/// So a stack is unwound once, and afterwards recognized by the return addresses in its memory.
class CallStack {
 public:
  static constexpr size_t kMaxFrames = 192;

  /// Never waits for a lock, and allocates nothing in a signal handler.
  [[gnu::noinline]] CallStack();

  [[nodiscard]] std::span<void*> addresses() { return {addresses_.data(), size_}; }
  [[nodiscard]] bool in_signal_handler() const { return in_signal_handler_; }
  [[nodiscard]] bool was_recognized() const { return was_recognized_; }

 private:
  std::array<void*, kMaxFrames> addresses_{};
  size_t size_ = 0;
  bool in_signal_handler_ = false;
  bool was_recognized_ = false;
};

}  // namespace trainlint::probe
