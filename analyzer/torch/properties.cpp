#include "analyzer/torch/properties.h"

#include <algorithm>

#include "analyzer/torch/name_table.h"

namespace trainlint::torch {

Options Options::with(const Options& other) const {
  return {other.device ? other.device : device, other.dtype ? other.dtype : dtype,
          other.layout ? other.layout : layout, other.pinned ? other.pinned : pinned,
          other.requires_grad ? other.requires_grad : requires_grad};
}

std::optional<Options> find_constant(std::string_view qualified_name) {
  static const NameTable<Options> constants = {
      {{.device = Device::kGpu}, "CUDA HIP"},
      // The rules are about CUDA; what they say does not hold for other back ends.
      {{.device = Device::kCpu}, "CPU MPS XPU Meta Vulkan Metal"},
      {{.dtype = Dtype::kBool}, "Bool"},
      {{.dtype = Dtype::kInteger},
       "Byte Char Short Int Long UInt8 UInt16 UInt32 UInt64 Int8 Int16 Int32 Int64 U8 I8 I16 I32 "
       "I64"},
      {{.dtype = Dtype::kFp16}, "Half Float16 F16"},
      {{.dtype = Dtype::kBf16}, "BFloat16"},
      {{.dtype = Dtype::kFloat}, "Float Float32 F32"},
      {{.dtype = Dtype::kDouble}, "Double Float64 F64"},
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
