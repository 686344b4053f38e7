#include "runtime_probe/analysis/kernels.h"

#include <algorithm>
#include <initializer_list>

namespace trainlint::probe::kernels {
namespace {

constexpr size_t kShortNameLength = 96;

bool has(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

/// cuBLAS's "nvjet_sm90_tst_..." kernels spell their input type with the first of three letters.
Precision nvjet_precision(std::string_view name) {
  name.remove_prefix(name.find('_') + 1);
  if (name.starts_with("sm")) {
    name.remove_prefix(name.find('_') + 1);
  }
  if (name.starts_with('s')) {
    return Precision::kTf32;
  }
  return name.starts_with('t') || name.starts_with('h') ? Precision::kHalf : Precision::kUnknown;
}

}  // namespace

bool is_conv(std::string_view name) {
  return has(name, {"fprop", "dgrad", "wgrad", "convolve", "Convolution", "conv2d", "conv3d",
                    "conv_depthwise", "winograd", "scudnn", "884cudnn", "1688cudnn", "816cudnn",
                    "fft2d_r2c"}) &&
         !has(name, {"init_device_workspace"});
}

bool is_matmul(std::string_view name) {
  // cuDNN multiplies complex matrices for a convolution by FFT.
  return has(name, {"gemm", "Gemm", "nvjet_"}) && !is_conv(name) && !has(name, {"fmha", "_cf32"});
}

bool is_matmul_or_conv(std::string_view name) {
  return is_matmul(name) || is_conv(name) ||
         has(name, {"gemv", "fmha", "flash_fwd", "flash_bwd", "_sdpa_", "RNN_blockPersist"});
}

Precision precision(std::string_view name) {
  if (name.starts_with("nvjet_")) {
    return nvjet_precision(name);
  }
  if (has(name, {"bf16", "f16", "fp16", "half", "Half", "bfloat16", "BFloat16", "hgemm", "_h884",
                 "_h1688", "_h16816"})) {
    return Precision::kHalf;
  }
  if (has(name, {"tf32", "tfloat32", "s1688gemm"})) {
    return Precision::kTf32;
  }
  if (has(name, {"f64", "dgemm", "d884", "double"})) {
    return Precision::kFp64;
  }
  return has(name, {"f32", "sgemm", "scudnn", "float"}) ? Precision::kFp32 : Precision::kUnknown;
}

bool is_cast(std::string_view name) {
  return has(name, {"copy_kernel_cuda"}) && !has(name, {"nocast<at::native::direct_copy"});
}

bool is_elementwise(std::string_view name) { return has(name, {"elementwise_kernel"}); }

bool is_softmax(std::string_view name) { return has(name, {"softmax", "SoftMax"}); }

bool is_group_norm(std::string_view name) { return has(name, {"GroupNorm", "ComputeFusedParams"}); }

bool is_inference_norm(std::string_view name) { return has(name, {"bn_fw_inf"}); }

bool stays_fp32_under_autocast(std::string_view name) {
  return is_softmax(name) || is_group_norm(name) ||
         has(name, {"layer_norm", "GammaBeta", "nll_loss", "embedding", "reduce_kernel"});
}

bool converts_to_channels_last(std::string_view name) { return has(name, {"nchwToNhwc"}); }

bool converts_from_channels_last(std::string_view name) { return has(name, {"nhwcToNchw"}); }

bool converts_layout(std::string_view name) {
  return converts_to_channels_last(name) || converts_from_channels_last(name);
}

bool reads_channels_last(std::string_view name) {
  return has(name, {"nhwc", "NHWC", "Nhwc", "ndhwc", "NDHWC"});
}

bool is_nchw_only(std::string_view name) {
  return has(name, {"_1C11_", "_nchw<", "batch_norm_collect_statistics_kernel",
                    "batch_norm_transform_input_kernel", "batch_norm_backward_kernel"}) &&
         !reads_channels_last(name);
}

std::string short_name(std::string_view name) {
  std::string text(name);
  for (const std::string_view noise :
       {"void ", "at::native::", "(anonymous namespace)::", "(at::TensorIteratorBase&)",
        "c10::", "binary_internal::", "engines_precompiled::"}) {
    for (size_t at = 0; (at = text.find(noise, at)) != std::string::npos;) {
      text.erase(at, noise.size());
    }
  }
  if (const size_t parameters = text.find(">("); parameters != std::string::npos) {
    text.resize(parameters + 1);
  }
  return text.size() > kShortNameLength ? text.substr(0, kShortNameLength - 3) + "..." : text;
}

}  // namespace trainlint::probe::kernels
