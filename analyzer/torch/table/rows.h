#pragma once

#include <array>
#include <span>

#include "analyzer/torch/operators.h"

// The table of LibTorch's operators: one row each, sorted by name within its file.
// tests/unit/analysis/operator_table_test.cpp compares the rows with LibTorch's headers.
namespace trainlint::torch::table {

using enum CastPolicy;
using enum ShapeRule;
using enum WaitsWhen;
using enum Work;

std::span<const Operator> arithmetic_rows();
std::span<const Operator> linear_algebra_rows();
/// Layers, activations, pools and losses.
std::span<const Operator> network_rows();
/// Factories, views, copies and raw access.
std::span<const Operator> storage_rows();

}  // namespace trainlint::torch::table
