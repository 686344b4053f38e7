// Sees models run, for the steps of a program that does not train, and tensors being allocated.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "runtime_probe/collector/interposing.h"
#include "runtime_probe/collector/recorder.h"
#include "runtime_probe/collector/tensor_values.h"

namespace trainlint::probe {

/// c10::Device.
struct TorchDevice {
  static constexpr int8_t kCuda = 1;

  int8_t type;
  int8_t index;
};

/// A function's result, which is looked at where the function builds it.
struct Observed {
  template <typename Call>
  Observed(const Call& call, void (*look)(const void*)) : result(call()) {
    look(&result);
  }
  Returned result;
};

namespace {

void note_forward(const void* layer) {
  if (Recorder* recorder = Recorder::active()) {
    recorder->on_forward(layer);
  }
}

/// A c10::IValue is a payload and a tag.
void note_script_output(const void* value) {
  constexpr uint32_t kTensorTag = 1;
  uint32_t tag = 0;
  std::memcpy(&tag, static_cast<const char*>(value) + sizeof(uint64_t), sizeof tag);
  if (tag == kTensorTag) {
    note_output(value);
  }
}

void on_call_near_line(const char* /*symbol*/) {
  Recorder* recorder = Recorder::active();
  if (recorder != nullptr && recorder->line().has_arrived()) {
    recorder->start_step();
  }
}

[[gnu::constructor]] void watch_named_line() {
  Recorder* recorder = Recorder::active();
  if (recorder != nullptr && recorder->marks().kind() == StepMark::Kind::kLine) {
    recorder->line().start(recorder->marks().mark(), on_call_near_line);
  }
}

}  // namespace

#pragma GCC visibility push(default)

#define TRAINLINT_LAYER_SYMBOL(layer) "_ZN5torch2nn" layer "7forwardERKN2at6TensorE"
#define TRAINLINT_HOOK_LAYER(hook, layer)                                    \
  Observed hook(void* self, void* input) asm(TRAINLINT_LAYER_SYMBOL(layer)); \
  Observed hook(void* self, void* input) {                                   \
    static auto* const real = reinterpret_cast<Returned (*)(void*, void*)>(  \
        find_in_libraries(TRAINLINT_LAYER_SYMBOL(layer)));                   \
    note_forward(self);                                                      \
    return {[&] { return real(self, input); }, note_output};                 \
  }

TRAINLINT_HOOK_LAYER(linear_forward, "10LinearImpl")
TRAINLINT_HOOK_LAYER(conv1d_forward, "10Conv1dImpl")
TRAINLINT_HOOK_LAYER(conv2d_forward, "10Conv2dImpl")
TRAINLINT_HOOK_LAYER(conv3d_forward, "10Conv3dImpl")
TRAINLINT_HOOK_LAYER(embedding_forward, "13EmbeddingImpl")

// torch::jit::Method::operator(), with each of libstdc++'s two strings. The method is a temporary,
// so only the stack tells one call from another.
#define TRAINLINT_METHOD_SYMBOL(rest) \
  "_ZNK5torch3jit6MethodclESt6vectorIN3c106IValueESaIS4_EERKSt13unordered_mapI" rest
#define TRAINLINT_HOOK_METHOD(hook, rest)                                                  \
  Observed hook(void* self, void* inputs, void* named) asm(TRAINLINT_METHOD_SYMBOL(rest)); \
  Observed hook(void* self, void* inputs, void* named) {                                   \
    static auto* const real = reinterpret_cast<Returned (*)(void*, void*, void*)>(         \
        find_in_libraries(TRAINLINT_METHOD_SYMBOL(rest)));                                 \
    note_forward(nullptr);                                                                 \
    return {[&] { return real(self, inputs, named); }, note_script_output};                \
  }

TRAINLINT_HOOK_METHOD(script_call,
                      "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEES4_St4hashISD_ESt8equal_"
                      "toISD_ESaISt4pairIKSD_S4_EEE")
TRAINLINT_HOOK_METHOD(old_script_call, "SsS4_St4hashISsESt8equal_toISsESaISt4pairIKSsS4_EEE")

#define TRAINLINT_REPORT_MEMORY "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

/// The CUDA allocator calls this on every allocation and release, with or without a profiler.
void report_memory(void* block, int64_t size, size_t allocated, size_t reserved,
                   TorchDevice device) asm(TRAINLINT_REPORT_MEMORY);
void report_memory(void* block, int64_t size, size_t allocated, size_t reserved,
                   TorchDevice device) {
  static auto* const real = original(report_memory, TRAINLINT_REPORT_MEMORY);
  Recorder* recorder = Recorder::active();
  MemoryMeter* meter = recorder != nullptr ? recorder->memory() : nullptr;
  if (meter != nullptr && device.type == TorchDevice::kCuda) {
    meter->on_change(static_cast<uint8_t>(device.index), allocated, reserved);
  }
  real(block, size, allocated, reserved, device);
}

#pragma GCC visibility pop

}  // namespace trainlint::probe
