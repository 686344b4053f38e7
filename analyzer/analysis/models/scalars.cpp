#include "analyzer/analysis/models/scalars.h"

#include <cmath>

#include "analyzer/analysis/models/intervals.h"
#include "analyzer/analysis/models/tensor_queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::is_one_of;

Scalar scalar_of(const Operand& operand) {
  const auto* scalar = operand.value.as<Scalar>();
  Scalar result = scalar != nullptr ? *scalar : Scalar{};
  if (operand.place.size() == 1) result.add_source(operand.place.front());
  return result;
}

Scalar combined(const Scalar& left, const Scalar& right) {
  Scalar result{.counter_of = std::max(left.counter_of, right.counter_of),
                .reading = std::max(left.reading, right.reading),
                .duration = std::max(left.duration, right.duration),
                .read_by = std::max(left.read_by, right.read_by),
                .sources = left.sources};
  for (const CellId source : right.sources) result.add_source(source);
  return result;
}

std::optional<double> fold(std::string_view op, double a, double b, bool integral) {
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "/" && b != 0) return integral ? std::trunc(a / b) : a / b;
  if (op == "%" && b != 0) return std::fmod(a, b);
  constexpr double kLargestBits = 1e15;
  if (is_one_of(op, "& |") && integral && std::min(a, b) >= 0 && std::max(a, b) < kLargestBits) {
    const auto [x, y] = std::pair(static_cast<uint64_t>(a), static_cast<uint64_t>(b));
    return static_cast<double>(op == "&" ? x & y : x | y);
  }
  if (op == "<<") return a * std::exp2(b);
  if (op == ">>") return std::floor(a / std::exp2(b));
  if (op == "==") return a == b;
  if (op == "!=") return a != b;
  if (op == "<") return a < b;
  if (op == "<=") return a <= b;
  if (op == ">") return a > b;
  if (op == ">=") return a >= b;
  return std::nullopt;
}

Scalar compare(Context& context, std::string_view op, const Scalar& left, const Scalar& right,
               const ir::Node* right_source) {
  Scalar result = combined(left, right);
  result.rarity = recognize_interval(op, left, right, right_source);
  if (result.duration != 0 && is_firm(result.rarity.reason) && !is_one_of(op, "== !=")) {
    context.recorder.run().durations[result.duration].is_compared = true;
  }
  if (left.when_missing == false && right.constant == 0)
    result.when_missing = is_one_of(op, "== <=");
  // A comparison that is made before any loop is a setting, like any other flag.
  if (context.recorder.innermost_loop() != 0) result.form = Form::kComparison;
  result.reading = result.duration = result.counter_of = 0;
  return result;
}

template <typename Property>
std::optional<bool> same_known(std::optional<Property> one, std::optional<Property> other) {
  if (!one || !other || *one == Property::kUnknown || *other == Property::kUnknown) return {};
  return *one == *other;
}

/// Equality of things that are not numbers.
std::optional<Scalar> equality(Context& context, const Operand& left, const Operand& right) {
  if (left.value.is<Null>() || right.value.is<Null>()) {
    return negation(presence_of(left.value.is<Null>() ? right : left));
  }
  for (const Operand* side : {&left, &right}) {
    const auto* found = side->value.as<Pointer>();
    if (found == nullptr || !(found->is_found.is_known() || found->searched != 0)) continue;
    return Scalar{.sources = {found->searched},
                  .form = found->is_found.is_known() ? Form::kComparison : Form::kPlain,
                  .rarity = found->is_found.negated(),
                  .when_missing = true};
  }
  std::optional<bool> same;
  if (left.value.is<Options>() && right.value.is<Options>()) {
    const Options& one = *left.value.as<Options>();
    const Options& other = *right.value.as<Options>();
    same = same_known(one.device, other.device);
    // Half may stand for "half or not", and kInteger for several types.
    const auto is_exact = [](std::optional<Dtype> dtype) {
      return dtype && is_full_precision(*dtype);
    };
    if (!same && is_exact(one.dtype) && is_exact(other.dtype)) same = one.dtype == other.dtype;
  } else if (left.value.is<Text>() && right.value.is<Text>()) {
    const auto one = left.value.as<Text>()->constant;
    const auto other = right.value.as<Text>()->constant;
    if (one && other) same = one == other;
  } else if (same = are_same_sizes(context, left.value, right.value); !same) {
    return std::nullopt;
  }
  return same ? Scalar{.constant = *same ? 1 : 0} : Scalar{};
}

