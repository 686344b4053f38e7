#include "analyzer/optimize/value_check.h"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace trainlint::optimize {
namespace {

// Shares of a value's size.
constexpr double kSame = 1e-6;
constexpr double kAlmostSame = 1e-5;
constexpr double kDeparture = 0.01;
constexpr double kRounding = 0.02;
constexpr double kLowPrecision = 0.05;

// Rounding errors take some steps to grow. Later on, one may tip a choice, such as a sampled
// action.
constexpr size_t kEarlySteps = 10;
constexpr size_t kStretches = 4;
// Three seeds show only a part of the spread, so this much of it is allowed on either side.
constexpr double kSpreadsAllowed = 1.5;
// A GAN has three losses a step. The closures of L-BFGS come in any number.
constexpr size_t kMostValuesPerStep = 8;

bool all_finite(const Values& values) {
  return llvm::all_of(values, [](const std::vector<double>& step) {
    return llvm::all_of(step, [](double value) { return std::isfinite(value); });
  });
}

struct Interval {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void add(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  [[nodiscard]] double width() const { return high - low; }
};

}  // namespace

/// One changed run against the runs of the original, at one place in the step.
class ValueCheck::Comparison {
 public:
  Comparison(const ValueCheck& check, unsigned seed, const Values& values, size_t steps,
             size_t place)
      : check_(check),
        twin_(std::ranges::find(check.originals_, seed, &Run::seed)->values),
        values_(values),
        place_(place) {
    const auto has_place = [&](const Values& run, size_t step) { return place < run[step].size(); };
    for (const size_t step : llvm::seq(steps)) {
      const auto has_it = [&](const Run& run) { return has_place(run.values, step); };
      if (has_place(values, step) && llvm::all_of(check.originals_, has_it)) steps_.push_back(step);
    }
  }

  [[nodiscard]] Objection judge(Changes changes) const {
    if (steps_.empty()) return {};
    const double tolerance = changes >= Changes::kPrecision ? kLowPrecision : kRounding;
    const auto first_over = [&](double limit) {
      const auto step =
          llvm::find_if(steps_, [&](size_t at) { return share(values_, at) > limit; });
      return step != steps_.end() ? *step : SIZE_MAX;
    };
    if (changes == Changes::kNothing && check_.is_deterministic()) {
      const size_t step = first_over(kSame);
      return {step == SIZE_MAX ? "" : differs_at(step) + ", though it should keep the numbers"};
    }
    const size_t step = first_over(kAlmostSame);
    if (changes != Changes::kState && step < kEarlySteps && repeats_through(step)) {
      if (step == 0 && share(values_, step) > tolerance) return {differs_at(step), true};
      if (step > 0 && share(values_, step) > kDeparture) {
        return {differs_at(step) + ", which is too sudden for rounding", true};
      }
    }
    return judge_by_spread(tolerance);
  }

 private:
  /// A mean may be near zero by chance, so the step's largest value sets the scale.
  [[nodiscard]] double size_at(size_t step) const {
    double size = std::numeric_limits<double>::min();
    for (const Run& run : check_.originals_) {
      for (const double value : run.values[step]) size = std::max(size, std::abs(value));
    }
    return size;
  }

  /// How far a run is from the twin.
  [[nodiscard]] double share(const Values& run, size_t step) const {
    return std::abs(run[step][place_] - twin_[step][place_]) / size_at(step);
  }

  /// Whether the original, run twice with one seed, had hardly drifted by then. Few GPU programs
  /// repeat exactly, and one that shuffles by the clock does not repeat at all.
  [[nodiscard]] bool repeats_through(size_t last) const {
    return llvm::all_of(check_.originals_, [&](const Run& run) {
      const Values& first = std::ranges::find(check_.originals_, run.seed, &Run::seed)->values;
      return llvm::all_of(steps_, [&](size_t step) {
        return step > last || std::abs(run.values[step][place_] - first[step][place_]) <=
                                  kAlmostSame * size_at(step);
      });
    });
  }

  [[nodiscard]] std::string differs_at(size_t step) const {
    return fmt::format("the {} of step {} is {:.7g} in place of {:.7g}", check_.noun_, step + 1,
                       values_[step][place_], twin_[step][place_]);
  }

  [[nodiscard]] llvm::ArrayRef<size_t> stretch(size_t index, size_t count) const {
    const size_t begin = steps_.size() * index / count;
    return llvm::ArrayRef(steps_).slice(begin, (steps_.size() * (index + 1) / count) - begin);
  }

