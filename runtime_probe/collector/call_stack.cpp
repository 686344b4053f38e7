#include "runtime_probe/collector/call_stack.h"

#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "runtime_probe/collector/host.h"

namespace trainlint::probe {
namespace {

constexpr size_t kMaxKnownStacks = 4096;
// Trying more than these would cost as much as unwinding.
constexpr size_t kMaxStacksPerPlace = 64;

/// A return address, and where an x86-64 call leaves it.
struct Frame {
  void* const* slot = nullptr;
  void* address = nullptr;
};

bool are_in_place(std::span<const Frame> frames) {
  return std::ranges::all_of(frames,
                             [](const Frame& frame) { return *frame.slot == frame.address; });
}

struct Unwound {
  void* const* start = nullptr;  ///< Frames below it are the unwinder's own.
  std::array<Frame, CallStack::kMaxFrames> frames;
  size_t size = 0;
  bool interrupted = false;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* state) {
  auto& stack = *static_cast<Unwound*>(state);
  int interrupted = 0;
  // NOLINTBEGIN(performance-no-int-to-ptr): the unwinder gives addresses as integers.
  const Frame frame{.slot = reinterpret_cast<void* const*>(_Unwind_GetCFA(context)) - 1,
                    .address = reinterpret_cast<void*>(_Unwind_GetIPInfo(context, &interrupted))};
  // NOLINTEND(performance-no-int-to-ptr)
  stack.interrupted |= interrupted != 0;
  const bool is_own = stack.size == 0 && std::less<>()(frame.slot, stack.start);
  if (frame.address != nullptr && !is_own) {
    stack.frames.at(stack.size++) = frame;
  }
  return stack.size < stack.frames.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/// A return address fixes the size of the frame above it, and so the next one's slot. From the same
/// place, a stack whose addresses are all in their slots is therefore the same stack, and checking
/// from the inside out reads only frames that are in use. The exception would be an array of
/// variable length that covers an earlier stack's frames exactly, and has not been written yet.
class KnownStacks {
 public:
  using Place = std::pair<uint32_t, const void*>;  ///< A thread, and its innermost frame.

  /// Empty if the stack is new. Entries are never changed or removed, so the result stays valid.
  std::span<const Frame> find(const Place& place) {
    std::span<const Frame> found;
    if (!busy_.test_and_set(std::memory_order_acquire)) {
      if (stacks_ != nullptr) {
        const auto [first, last] = stacks_->equal_range(place);
        const auto known =
            std::find_if(first, last, [](const auto& entry) { return are_in_place(entry.second); });
        found = known != last ? known->second : found;
      }
      busy_.clear(std::memory_order_release);
    }
    return found;
  }

  void add(const Place& place, std::span<const Frame> frames) {
    if (!busy_.test_and_set(std::memory_order_acquire)) {
      if (stacks_ == nullptr) {
        stacks_ = new Stacks;  // Never destroyed: hooks also run while the process exits.
      }
      if (stacks_->size() < kMaxKnownStacks && stacks_->count(place) < kMaxStacksPerPlace) {
        stacks_->emplace(place, std::vector(frames.begin(), frames.end()));
      }
      busy_.clear(std::memory_order_release);
    }
  }

 private:
  using Stacks = std::multimap<Place, std::vector<Frame>>;

  std::atomic_flag busy_;  // Nobody waits for it: its holder may be what a signal interrupted.
  Stacks* stacks_ = nullptr;
};

constinit KnownStacks known_stacks;

}  // namespace

CallStack::CallStack() {
  const KnownStacks::Place place(thread_id(), __builtin_frame_address(0));
  const auto take = [&](std::span<const Frame> frames) {
    std::ranges::transform(frames, addresses_.begin(), &Frame::address);
    size_ = frames.size();
  };
  take(known_stacks.find(place));
  was_recognized_ = size_ > 0;
  if (was_recognized_) {
    return;
  }
  Unwound stack{.start = static_cast<void* const*>(place.second)};
  _Unwind_Backtrace(add_frame, &stack);
  const std::span<const Frame> frames(stack.frames.data(), stack.size);
  take(frames);
  in_signal_handler_ = stack.interrupted;
  // Other processors keep return addresses elsewhere, and are unwound every time.
  if (!in_signal_handler_ && are_in_place(frames)) {
    known_stacks.add(place, frames);
  }
}

}  // namespace trainlint::probe
