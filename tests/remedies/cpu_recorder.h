// Stands in for CUDA's capture where there is no GPU. Like it, it replays operators on the memory
// that they first had, runs no host code again, and leaves no effect of the recording itself.
#pragma once

#include <torch/library.h>

#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cases.h"

namespace remedies {

class CpuRecording {
 public:
  static trainlint::detail::Replayer record(const torch::Device& /*device*/,
                                            const std::vector<std::function<void()>>& pieces) {
    static torch::Library library = [] {
      torch::Library made(torch::Library::IMPL, "_", kKey, __FILE__, __LINE__);
      made.fallback(torch::CppFunction::makeFromBoxedFunction<&intercept>());
      return made;
    }();
    const auto recording = std::make_shared<CpuRecording>();
    current() = recording.get();
    at::Generator generator = at::detail::getDefaultCPUGenerator();
    const Tensor random_state = generator.get_state();
    const auto undo = c10::make_scope_exit([&] {
      generator.set_state(random_state);
      for (const auto& [memory, before] : recording->memories_) {
        std::memcpy(memory, before.data(), before.size());
      }
    });
    const c10::impl::IncludeDispatchKeyGuard intercepting(kKey);
    for (const auto& piece : pieces) {
      recording->pieces_.emplace_back();
      piece();
    }
    return [recording](size_t piece) { recording->replay(piece); };
  }

 private:
  /// A key below autograd and autocast that LibTorch itself leaves free.
  static constexpr c10::DispatchKey kKey = c10::DispatchKey::Fake;

  struct Launch {
    c10::OperatorHandle op;
    torch::jit::Stack inputs;
    Tensors outputs;
  };

  static CpuRecording*& current() {
    static CpuRecording* recording = nullptr;
    return recording;
  }

  /// The value with new handles to the same memory, which are also added to `tensors`.
  static c10::IValue aliased(const c10::IValue& value, Tensors& tensors) {
    if (value.isTensor()) {
      const Tensor& tensor = value.toTensor();
      if (!tensor.defined() || tensor.unsafeGetTensorImpl()->is_wrapped_number()) return value;
      return tensors.emplace_back(tensor.layout() == at::kStrided ? tensor.variable_data()
                                                                  : tensor);
    }
    if (!value.isList()) return value;
    c10::impl::GenericList list(value.toList().elementType());
    for (const c10::IValue& part : value.toListRef()) list.push_back(aliased(part, tensors));
    return list;
  }

  /// Memory that was there before gets its bytes back. New memory is left full of NaNs.
  void remember(const Tensors& tensors, bool is_new) {
    for (const Tensor& tensor : tensors) {
      if (!tensor.has_storage() || tensor.storage().nbytes() == 0) continue;
      auto* const bytes = static_cast<char*>(tensor.storage().mutable_data());
      const size_t size = tensor.storage().nbytes();
      memories_.emplace(bytes, is_new ? std::string(size, '\xff') : std::string(bytes, size));
    }
  }

  static void intercept(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
    const c10::impl::ExcludeDispatchKeyGuard once(kKey);
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    Launch launch{op, {}, {}};
    Tensors inputs;
    for (const auto& input : torch::jit::last(*stack, op.schema().arguments().size())) {
      launch.inputs.push_back(aliased(input, inputs));
    }
    current()->remember(inputs, /*is_new=*/false);
    op.callBoxed(stack);
    for (const auto& output : torch::jit::last(*stack, op.schema().returns().size())) {
      aliased(output, launch.outputs);
    }
    current()->remember(launch.outputs, /*is_new=*/true);
    current()->pieces_.back().push_back(std::move(launch));
  }

  void replay(size_t piece) {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    for (const Launch& launch : pieces_[piece]) {
      if (mentions(launch.op.schema().name(), "empty")) continue;
      torch::jit::Stack stack;
      Tensors inputs;
      for (const c10::IValue& input : launch.inputs) stack.push_back(aliased(input, inputs));
      launch.op.callBoxed(stack);
      Tensors outputs;
      for (const c10::IValue& output : stack) aliased(output, outputs);
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (!outputs[i].is_alias_of(launch.outputs[i])) launch.outputs[i].copy_(outputs[i]);
      }
    }
  }

  std::vector<std::vector<Launch>> pieces_;
  std::map<char*, std::string> memories_;
};

}  // namespace remedies
