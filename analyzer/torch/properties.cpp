#include "analyzer/torch/properties.h"

#include <algorithm>

#include "analyzer/torch/name_table.h"

namespace trainlint::torch {

Options Options::with(const Options& other) const {
  return {other.device ? other.device : device,
          other.dtype ? other.dtype : dtype,
          other.layout ? other.layout : layout,
          other.pinned ? other.pinned : pinned,
          other.requires_grad ? other.requires_grad : requires_grad,
          other.dtype ? other.element_bytes : element_bytes,
          other.device ? other.may_be_cpu : may_be_cpu};
}

std::optional<Options> find_constant(std::string_view qualified_name) {
  static const NameTable<Options> constants = {
      {{.device = Device::kGpu}, "CUDA HIP"},
      // The rules are about CUDA; what they say does not hold for other back ends.
      {{.device = Device::kCpu}, "CPU MPS XPU Meta Vulkan Metal"},
      {{.dtype = Dtype::kBool, .element_bytes = 1}, "Bool"},
      {{.dtype = Dtype::kInteger, .element_bytes = 1}, "Byte Char UInt8 Int8 U8 I8"},
      {{.dtype = Dtype::kInteger, .element_bytes = 2}, "Short UInt16 Int16 I16"},
      {{.dtype = Dtype::kInteger, .element_bytes = 4}, "Int UInt32 Int32 I32"},
      {{.dtype = Dtype::kInteger, .element_bytes = 8}, "Long UInt64 Int64 I64"},
      {{.dtype = Dtype::kFp16, .element_bytes = 2}, "Half Float16 F16"},
      {{.dtype = Dtype::kBf16, .element_bytes = 2}, "BFloat16"},
      {{.dtype = Dtype::kFloat, .element_bytes = 4}, "Float Float32 F32"},
      {{.dtype = Dtype::kDouble, .element_bytes = 8}, "Double Float64 F64"},
      {{.dtype = Dtype::kUnknown}, "ComplexFloat ComplexDouble ComplexHalf"},
      {{.layout = Layout::kChannelsLast}, "ChannelsLast ChannelsLast3d"},
      {{.layout = Layout::kContiguous}, "Contiguous"},
      {{}, "Preserve Strided Sparse"},
  };
  if (!is_libtorch_name(qualified_name)) return std::nullopt;
  std::string_view name = leaf_of(qualified_name);
  if (name.starts_with('k')) name.remove_prefix(1);
  const Options* found = constants.find(name);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

Device parse_device(std::string_view text) {
  return text.starts_with("cuda") ? Device::kGpu : Device::kCpu;
}

Dtype promote(Dtype left, Dtype right) {
  if (left != Dtype::kUnknown && right != Dtype::kUnknown) return std::max(left, right);
  const Dtype known = std::max(left, right);
  return known >= Dtype::kFp16 ? known : Dtype::kUnknown;
}

}  // namespace trainlint::torch
