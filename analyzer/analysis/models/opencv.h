#pragma once

#include "analyzer/analysis/models/context.h"

// OpenCV's matrices, with its headers or without: their channels, element type and ownership.
namespace trainlint::analysis {

inline constexpr std::string_view kMatrixClass = "cv::Mat";

/// Whether the class only passes a matrix to a function, as `cv::_InputArray` does.
bool is_matrix_proxy(std::string_view class_name);
/// The value of a macro such as `CV_8UC3` whose header is missing.
std::optional<double> matrix_type_named(std::string_view macro);

Value construct_matrix(Context& context, llvm::ArrayRef<Operand> arguments);
/// Nothing for a function that is not OpenCV's.
Modelled call_opencv_function(Context& context, const Call& call);
Value call_matrix_method(Context& context, const Call& call);
Value matrix_field(Context& context, const Operand& matrix, std::string_view name);

}  // namespace trainlint::analysis
