#include "analyzer/analysis/models/scalars.h"

#include <cmath>

#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::is_one_of;

constexpr double kFewPasses = 20;
constexpr double kTinyLimit = 0.05;

Odds reversed(Odds odds) {
  if (odds == Odds::kEven) return odds;
  return odds == Odds::kRare ? Odds::kUsual : Odds::kRare;
}

Scalar scalar_of(const Operand& operand) {
  const auto* scalar = operand.value.as<Scalar>();
  Scalar result = scalar != nullptr ? *scalar : Scalar{};
  if (operand.place.size() == 1) result.add_source(operand.place.front());
  return result;
}

Scalar combined(const Scalar& left, const Scalar& right) {
  Scalar result{.counter_of = std::max(left.counter_of, right.counter_of),
                .reading = std::max(left.reading, right.reading),
                .interval = std::max(left.interval, right.interval),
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

Odds odds_of_equality(const Scalar& left, const Scalar& right) {
  if (left.is_remainder || right.is_remainder) return Odds::kRare;
  if (left.is_quotient && right.is_quotient) return Odds::kUsual;
  for (const auto& [flag, other] : {std::pair(&left, &right), std::pair(&right, &left)}) {
    if (flag->odds != Odds::kEven && other->constant && flag->counter_of == 0) {
      return *other->constant == 0 ? reversed(flag->odds) : flag->odds;
    }
  }
  return left.counter_of != 0 || right.counter_of != 0 ? Odds::kRare : Odds::kEven;
}

/// The odds of `small < large`.
Odds odds_of_less(const Scalar& small, const Scalar& large) {
  if (small.is_time() != large.is_time()) {
    if (small.constant == 0 || large.constant == 0) return Odds::kEven;
    return small.is_time() ? Odds::kUsual : Odds::kRare;
  }
  if (small.constant == 0 && large.is_comparison) return large.odds;
  if (small.is_remainder != large.is_remainder)
    return small.is_remainder ? Odds::kRare : Odds::kUsual;
  const auto is_early = [](const Scalar& counter, const Scalar& limit) {
    return counter.counter_of != 0 && counter.read_by == 0 && limit.constant &&
           *limit.constant <= kFewPasses;
  };
  if (is_early(small, large)) return Odds::kRare;
  return is_early(large, small) ? Odds::kUsual : Odds::kEven;
}

Scalar compare(Context& context, std::string_view op, const Scalar& left, const Scalar& right) {
  Scalar result = combined(left, right);
  if (op == "==" || op == "!=") {
    result.odds = odds_of_equality(left, right);
    result.is_one_pass = result.counter_of != 0 && !left.is_remainder && !right.is_remainder &&
                         !left.is_quotient && !left.is_comparison;
    if (op == "!=") result.odds = reversed(result.odds);
  } else {
    result.odds = op.starts_with('<') ? odds_of_less(left, right) : odds_of_less(right, left);
    // A small chance, or a guard against dividing by nothing.
    const std::optional<double> limit = (op.starts_with('<') ? right : left).constant;
    if (limit > 0 && limit <= kTinyLimit) result.when_signalled = true;
    if (result.interval != 0 && result.odds != Odds::kEven) {
      context.recorder.run().intervals[result.interval].is_compared = true;
    }
  }
  if (left.when_missing == false && right.constant == 0)
    result.when_missing = is_one_of(op, "== <=");
  // One that is made before any loop is a setting, like any other flag.
  result.is_comparison = context.recorder.innermost_loop() != 0;
  result.reading = result.interval = result.counter_of = 0;
  return result;
}

/// `i > n - 2` and the like.
bool is_in_last_passes(const Operand& counter, const Operand& limit) {
  const auto* number = counter.value.as<Scalar>();
  const ir::Node* bound = limit.node;
  return number != nullptr && number->counter_of != 0 && number->read_by == 0 && bound != nullptr &&
         bound->kind == ir::Kind::kBinary && bound->name == "-" &&
         bound->children[1].kind == ir::Kind::kNumber && bound->children[1].number <= kFewPasses;
}

template <typename Property>
std::optional<bool> same_known(std::optional<Property> one, std::optional<Property> other) {
  if (!one || !other || *one == Property::kUnknown || *other == Property::kUnknown) return {};
  return *one == *other;
}

/// Equality of things that are not numbers.
std::optional<Scalar> equality(const Operand& left, const Operand& right) {
  if (left.value.is<Null>() || right.value.is<Null>()) {
    return negation(presence_of(left.value.is<Null>() ? right : left));
  }
  for (const Operand* side : {&left, &right}) {
    const auto* found = side->value.as<Pointer>();
    if (found == nullptr || !(found->is_rarely_found || found->searched != 0)) continue;
    Scalar is_missing{.sources = {found->searched}, .when_missing = true};
    if (found->is_rarely_found) is_missing.odds = Odds::kUsual;
    is_missing.is_comparison = found->is_rarely_found;
    return is_missing;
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
  } else {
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
    if (const std::optional<Scalar> same = equality(left, right)) {
      return op == "==" ? *same : negation(*same);
    }
  }
  const bool compares = is_one_of(op, "== != < <= > >=");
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
  Scalar result = compares ? compare(context, op, a, b) : combined(a, b);
  if (a.constant && b.constant) {
    result.constant = fold(op, *a.constant, *b.constant, is_integral(left) && is_integral(right));
  }
  if (op.starts_with('>') && compares && result.odds == Odds::kEven &&
      is_in_last_passes(left, right)) {
    result.odds = Odds::kRare;
  }
  if (compares) return result;
  if (a.reading != 0 && b.reading != 0 && a.reading != b.reading && is_one_of(op, "+ -")) {
    return context.recorder.measure(a.reading, b.reading);
  }
  if (op == "&" && (a.is_comparison || b.is_comparison)) {
    return negation(disjunction(negation(a), negation(b)));
  }
  result.is_quotient = (op == "/" && a.counter_of != 0 && a.read_by == 0) ||
                       (op == "*" && (a.is_quotient || b.is_quotient));
  result.is_remainder = op == "%" || (op == "&" && result.counter_of != 0) ||
                        (is_one_of(op, "+ -") && (a.is_remainder || b.is_remainder));
  return result;
}

Scalar negation(Scalar test) {
  if (test.constant) test.constant = *test.constant == 0 ? 1 : 0;
  if (test.when_missing) test.when_missing = !*test.when_missing;
  if (test.when_signalled) test.when_signalled = !*test.when_signalled;
  test.odds = reversed(test.odds);
  return test;
}

Scalar disjunction(const Scalar& one, const Scalar& other) {
  if (other.constant) return *other.constant != 0 ? other : one;
  Scalar result = combined(one, other);
  result.is_comparison = true;
  result.when_missing = one.when_missing ? one.when_missing : other.when_missing;
  // A plain flag may hold on every pass. Another comparison beside an interval is usually one
  // more special pass.
  const auto is_occasional = [](const Scalar& test) {
    return test.odds == Odds::kRare || test.is_comparison;
  };
  if (one.odds == Odds::kUsual || other.odds == Odds::kUsual) {
    result.odds = Odds::kUsual;
    result.when_missing.reset();
  } else if (one.odds == Odds::kRare || other.odds == Odds::kRare) {
    result.odds = is_occasional(one) && is_occasional(other) ? Odds::kRare : Odds::kEven;
  }
  const auto is_seldom = [](const Scalar& test) {
    return test.odds == Odds::kRare || test.when_signalled == true;
  };
  if (one.when_signalled == false || other.when_signalled == false) {
    result.when_signalled = false;
  } else if (result.odds == Odds::kEven && is_seldom(one) && is_seldom(other)) {
    result.when_signalled = true;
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
  if (test.is_remainder) test.odds = Odds::kUsual;
  test.is_remainder = false;
  return test;
}

Scalar signal_of(const Operand& flag) {
  Scalar test = truth_of(flag);
  test.when_signalled = true;
  return test;
}

void note_shown(Context& context, const Value& value) {
  if (const auto* number = value.as<Scalar>(); number != nullptr && number->interval != 0) {
    context.recorder.run().intervals[number->interval].is_shown = true;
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
