#include "analyzer/analysis/models/tensor_options.h"

#include "analyzer/analysis/models/tensors.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

using torch::is_one_of;

Device device_named_by(const Value& argument) {
  return argument.is<Text>() ? Device::kGpu : Device::kUnknown;
}

std::optional<Value> apply_options_call(const Options& self, std::string_view name,
                                        const Call& call) {
  if (call.arguments.empty()) {
    if (name == "device" || name == "type")
      return Options{.device = self.device.value_or(Device::kCpu)};
    if (name == "dtype" || name == "toScalarType") return Options{.dtype = self.dtype};
    if (name == "str")
      return Text{self.device == Device::kCpu ? std::optional("cpu") : std::nullopt};
    if (is_one_of(name, "is_cuda is_cpu is_mps")) {
      const bool on_host = self.device == Device::kCpu;
      return Value::number(name != "is_mps" && on_host == (name == "is_cpu") ? 1 : 0);
    }
    if (name == "requires_grad") return self.with({.requires_grad = true});
    if (name.starts_with("get_default_dtype")) return Options{.dtype = Dtype::kFloat};
    return std::nullopt;
  }
  const Options given = options_in(call.arguments);
  const bool flag = call.argument(0).constant().value_or(1) != 0;
  if (name == "device") {
    return self.with({.device = given.device.value_or(device_named_by(call.argument(0)))});
  }
  if (name == "dtype" || name == "Make")
    return self.with({.dtype = given.dtype.value_or(Dtype::kUnknown)});
  if (name == "pinned_memory") return self.with({.pinned = flag});
  if (name == "requires_grad") return self.with({.requires_grad = flag});
  if (is_one_of(name,
                "memory_format layout device_index typeMetaToScalarType scalarTypeToTypeMeta "
                "fromScalarType"))
    return self.with(given);
  return std::nullopt;
}

}  // namespace trainlint::analysis
