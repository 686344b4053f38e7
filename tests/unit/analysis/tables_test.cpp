#include <gtest/gtest.h>

#include "analyzer/torch/layers.h"
#include "analyzer/torch/name_table.h"
#include "analyzer/torch/operators.h"
#include "analyzer/torch/properties.h"
#include "analyzer/torch/runtime.h"

namespace trainlint::torch {
namespace {

TEST(Operators, InPlaceFormsAndRanksShareAnEntry) {
  EXPECT_EQ(find_operator("relu_"), find_operator("relu"));
  EXPECT_EQ(find_operator("max_pool2d"), find_operator("max_pool"));
  EXPECT_NE(find_operator("conv1d")->layer, find_operator("conv2d")->layer);
  EXPECT_EQ(find_operator("no_such_operator"), nullptr);
}

TEST(Operators, AreFoundThroughTheirNamespaces) {
  EXPECT_EQ(find_function("torch::fft::rfft")->name, "fft_rfft");
  EXPECT_EQ(find_function("torch::linalg::inv")->name, "linalg_inv");
}

TEST(Operators, HaveACastPolicyOnlyInTheVersionsThatDo) {
  EXPECT_EQ(find_operator("interpolate")->policy_in({1, 13}), CastPolicy::kNone);
  EXPECT_EQ(find_operator("interpolate")->policy_in({}), CastPolicy::kFp32);
}

TEST(Constants, AreLibTorchsAlone) {
  EXPECT_EQ(find_constant("c10::kCUDA"), Options{.device = Device::kGpu});
  EXPECT_EQ(find_constant("c10::ScalarType::BFloat16"),
            (Options{.dtype = Dtype::kBf16, .element_bytes = 2}));
  EXPECT_EQ(find_constant("app::Backend::CUDA"), std::nullopt);
}

TEST(Modules, AreToldFromTheirOptions) {
  EXPECT_EQ(find_module("torch::nn::ConvTranspose2dImpl")->op, "conv_transpose2d");
  EXPECT_EQ(find_module("torch::nn::SiLUImpl")->op, "silu");
  EXPECT_FALSE(find_module("torch::nn::ConvOptions"));
  EXPECT_FALSE(find_module("app::LinearImpl"));
}

TEST(RuntimeCalls, SetEnabledDependsOnItsScope) {
  EXPECT_EQ(find_runtime_call("at::autocast::set_enabled"), RuntimeCall::kSetAutocast);
  EXPECT_EQ(find_runtime_call("c10::GradMode::set_enabled"), RuntimeCall::kSetGradMode);
  EXPECT_EQ(find_runtime_call("app::autocast::set_enabled"), std::nullopt);
}

TEST(Names, MatchWholeWords) {
  EXPECT_TRUE(is_one_of("to", "toType to"));
  EXPECT_FALSE(is_one_of("to", "toType into"));
  EXPECT_EQ(leaf_of("a::Box<b::Item>"), "Box<b::Item>");
}

}  // namespace
}  // namespace trainlint::torch
