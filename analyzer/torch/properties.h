#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace trainlint::torch {

/// kGpu includes a device that is chosen at run time.
enum class Device : uint8_t { kUnknown, kCpu, kGpu };
enum class Dtype : uint8_t { kUnknown, kBool, kInteger, kFp16, kBf16, kFloat, kDouble };
/// kContiguous stands for every layout that makes a convolution run in NCHW.
enum class Layout : uint8_t { kUnknown, kContiguous, kChannelsLast };

constexpr bool is_half(Dtype dtype) { return dtype == Dtype::kFp16 || dtype == Dtype::kBf16; }
constexpr bool is_whole(Dtype dtype) { return dtype == Dtype::kBool || dtype == Dtype::kInteger; }
constexpr bool is_full_precision(Dtype dtype) {
  return dtype == Dtype::kFloat || dtype == Dtype::kDouble;
}

/// An element type, with the width that Dtype leaves open for integers.
struct Element {
  Dtype dtype = Dtype::kUnknown;
  uint8_t bytes = 0;

  [[nodiscard]] bool is_known() const { return bytes != 0; }
  bool operator==(const Element&) const = default;
};

/// A TensorOptions, or one of its parts: a device, a dtype or a memory format.
struct Options {
  std::optional<Device> device;
  std::optional<Dtype> dtype;
  std::optional<Layout> layout;
  std::optional<bool> pinned;
  std::optional<bool> requires_grad;
  uint8_t element_bytes = 0;  ///< Known only where a constant names the dtype.
  bool may_be_cpu = false;    ///< The device is chosen at run time.

  [[nodiscard]] Element element() const { return {dtype.value_or(Dtype::kUnknown), element_bytes}; }

  /// These options with whatever `other` sets.
  [[nodiscard]] Options with(const Options& other) const;
  bool operator==(const Options&) const = default;
};

/// The meaning of a constant such as `torch::kCUDA` or `c10::MemoryFormat::ChannelsLast`.
std::optional<Options> find_constant(std::string_view qualified_name);

/// The device that a string such as "cuda:0" names.
Device parse_device(std::string_view text);

/// The dtype of an elementwise result. A result that may be half precision is given as half.
Dtype promote(Dtype left, Dtype right);

}  // namespace trainlint::torch
