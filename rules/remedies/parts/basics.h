#pragma once

#include <torch/torch.h>

#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#define TRAINLINT_TORCH_AT_LEAST(major, minor) \
  (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= (major) * 100 + (minor))

namespace trainlint {
namespace detail {

using Tensors = std::vector<torch::Tensor>;

/// A pointer to a module, however the program holds it. It owns the module if the holder shares it.
template <typename Contained>
std::shared_ptr<Contained> module_pointer(const torch::nn::ModuleHolder<Contained>& holder) {
  return holder.ptr();
}
template <typename Module>
std::shared_ptr<Module> module_pointer(const std::shared_ptr<Module>& module) {
  return module;
}
template <typename Module>
std::shared_ptr<Module> module_pointer(Module* module) {
  return std::shared_ptr<Module>(std::shared_ptr<Module>(), module);
}
template <typename Module, typename Deleter>
std::shared_ptr<Module> module_pointer(const std::unique_ptr<Module, Deleter>& module) {
  return module_pointer(module.get());
}
template <typename Module,
          typename = std::enable_if_t<std::is_base_of<torch::nn::Module, Module>::value>>
std::shared_ptr<Module> module_pointer(Module& module) {
  return module_pointer(&module);
}

/// The device with its index, which 'kCUDA' alone leaves open.
inline torch::Device indexed(const torch::Device& device) {
  if (!device.is_cuda() || device.has_index()) return device;
  return c10::impl::VirtualGuardImpl(device.type()).getDevice();
}

inline c10::Stream current_stream(const torch::Device& device) {
  return c10::impl::VirtualGuardImpl(device.type()).getStream(device);
}

}  // namespace detail
}  // namespace trainlint
