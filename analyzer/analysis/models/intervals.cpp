#include "analyzer/analysis/models/intervals.h"

#include <llvm/ADT/ArrayRef.h>

#include <algorithm>

namespace trainlint::analysis {
namespace {

constexpr double kFewPasses = 20;
constexpr double kSmallChance = 0.05;

/// `left == right`, or `left < right`.
struct Comparison {
  const Scalar& left;
  const Scalar& right;
  const ir::Node* left_source = nullptr;
};

/// Nothing where the comparison is not of its kind.
using Recognized = std::optional<Rarity>;
using Recognizer = Recognized (*)(const Comparison&);

bool counts_passes(const Scalar& number) { return number.counter_of != 0 && number.read_by == 0; }

///     if (step % 100 == 0) {
///       log();
///     }
Recognized remainder_equals(const Comparison& test) {
  if (test.left.form != Form::kRemainder && test.right.form != Form::kRemainder) return {};
  return {{Reason::kRemainder, true}};
}

///     if (step * 100 / steps != (step - 1) * 100 / steps) {
///       show_progress();
///     }
Recognized quotient_changes(const Comparison& test) {
  if (test.left.form != Form::kQuotient || test.right.form != Form::kQuotient) return {};
  return {{Reason::kQuotientChange, false}};
}

///     const bool logs = step % 100 == 0;
///     if (logs == true)
///       log();
Recognized rare_flag_equals(const Comparison& test) {
  for (const auto& [flag, other] :
       {std::pair(&test.left, &test.right), std::pair(&test.right, &test.left)}) {
    if (is_firm(flag->rarity.reason) && other->constant && flag->counter_of == 0) {
      return *other->constant == 0 ? flag->rarity.negated() : flag->rarity;
    }
  }
  return {};
}

///     if (step == steps - 1) {
///       evaluate();
///     }
Recognized one_pass(const Comparison& test) {
  if (test.left.counter_of == 0 && test.right.counter_of == 0) return {};
  if (test.left.read_by != 0 || test.right.read_by != 0) return {};  // It compares data.
  return {{test.left.form == Form::kPlain ? Reason::kOnePass : Reason::kParticularPasses, true}};
}

///     if (now() - last_log > 10s) {
///       log();
///     }
Recognized elapsed_time(const Comparison& test) {
  if (test.left.is_time() == test.right.is_time()) return {};
  // A test against zero only guards a division.
  if (test.left.constant == 0 || test.right.constant == 0) return Rarity{};
  return {{Reason::kElapsedTime, test.right.is_time()}};
}

///     if (milestones.count(step) > 0) {
///       save();
///     }
Recognized rare_flag_is_positive(const Comparison& test) {
  if (test.left.constant != 0 || test.right.form != Form::kComparison) return {};
  return is_firm(test.right.rarity.reason) ? test.right.rarity : Rarity{};
}

///     if (step % 1000 < 5) {
///       profile();
///     }
Recognized remainder_is_small(const Comparison& test) {
  const bool is_left = test.left.form == Form::kRemainder;
  if (is_left == (test.right.form == Form::kRemainder)) return {};
  return {{Reason::kRemainder, is_left}};
}

///     if (step < 5) {
///       print_shapes();
///     }
Recognized first_passes(const Comparison& test) {
  const auto is_early = [](const Scalar& counter, const Scalar& limit) {
    return counts_passes(counter) && limit.constant && *limit.constant <= kFewPasses;
  };
  if (!is_early(test.left, test.right) && !is_early(test.right, test.left)) return {};
  return {{Reason::kFirstPasses, is_early(test.left, test.right)}};
}

///     if (step > steps - 3) {
///       print_samples();
///     }
Recognized last_passes(const Comparison& test) {
  const ir::Node* limit = test.left_source;
  const bool is_near_end = limit != nullptr && limit->kind == ir::Kind::kBinary &&
                           limit->name == "-" && limit->children[1].kind == ir::Kind::kNumber &&
                           limit->children[1].number <= kFewPasses;
  if (!is_near_end || !counts_passes(test.right)) return {};
  return {{Reason::kLastPasses, true}};
}

/// Also a guard against dividing by almost nothing.
///     if (uniform(engine) < 0.01) {
///       print_sample();
///     }
Recognized small_chance(const Comparison& test) {
  if (test.right.constant <= 0 || test.right.constant > kSmallChance) return {};
  return {{Reason::kSmallChance, true}};
}

///     if (boxes.size(0) == 0) {
///       return torch::zeros({1});
///     }
Recognized size_is_zero(const Comparison& test) {
  if (test.left.form != Form::kSize || test.right.constant != 0) return {};
  return {{Reason::kNoData, true}};
}

///     if (boxes.numel() > 0) {
///       loss += box_loss(boxes);
///     } else ...
Recognized size_is_positive(const Comparison& test) {
  if (test.left.constant != 0 || test.right.form != Form::kSize) return {};
  return {{Reason::kNoData, false}};
}

// The first that recognizes a comparison decides.
constexpr std::array kEqualities = {remainder_equals, quotient_changes, rare_flag_equals, one_pass,
                                    size_is_zero};
constexpr std::array kOrderings = {elapsed_time,    rare_flag_is_positive, remainder_is_small,
                                   first_passes,    last_passes,           small_chance,
                                   size_is_positive};

Rarity recognize(llvm::ArrayRef<Recognizer> recognizers, const Comparison& test) {
  for (const Recognizer recognizer : recognizers) {
    if (const Recognized rarity = recognizer(test)) return *rarity;
  }
  return {};
}

}  // namespace

Rarity recognize_interval(std::string_view op, const Scalar& left, const Scalar& right,
                          const ir::Node* right_source) {
  if (op == "==") return recognize(kEqualities, {left, right});
  if (op == "!=") return recognize(kEqualities, {left, right}).negated();
  return recognize(kOrderings, op.starts_with('<') ? Comparison{left, right}
                                                   : Comparison{right, left, right_source});
}

Rarity rarity_of_either(const Scalar& one, const Scalar& other) {
  // If one side seldom fails, so does the whole.
  for (const Scalar* side : {&one, &other}) {
    if (side->rarity.is_firmly(false)) return side->rarity;
  }
  for (const Scalar* side : {&one, &other}) {
    if (side->rarity.is_weakly(false)) return side->rarity;
  }
  // Beside an interval, another comparison picks a few more passes; a flag may hold on all:
  //   if (step % 100 == 0 || step + 1 >= steps) ...  // rare
  //   if (step % 100 == 0 || verbose) ...            // every pass
  for (const auto& [rare, rest] : {std::pair(&one, &other), std::pair(&other, &one)}) {
    if (rare->rarity.is_firmly(true) && rare->rarity.reason != Reason::kOnePass &&
        (rest->rarity.is_firmly(true) || rest->form == Form::kComparison)) {
      return rare->rarity;
    }
  }
  for (const auto& [rare, rest] : {std::pair(&one, &other), std::pair(&other, &one)}) {
    if (rare->rarity.is_firmly(true) &&
        (rest->rarity.is_firmly(true) || rest->form == Form::kComparison)) {
      return {Reason::kParticularPasses, true};
    }
  }
  const Reason weaker = std::min(one.rarity.reason, other.rarity.reason);
  return {weaker, weaker != Reason::kNone};
}

}  // namespace trainlint::analysis
