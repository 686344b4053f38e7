#include "analyzer/analysis/models/tensor_options.h"

#include "analyzer/analysis/models/tensors.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

namespace {

const Options& self_of(const Call& call) { return *call.self.value.as<Options>(); }
bool flag_of(const Call& call) { return call.argument(0).constant().value_or(1) != 0; }

Modelled get_device(Context& /*context*/, const Call& call) {
  return Options{.device = self_of(call).device.value_or(Device::kCpu)};
}

Modelled get_dtype(Context& /*context*/, const Call& call) {
  return Options{.dtype = self_of(call).dtype};
}

Modelled get_default_dtype(Context& /*context*/, const Call& /*call*/) {
  return Options{.dtype = Dtype::kFloat};
}

Modelled device_name(Context& /*context*/, const Call& call) {
  return Text{self_of(call).device == Device::kCpu ? std::optional("cpu") : std::nullopt};
}

template <bool asks_for_cpu>
Modelled is_on(Context& /*context*/, const Call& call) {
  return Value::number((self_of(call).device == Device::kCpu) == asks_for_cpu ? 1 : 0);
}

Modelled is_on_other_device(Context& /*context*/, const Call& /*call*/) { return Value::number(0); }

Modelled set_device(Context& /*context*/, const Call& call) {
  const Device device =
      options_in(call.arguments).device.value_or(device_named_by(call.argument(0)));
  return self_of(call).with(
      {.device = device, .may_be_cpu = options_in(call.arguments).may_be_cpu});
}

Modelled set_dtype(Context& /*context*/, const Call& call) {
  const Element element = options_in(call.arguments).element();
  return self_of(call).with({.dtype = element.dtype, .element_bytes = element.bytes});
}

Modelled set_pinned(Context& /*context*/, const Call& call) {
  return self_of(call).with({.pinned = flag_of(call)});
}

Modelled set_requires_grad(Context& /*context*/, const Call& call) {
  return self_of(call).with({.requires_grad = flag_of(call)});
}

Modelled set_given(Context& /*context*/, const Call& call) {
  return self_of(call).with(options_in(call.arguments));
}

}  // namespace

Device device_named_by(const Value& argument) {
  return argument.is<Text>() ? Device::kGpu : Device::kUnknown;
}

Modelled apply_options_call(Context& context, const Call& call) {
  static const Models without_arguments = {
      {get_device, "device type"},
      {get_dtype, "dtype toScalarType"},
      {get_default_dtype, "get_default_dtype get_default_dtype_as_scalartype"},
      {device_name, "str"},
      {is_on<true>, "is_cpu"},
      {is_on<false>, "is_cuda"},
      {is_on_other_device, "is_mps"},
      {set_requires_grad, "requires_grad"},
  };
  static const Models with_arguments = {
      {set_device, "device"},
      {set_dtype, "dtype Make"},
      {set_pinned, "pinned_memory"},
      {set_requires_grad, "requires_grad"},
      {set_given,
       "memory_format layout device_index typeMetaToScalarType scalarTypeToTypeMeta "
       "fromScalarType"},
  };
  return apply_model(call.arguments.empty() ? without_arguments : with_arguments, context, call);
}

}  // namespace trainlint::analysis
