#include "rules/why/tensor_origins.h"

#include "rules/reporter.h"
#include "rules/shape_notes.h"

namespace trainlint::rules::why {
namespace {

using analysis::Tensor;
using analysis::Tick;
using torch::Options;

std::string_view name_of(torch::Device device) {
  return std::array{"unknown", "CPU", "GPU"}.at(static_cast<size_t>(device));
}

std::string_view name_of(torch::Dtype dtype) {
  return std::array{"unknown", "bool", "integer", "fp16", "bf16", "fp32", "fp64"}.at(
      static_cast<size_t>(dtype));
}

std::string_view name_of(torch::Layout layout) {
  return std::array{"unknown", "not channels-last", "channels-last"}.at(
      static_cast<size_t>(layout));
}

/// Follows one property of a tensor back to where it got its value.
template <typename Property>
class Tracer {
 public:
  Tracer(const Facts& facts, Property analysis::Storage::* in_tensor,
         std::optional<Property> Options::* in_options)
      : facts_(facts), in_tensor_(in_tensor), in_options_(in_options) {}

  [[nodiscard]] Note trace(const Tensor& start, Tick tick) const {
    const Operation* reader = nullptr;
    for (const Tensor* tensor = &start;;) {
      if (tensor->owner != 0) return trace_weights(tensor->owner, tick);
      if (facts_.operation(tensor->origin).name.empty()) {
        return {reader != nullptr ? position_of(reader->site) : SourcePosition{},
                "as it came from a loader, a file or code that was not followed"};
      }
      reader = &facts_.operation(tensor->origin);
      tick = reader->tick;
      if (is_autocasts(*reader)) {
        return {position_of(reader->site), fmt::format("set by autocast in '{}'", reader->name)};
      }
      tensor = operand_like(*reader, start);
      if (tensor == nullptr) {
        return {position_of(reader->site), fmt::format("set by '{}'", reader->name)};
      }
    }
  }

 private:
  [[nodiscard]] bool is_autocasts(const Operation& operation) const {
    return std::is_same_v<Property, torch::Dtype> && operation.modes.autocast &&
           operation.policy() == torch::CastPolicy::kLower && is_half(operation.result.dtype);
  }

  [[nodiscard]] const Tensor* operand_like(const Operation& operation, const Tensor& wanted) const {
    const auto matches = [&](const Tensor& operand) {
      return operand.*in_tensor_ == wanted.*in_tensor_ && operand.origin < operation.result.origin;
    };
    if (operation.tensor_count == 0 || operation.does(Work::kFactory)) return nullptr;
    if (matches(operation.input)) return &operation.input;
    if (operation.has_weights && matches(operation.weights)) return &operation.weights;
    for (const analysis::OpId id : operation.operands) {
      if (matches(facts_.operation(id).result)) return &facts_.operation(id).result;
    }
    return nullptr;
  }

  [[nodiscard]] Note trace_weights(analysis::ObjectId module, Tick tick) const {
    for (const analysis::WeightChange& change : llvm::reverse(facts_.run().weight_changes)) {
      if (change.tick < tick && change.change.*in_options_ &&
          llvm::is_contained(change.modules, module)) {
        return {position_of(change.site), "set for the module's weights"};
      }
    }
    return {position_of(facts_.run().births[module].site), "as the module was built"};
  }

  const Facts& facts_;
  Property analysis::Storage::* in_tensor_;
  std::optional<Property> Options::* in_options_;
};

}  // namespace

WhyLines describe_tensor(const Facts& facts, std::string_view role, const Tensor& tensor, Tick tick,
                         uint8_t depth) {
  WhyLines lines;
  const auto describe = [&](std::string_view property, auto in_tensor, auto in_options) {
    const Note origin = Tracer(facts, in_tensor, in_options).trace(tensor, tick);
    lines.push_back(
        {depth,
         fmt::format("{} {}: {}, {}", role, property, name_of(tensor.*in_tensor), origin.message),
         origin.at});
  };
  describe("device", &Tensor::device, &Options::device);
  if (tensor.device == torch::Device::kUnknown) {
    lines.push_back({static_cast<uint8_t>(depth + 1),
                     facts.run().uses_gpu
                         ? "it counts as on the GPU, since the program uses one"
                         : "it counts as on the CPU, since the program uses no GPU"});
  }
  describe("dtype", &Tensor::dtype, &Options::dtype);
  describe("layout", &Tensor::layout, &Options::layout);
  if (tensor.shape() != analysis::Shape{}) {
    const Operation* source = source_of_shape(facts, tensor);
    const bool is_named = source != nullptr && !source->name.empty();
    lines.push_back({depth,
                     fmt::format("{} shape: {}{}", role, to_text(tensor),
                                 is_named ? fmt::format(", set by '{}'", source->name) : ""),
                     source != nullptr ? position_of(source->site) : SourcePosition{}});
  }
  if (tensor.strides != analysis::Strides::kUnknown) {
    constexpr std::array kNames{"unknown", "contiguous", "permuted", "with gaps"};
    lines.push_back({depth, fmt::format("{} strides: {}", role,
                                        kNames.at(static_cast<size_t>(tensor.strides)))});
  }
  if (tensor.loan != 0) {
    lines.push_back({depth, fmt::format("{} memory: borrowed by 'from_blob'", role),
                     position_of(facts.run().loans[tensor.loan].site)});
  } else if (tensor.is_sole_owner) {
    lines.push_back({depth, fmt::format("{} memory: its own, until the statement ends", role)});
  }
  return lines;
}

}  // namespace trainlint::rules::why
