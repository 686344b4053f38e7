#include "runtime_probe/collector/tensor_values.h"

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "runtime_probe/collector/modules.h"
#include "runtime_probe/collector/recorder.h"

namespace trainlint::probe {
namespace {

/// An at::Tensor. Releasing one takes LibTorch's headers, so the few numbers made here are kept.
struct Tensor {
  void* implementation;
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  ~Tensor() {}  // NOLINT(modernize-use-equals-default): being non-trivial selects that ABI.
};

/// Its second argument is an empty optional or `false`, and both are a register that holds zero.
using Reduction = Tensor(const void*, uintptr_t);

template <typename Function>
Function* function_named(const char* symbol, const char* older_symbol = nullptr) {
  void* address = find_in_libraries(symbol);
  if (address == nullptr && older_symbol != nullptr) {
    address = find_in_libraries(older_symbol);
  }
  return reinterpret_cast<Function*>(address);
}

/// The bits of the result, as a double.
std::optional<uint64_t> reduce(Reduction* reduction, const void* tensor) {
  static auto* const item = function_named<double(const Tensor*)>("_ZNK2at6Tensor4itemIdEET_v");
  static auto* const has_gradients = function_named<bool()>("_ZN3c108GradMode10is_enabledEv");
  static auto* const set_gradients = function_named<void(bool)>("_ZN3c108GradMode11set_enabledEb");
  if (reduction == nullptr || item == nullptr || has_gradients == nullptr ||
      set_gradients == nullptr) {
    return std::nullopt;
  }
  // With gradients on, the result would keep the whole graph alive.
  const bool had_gradients = has_gradients();
  set_gradients(false);
  std::optional<uint64_t> bits;
  try {
    const Tensor result = reduction(tensor, 0);
    bits = std::bit_cast<uint64_t>(item(&result));
  } catch (...) {
    bits.reset();  // A tensor of integers has no mean, and that is no fault of the program.
  }
  set_gradients(had_gradients);
  return bits;
}

std::optional<uint64_t> mean_of(const void* tensor) {
  static auto* const mean = function_named<Reduction>(
      "_ZN2at4_ops4mean4callERKNS_6TensorESt8optionalIN3c1010ScalarTypeEE",
      "_ZN2at4_ops4mean4callERKNS_6TensorEN3c108optionalINS5_10ScalarTypeEEE");
  return reduce(mean, tensor);
}

std::optional<uint64_t> deviation_of(const void* tensor) {
  static auto* const deviation = function_named<Reduction>("_ZN2at4_ops3std4callERKNS_6TensorEb");
  return reduce(deviation, tensor);
}

Recorder* recorder_that_wants_values() {
  static const bool is_wanted = std::getenv(protocol::kValuesVariable) != nullptr;
  Recorder* recorder = is_wanted ? Recorder::active() : nullptr;
  return recorder != nullptr && recorder->phase() == Phase::kWarmup && !recorder->is_capturing()
             ? recorder
             : nullptr;
}

void append(Recorder& recorder, const protocol::Record& record) {
  recorder.events().append({&record, 1});
}

}  // namespace

void note_loss(const void* tensor) {
  if (Recorder* recorder = recorder_that_wants_values()) {
    if (const auto mean = mean_of(tensor)) {
      append(*recorder, {.type = protocol::RecordType::kLoss, .begin = *mean});
    }
  }
}

void note_output(const void* tensor) {
  Recorder* recorder = recorder_that_wants_values();
  if (recorder == nullptr || recorder->marks().kind() != StepMark::Kind::kForward) {
    return;
  }
  const auto mean = mean_of(tensor);
  if (const auto deviation = mean ? deviation_of(tensor) : std::nullopt) {
    append(*recorder, {.type = protocol::RecordType::kOutput, .begin = *mean, .end = *deviation});
  }
}

}  // namespace trainlint::probe
