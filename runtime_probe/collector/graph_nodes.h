#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace trainlint::probe {

/// Remembers which of the user's stacks made each autograd node, so that the kernels of the
/// backward pass can be given to the forward line that caused them. Thread-safe.
class GraphNodes {
 public:
  void set_enabled(bool enabled);
  [[nodiscard]] bool is_enabled() const { return enabled_; }

  void add(const void* node, uint32_t stack);
  /// 0 if the node is unknown.
  uint32_t origin_of(const void* node);

  /// The origin of the node that this thread is running; 0 outside one.
  static uint32_t& running_origin();

 private:
  struct Entry {
    const void* type = nullptr;  ///< Its vtable: a freed node's address may go to an unknown one.
    uint32_t stack = 0;
  };

  std::atomic<bool> enabled_ = false;
  std::mutex mutex_;
  std::unordered_map<const void*, Entry> nodes_;
};

}  // namespace trainlint::probe
