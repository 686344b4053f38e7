#pragma once

#include <optional>
#include <string_view>

#include "analyzer/analysis/models/tensor_operators.h"

namespace trainlint::analysis {

using Numbers = llvm::SmallVector<Scalar, kMostDims>;

/// One application of an operator, as a shape function sees it.
class Sizing {
 public:
  /// `inputs` are the tensors among the operands.
  Sizing(Context& context, llvm::ArrayRef<Operand> operands, llvm::ArrayRef<Tensor> inputs,
         const Operation& operation, const Layer& layer);

  Context& context;
  const llvm::ArrayRef<Operand> operands;
  const llvm::ArrayRef<Tensor> inputs;
  const Operation& operation;

  [[nodiscard]] const Tensor& input() const { return operation.input; }
  [[nodiscard]] bool is_module() const { return layer_.module != 0; }
  /// 2 for `conv2d` and `MaxPool2d`; 0 if the name does not say.
  [[nodiscard]] int spatial_rank() const;

  /// Where an argument stands in each of LibTorch's ways of passing it.
  struct Parameter {
    size_t position = SIZE_MAX;  ///< In ATen's function.
    std::string_view option;     ///< The setter of an `...Options` class.
    size_t item = SIZE_MAX;      ///< In that class's constructor.
  };

  /// Nothing if it has its default.
  [[nodiscard]] std::optional<Value> argument(const Parameter& parameter) const;
  /// Nothing if it is no constant.
  [[nodiscard]] std::optional<int64_t> integer(const Parameter& parameter,
                                               std::optional<int64_t> fallback = {}) const;
  /// As an index from the front, among `rank` axes.
  [[nodiscard]] std::optional<size_t> axis(const Parameter& parameter, size_t rank,
                                           std::optional<int64_t> fallback = {}) const;
  /// One number or a list of them. Nothing if not even their count is known.
  [[nodiscard]] std::optional<Numbers> numbers(const Value& value) const;
  [[nodiscard]] std::optional<Numbers> numbers(const Parameter& parameter) const;

  /// Writes down that the operands do not go together, and gives the shape to go on with.
  [[nodiscard]] Shape reject(Misfit::Kind kind, const Tensor& first, const Tensor& second) const;
  [[nodiscard]] Shape reject(Misfit::Kind kind, const Shape& wanted) const;
  void note(Misfit::Kind kind, const Tensor& first, const Tensor& second) const;

 private:
  const Layer& layer_;
  const Object* options_ = nullptr;
  bool is_opaque_ = false;  ///< Any argument may be among those that were not understood.
};

Dim dim_of(const Scalar& number);
Scalar number_of(Dim dim);
/// As an index from the front; nothing if it is out of range.
std::optional<size_t> wrap_axis(std::optional<double> axis, size_t rank);

}  // namespace trainlint::analysis