bool is_integral(const Operand& operand) {
  const ir::TypeKind kind = operand.type != nullptr ? operand.type->kind : ir::TypeKind::kUnknown;
  if (kind != ir::TypeKind::kUnknown) return kind != ir::TypeKind::kFloating;
  const double constant = operand.value.constant().value_or(0);
  return constant == std::trunc(constant);
}

}  // namespace

Value apply_scalar_operator(Context& context, std::string_view op, const Operand& left,
                            const Operand& right) {
  if (op == "==" || op == "!=") {
    if (const std::optional<Scalar> same = equality(context, left, right)) {
      return op == "==" ? *same : negation(*same);
    }
  }
  const bool compares = is_one_of(op, "== != < <= > >=");
  if (!compares && (left.value.is<Image>() || right.value.is<Image>())) return {};
  if (!compares && left.value.is<Pointer>())
    return right.value.is<Pointer>() ? Value{} : left.value;
  if (!compares && (left.value.is<Text>() || right.value.is<Text>())) {
    // A device's name keeps its meaning when an index is appended.
    const auto* start = left.value.as<Text>();
    return start != nullptr && start->constant == "cuda:" ? *start : Text{};
  }
  const Scalar a = scalar_of(left);
  const Scalar b = scalar_of(right);
  if (op == "%" && b.constant == 1) return Value::number(0);
  Scalar result = compares ? compare(context, op, a, b, right.node) : combined(a, b);
  if (a.constant && b.constant) {
    result.constant = fold(op, *a.constant, *b.constant, is_integral(left) && is_integral(right));
  }

  if (compares) return result;
  if (a.reading != 0 && b.reading != 0 && a.reading != b.reading && is_one_of(op, "+ -")) {
    return context.recorder.measure(a.reading, b.reading);
  }
  const auto either_is = [&](Form form) { return a.form == form || b.form == form; };
  if (op == "&" && either_is(Form::kComparison)) {
    return negation(disjunction(negation(a), negation(b)));
  }
  if ((op == "/" && a.counter_of != 0 && a.read_by == 0) ||
      (op == "*" && either_is(Form::kQuotient))) {
    result.form = Form::kQuotient;
  } else if (op == "%" || (op == "&" && result.counter_of != 0) ||
             (is_one_of(op, "+ -") && either_is(Form::kRemainder))) {
    result.form = Form::kRemainder;
  }
  return result;
}

Scalar negation(Scalar test) {
  if (test.constant) test.constant = *test.constant == 0 ? 1 : 0;
  if (test.when_missing) test.when_missing = !*test.when_missing;
  test.rarity = test.rarity.negated();
  return test;
}

Scalar disjunction(const Scalar& one, const Scalar& other) {
  if (other.constant) return *other.constant != 0 ? other : one;
  Scalar result = combined(one, other);
  result.form = Form::kComparison;
  result.rarity = rarity_of_either(one, other);
  if (!result.rarity.is_firmly(false)) {
    result.when_missing = one.when_missing ? one.when_missing : other.when_missing;
  }
  return result;
}

Scalar presence_of(const Operand& operand) {
  if (operand.value.is<Null>()) return {.constant = 0};
  const bool is_known =
      operand.value.is<Objects>() || operand.value.is<Tensor>() || operand.value.is<Pointer>();
  if (is_known && !operand.value.may_be_null) return {.constant = 1};
  Scalar test{.when_missing = false};
  if (operand.place.size() == 1) test.add_source(operand.place.front());
  return test;
}

Scalar truth_of(const Operand& operand) {
  const bool is_wrapped = operand.type != nullptr && operand.type->wrapper != ir::Wrapper::kNone;
  if (is_wrapped || operand.value.is<Null>() ||
      (operand.value.may_be_null && !operand.value.is<Scalar>())) {
    return presence_of(operand);
  }
  Scalar test = scalar_of(operand);
  if (test.form == Form::kRemainder) {
    test.rarity = {Reason::kRemainder, false};
    test.form = Form::kPlain;
  }
  return test;
}

Scalar signal_of(const Operand& flag) {
  Scalar test = truth_of(flag);
  if (!is_firm(test.rarity.reason)) test.rarity = {Reason::kRequest, true};
  return test;
}

void note_shown(Context& context, const Value& value) {
  if (const auto* number = value.as<Scalar>(); number != nullptr && number->duration != 0) {
    context.recorder.run().durations[number->duration].is_shown = true;
  }
}

Scalar derived_from(llvm::ArrayRef<Operand> operands) {
  Scalar result;
  for (const Operand& operand : operands) {
    if (operand.value.is<Scalar>()) result = combined(result, scalar_of(operand));
  }
  return result;
}

}  // namespace trainlint::analysis