  template <typename Value>
  static double mean(llvm::ArrayRef<size_t> steps, const Value& value_at) {
    double sum = 0;
    for (const size_t step : steps) sum += value_at(step);
    return sum / static_cast<double>(steps.size());
  }

  [[nodiscard]] double mean_of(const Values& run, llvm::ArrayRef<size_t> steps) const {
    return mean(steps, [&](size_t step) { return run[step][place_]; });
  }

  [[nodiscard]] Objection judge_by_spread(double tolerance) const {
    const size_t count = std::min(kStretches, steps_.size());
    std::vector<Interval> spreads(count);
    for (const size_t index : llvm::seq(count)) {
      for (const Run& run : check_.originals_) {
        spreads[index].add(mean_of(run.values, stretch(index, count)));
      }
    }
    for (const size_t index : llvm::seq(count)) {
      // A few seeds may agree by chance in one stretch, and then hardly in the next too.
      const Interval& spread = spreads[index];
      const double nearby = (spreads[index - std::min<size_t>(index, 1)].width() + spread.width() +
                             spreads[std::min(index + 1, count - 1)].width()) /
                            3;
      const llvm::ArrayRef<size_t> steps = stretch(index, count);
      const double margin = (kSpreadsAllowed * std::max(spread.width(), nearby)) +
                            (tolerance * mean(steps, [&](size_t step) { return size_at(step); }));
      const double value = mean_of(values_, steps);
      if (value < spread.low - margin || value > spread.high + margin) {
        return {
            fmt::format("the mean {} of steps {} to {} is {:.4g}, where the original has {:.4g} "
                        "to {:.4g} by its seed",
                        check_.noun_, steps.front() + 1, steps.back() + 1, value, spread.low,
                        spread.high),
            true};
      }
    }
    return {};
  }

  const ValueCheck& check_;
  const Values& twin_;  ///< The original with the same seed.
  const Values& values_;
  size_t place_;
  std::vector<size_t> steps_;  ///< Those in which every run has a value at this place.
};

void ValueCheck::add_original(unsigned seed, Values values) {
  originals_.push_back({seed, std::move(values)});
}

size_t ValueCheck::steps() const {
  size_t steps = originals_.empty() ? 0 : SIZE_MAX;
  for (const Run& run : originals_) steps = std::min(steps, run.values.size());
  return steps;
}

size_t ValueCheck::seeds() const {
  std::set<unsigned> seeds;
  for (const Run& run : originals_) seeds.insert(run.seed);
  return seeds.size();
}

bool ValueCheck::is_deterministic() const {
  bool has_repeat = false;
  for (const Run& run : originals_) {
    const Run& first = *std::ranges::find(originals_, run.seed, &Run::seed);
    if (&first == &run) continue;
    has_repeat = true;
    if (llvm::ArrayRef(run.values).take_front(steps()) !=
        llvm::ArrayRef(first.values).take_front(steps())) {
      return false;
    }
  }
  return has_repeat;
}

bool ValueCheck::is_finite() const {
  return llvm::all_of(originals_, [](const Run& run) { return all_finite(run.values); });
}

ValueCheck::Objection ValueCheck::judge(unsigned seed, const Values& values,
                                        Changes changes) const {
  if (!all_finite(values)) return {fmt::format("the {} becomes NaN or infinite", noun_)};
  if (values.size() < steps()) {
    return {fmt::format("it has a {} in only {} of {} steps", noun_, values.size(), steps())};
  }
  const auto count_at = [&](size_t step) { return originals_.front().values[step].size(); };
  const bool has_fixed_count = llvm::all_of(originals_, [&](const Run& run) {
    return llvm::all_of(llvm::seq(steps()),
                        [&](size_t step) { return run.values[step].size() == count_at(0); });
  });
  for (const size_t step : llvm::seq(has_fixed_count ? steps() : 0)) {
    if (values[step].size() != count_at(step)) {
      return {
          fmt::format("step {} has {} backward passes in place of {}, so the steps cannot be "
                      "compared",
                      step + 1, values[step].size(), count_at(step))};
    }
  }
  for (const size_t place : llvm::seq(kMostValuesPerStep)) {
    Objection objection = Comparison(*this, seed, values, steps(), place).judge(changes);
    if (!objection.text.empty()) return objection;
  }
  return {};
}

}  // namespace trainlint::optimize
