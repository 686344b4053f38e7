#include "analyzer/analysis/shapes/sizing.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

Sizing::Sizing(Context& context, llvm::ArrayRef<Operand> operands, llvm::ArrayRef<Tensor> inputs,
               const Operation& operation, const Layer& layer)
    : context(context), operands(operands), inputs(inputs), operation(operation), layer_(layer) {
  if (!is_module()) {
    const Object* last = context.heap.first(operands.back().value);
    if (last != nullptr && torch::is_settings_class(last->library_class)) options_ = last;
    is_opaque_ = operands.back().value.is<Unknown>() ||
                 (options_ != nullptr && operands.back().value.objects().size() > 1);
    return;
  }
  const Object& module = context.heap[layer.module];
  options_ = context.heap.first(context.heap.read_field(layer.module, "options"));
  const auto is_unknown = [&](const Item& item) {
    return context.store.read(item.cell).is<Unknown>();
  };
  is_opaque_ = options_ == nullptr || module.module()->has_other_sizes ||
               !context.recorder.is_certain_here(module.born_in) ||
               (options_->items.size() == 1 && is_unknown(options_->items.front()));
}

int Sizing::spatial_rank() const {
  llvm::StringRef name = is_module() ? context.heap[layer_.module].library_class : operation.name;
  name.consume_back("Impl");
  return torch::has_rank_suffix(name) ? name[name.size() - 2] - '0' : 0;
}

std::optional<Value> Sizing::argument(const Parameter& parameter) const {
  if (is_opaque_) return Value{};
  if (options_ == nullptr) {
    return parameter.position < operands.size() ? std::optional(operands[parameter.position].value)
                                                : std::nullopt;
  }
  if (const CellId set = options_->field(parameter.option)) return context.store.read(set);
  if (parameter.item >= options_->items.size()) return std::nullopt;
  return context.store.read(options_->items[parameter.item].cell);
}

std::optional<int64_t> Sizing::integer(const Parameter& parameter,
                                       std::optional<int64_t> fallback) const {
  constexpr double kLargest = 1e15;
  const std::optional<Value> given = argument(parameter);
  if (!given) return fallback;
  const std::optional<double> constant = given->constant();
  return constant && std::abs(*constant) < kLargest ? std::optional(static_cast<int64_t>(*constant))
                                                    : std::nullopt;
}

std::optional<size_t> Sizing::axis(const Parameter& parameter, size_t rank,
                                   std::optional<int64_t> fallback) const {
  return wrap_axis(integer(parameter, fallback), rank);
}

std::optional<Numbers> Sizing::numbers(const Value& value) const {
  if (const auto* number = value.as<Scalar>()) return Numbers{*number};
  const Object* list = context.heap.first(value);
  if (list == nullptr || !list->is(ContainerKind::kSequence) || !list->has_exact_items ||
      value.objects().size() > 1) {
    return std::nullopt;
  }
  Numbers all;
  for (const Item& item : list->items)
    all.push_back(context.store.read(item.cell).or_default<Scalar>());
  return all;
}

std::optional<Numbers> Sizing::numbers(const Parameter& parameter) const {
  return numbers(argument(parameter).value_or(Value{}));
}

void Sizing::note(Misfit::Kind kind, const Tensor& first, const Tensor& second) const {
  Run& run = context.recorder.run();
  if (context.recorder.is_exploring() || context.open_guesses > 0) return;
  run.misfits.push_back({kind, static_cast<OpId>(run.operations.size()), first, second});
}

Shape Sizing::reject(Misfit::Kind kind, const Tensor& first, const Tensor& second) const {
  note(kind, first, second);
  return {};
}

Shape Sizing::reject(Misfit::Kind kind, const Shape& wanted) const {
  Tensor second;
  second.set_shape(wanted);
  return reject(kind, input(), second);
}

Dim dim_of(const Scalar& number) {
  return number.constant ? Dim::of(*number.constant) : Dim::named(number.symbol);
}

Scalar number_of(Dim dim) {
  return {.constant = dim.constant(), .form = Form::kSize, .symbol = dim.symbol()};
}

std::optional<size_t> wrap_axis(std::optional<double> axis, size_t rank) {
  const auto count = static_cast<double>(rank);
  if (!axis || *axis < -count || *axis >= count) return std::nullopt;
  return static_cast<size_t>(*axis < 0 ? *axis + count : *axis);
}

}  // namespace trainlint::analysis
