// Sets LibTorch's seeds and sees the losses, so that two runs of a trainer can be compared.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>

#include "runtime_probe/collector/interposing.h"
#include "runtime_probe/collector/protocol.h"
#include "runtime_probe/collector/tensor_values.h"

namespace trainlint::probe {
namespace {

// Marks a seed that was made here. Restoring a generator's state sets its seed again.
constexpr uint64_t kMark = uint64_t{0x17a1} << 40U;
constexpr unsigned kSerialBits = 20;  // The CPU's generator reads only the lowest 32 bits.
constexpr size_t kMaxSerial = (size_t{1} << kSerialBits) - 1;

/// 0 if the program keeps its own seeds.
uint64_t first_seed() {
  static const uint64_t seed = [] {
    const char* text = std::getenv(protocol::kSeedVariable);
    return text != nullptr ? kMark | (std::strtoull(text, nullptr, 10) << kSerialBits) : 0;
  }();
  return seed;
}

/// Equal seeds stay equal and different ones different, even if they come from the clock.
uint64_t in_place_of(uint64_t seed) {
  if (first_seed() == 0 || (seed & ~kMaxSerial) == first_seed()) {
    return seed;
  }
  static std::mutex mutex;
  static auto* const serials = new std::map<uint64_t, size_t>;  // Threads may outlive main.
  const std::scoped_lock lock(mutex);
  const size_t next = std::min(serials->size() + 1, kMaxSerial);
  return first_seed() | serials->try_emplace(seed, next).first->second;
}

/// One way into the engine calls the other, and checkpointing enters again from another thread.
class BackwardCall {
 public:
  BackwardCall() : is_outermost_(running_++ == 0) {}
  ~BackwardCall() { --running_; }
  BackwardCall(const BackwardCall&) = delete;
  BackwardCall& operator=(const BackwardCall&) = delete;

  /// Call it after the pass, which is what starts the step.
  void note(const void* loss) const {
    if (is_outermost_) {
      note_loss(loss);
    }
  }

 private:
  static inline std::atomic<int> running_ = 0;
  bool is_outermost_;
};

}  // namespace

#pragma GCC visibility push(default)

#define TRAINLINT_HOOK_SEED(hook, symbol)                \
  void hook(void* generator, uint64_t seed) asm(symbol); \
  void hook(void* generator, uint64_t seed) {            \
    static auto* const real = original(hook, symbol);    \
    real(generator, in_place_of(seed));                  \
  }

TRAINLINT_HOOK_SEED(seed_cpu, "_ZN2at16CPUGeneratorImpl16set_current_seedEm")
TRAINLINT_HOOK_SEED(seed_cuda, "_ZN2at17CUDAGeneratorImpl16set_current_seedEm")

#define TRAINLINT_ENTROPY "_ZN3c106detail25getNonDeterministicRandomEb"

/// Seeds the generators of a program that does not.
uint64_t entropy(bool is_cuda) asm(TRAINLINT_ENTROPY);
uint64_t entropy(bool is_cuda) {
  static auto* const real = original(entropy, TRAINLINT_ENTROPY);
  return first_seed() != 0 ? first_seed() : real(is_cuda);
}

// Each has a name with std::optional and an older one with c10's. `keep` is such an optional.
#define TRAINLINT_HOOK_METHOD(hook, symbol)                                                        \
  void hook(void* loss, void* inputs, size_t count, void* gradient, uintptr_t keep,                \
            bool create) asm(symbol);                                                              \
  void hook(void* loss, void* inputs, size_t count, void* gradient, uintptr_t keep, bool create) { \
    static auto* const real = original(hook, symbol);                                              \
    const BackwardCall call;                                                                       \
    real(loss, inputs, count, gradient, keep, create);                                             \
    call.note(loss);                                                                               \
  }

TRAINLINT_HOOK_METHOD(tensor_backward,
                      "_ZNK2at6Tensor9_backwardEN3c108ArrayRefIS0_EERKSt8optionalIS0_ES4_IbEb")
TRAINLINT_HOOK_METHOD(old_tensor_backward,
                      "_ZNK2at6Tensor9_backwardEN3c108ArrayRefIS0_EERKNS1_8optionalIS0_EENS4_IbEEb")

// A vector starts with the pointers to its first element and past its last.
#define TRAINLINT_HOOK_FUNCTION(hook, symbol)                                             \
  void hook(void*** losses, void* gradients, uintptr_t keep, bool create,                 \
            void* inputs) asm(symbol);                                                    \
  void hook(void*** losses, void* gradients, uintptr_t keep, bool create, void* inputs) { \
    static auto* const real = original(hook, symbol);                                     \
    const BackwardCall call;                                                              \
    real(losses, gradients, keep, create, inputs);                                        \
    for (void** loss = losses[0]; loss != losses[1]; ++loss) {                            \
      call.note(static_cast<const void*>(loss));                                          \
    }                                                                                     \
  }

TRAINLINT_HOOK_FUNCTION(
    autograd_backward,
    "_ZN5torch8autograd8backwardERKSt6vectorIN2at6TensorESaIS3_EES7_St8optionalIbEbS7_")
TRAINLINT_HOOK_FUNCTION(
    old_autograd_backward,
    "_ZN5torch8autograd8backwardERKSt6vectorIN2at6TensorESaIS3_EES7_N3c108optionalIbEEbS7_")

#pragma GCC visibility pop

}  // namespace trainlint::probe
