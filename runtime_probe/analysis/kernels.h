#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// What a kernel of LibTorch, cuBLAS or cuDNN does, as far as its name tells.
namespace trainlint::probe::kernels {

enum class Precision : uint8_t { kUnknown, kHalf, kTf32, kFp32, kFp64 };

/// A matrix product, a convolution or attention.
bool is_matmul_or_conv(std::string_view name);
/// A plain matrix product: what LibTorch's TF32 setting for matmuls governs.
bool is_matmul(std::string_view name);
bool is_conv(std::string_view name);
Precision precision(std::string_view name);

bool is_cast(std::string_view name);
bool is_elementwise(std::string_view name);
bool is_softmax(std::string_view name);
/// Of group norm, which channels-last slows.
bool is_group_norm(std::string_view name);
/// Batch norm with fixed statistics.
bool is_inference_norm(std::string_view name);
bool stays_fp32_under_autocast(std::string_view name);

bool converts_to_channels_last(std::string_view name);
bool converts_from_channels_last(std::string_view name);
bool converts_layout(std::string_view name);
bool reads_channels_last(std::string_view name);
/// A norm or pooling kernel that is used only for NCHW tensors.
bool is_nchw_only(std::string_view name);

/// Short enough for a table.
std::string short_name(std::string_view name);

}  // namespace trainlint::probe::kernels
