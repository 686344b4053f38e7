#include "analyzer/optimize/value_check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace trainlint::optimize {
namespace {

using testing::HasSubstr;

struct Training {
  unsigned seed = 1;
  unsigned jitter_seed = 0;  ///< Of errors in each gradient, as from kernels that do not repeat.
  double jitter = 0;
  double gradient_factor = 1;
  int skips_every = 0;
  bool freezes_counter = false;
};

/// SGD on a linear model, with a learning rate that warms up.
Values train(const Training& how) {
  std::mt19937 data(how.seed);
  std::mt19937 errors(how.jitter_seed);
  std::normal_distribution<double> normal;
  std::normal_distribution<double> error;
  std::vector<double> weights(64);
  for (double& weight : weights) weight = 1 + (0.1 * normal(data));
  Values losses;
  for (int step = 1; step <= 80; ++step) {
    const double rate = 0.002 * std::min(how.freezes_counter ? 1 : step, 5);
    double loss = 0;
    for (double& weight : weights) {
      const double miss = weight + (0.1 * normal(data));
      loss += miss * miss;
      if (how.skips_every != 0 && step % how.skips_every == 0) continue;
      weight -= rate * 2 * miss * how.gradient_factor * (1 + (how.jitter * error(errors)));
    }
    losses.push_back({loss});
  }
  return losses;
}

ValueCheck check_with(double jitter) {
  ValueCheck check("loss");
  unsigned run = 0;
  for (const unsigned seed : {1, 1, 2, 3}) check.add_original(seed, train({seed, ++run, jitter}));
  return check;
}

TEST(ValueCheck, AcceptsRoundingAndOtherRandomNumbers) {
  for (const double jitter : {0.0, 0.05}) {
    const ValueCheck check = check_with(jitter);
    EXPECT_EQ(check.is_deterministic(), jitter == 0);
    EXPECT_EQ(check.judge(1, train({1, 9, jitter + 1e-3}), Changes::kRounding).text, "");
    for (unsigned other = 4; other < 24; ++other) {
      EXPECT_EQ(check.judge(1, train({other}), Changes::kState).text, "");
    }
  }
}

TEST(ValueCheck, HoldsOnlyADeterministicProgramToTheSameNumbers) {
  EXPECT_EQ(check_with(0).judge(1, train({}), Changes::kNothing).text, "");
  const Values rounded = train({1, 9, 1e-3});
  EXPECT_THAT(check_with(0).judge(1, rounded, Changes::kNothing).text,
              HasSubstr("keep the numbers"));
  EXPECT_EQ(check_with(1e-3).judge(1, rounded, Changes::kNothing).text, "");
}

TEST(ValueCheck, RejectsPlantedFaultsWhateverAChangeMayDo) {
  for (const double jitter : {0.0, 0.05}) {
    for (const Changes changes :
         {Changes::kNothing, Changes::kRounding, Changes::kPrecision, Changes::kState}) {
      for (const Training& fault : {Training{.gradient_factor = 2}, Training{.skips_every = 2},
                                    Training{.freezes_counter = true}}) {
        EXPECT_THAT(check_with(jitter).judge(1, train(fault), changes).text,
                    HasSubstr("loss of step"));
      }
    }
  }
}

TEST(ValueCheck, RejectsNanAndStepsThatDoNotMatch) {
  const ValueCheck check = check_with(0.05);
  Values values = train({});
  values[70].push_back(1);
  EXPECT_THAT(check.judge(1, values, Changes::kState).text,
              HasSubstr("2 backward passes in place of 1"));
  values[70] = {NAN};
  EXPECT_THAT(check.judge(1, values, Changes::kState).text, HasSubstr("NaN"));
  values.resize(10);
  EXPECT_THAT(check.judge(1, values, Changes::kState).text, HasSubstr("only 10 of 80 steps"));
}

TEST(ValueCheck, ChecksEachLossOfAStepAndAllowsAnyNumberOfClosures) {
  ValueCheck check("loss");
  for (const unsigned seed : {1, 1, 2}) check.add_original(seed, {{1, 2}, {1, 2, 3}, {1, 2}});
  EXPECT_EQ(check.judge(1, {{1, 2, 3}, {1, 2}, {1}}, Changes::kRounding).text, "");
  EXPECT_NE(check.judge(1, {{1, 2}, {1, 5}, {1, 5}}, Changes::kRounding).text, "");
}

}  // namespace
}  // namespace trainlint::optimize
