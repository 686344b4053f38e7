#include <gtest/gtest.h>

#include <random>

#include "analyzer/analysis/state/value.h"
#include "analyzer/support/members.h"

// The samples set every member, which structured bindings enforce. So a join that forgets a new one
// fails here.
namespace trainlint::analysis {
namespace {

class Sampler {
 public:
  template <typename Part>
  Part sample() {
    Part part;
    fill(part);
    return part;
  }

 private:
  template <typename Enum>
  void pick(Enum& value, Enum last) {
    value = static_cast<Enum>(random_() % (static_cast<unsigned>(last) + 1));
  }

  void fill(Device& value) { pick(value, Device::kGpu); }
  void fill(Dtype& value) { pick(value, Dtype::kDouble); }
  void fill(Layout& value) { pick(value, Layout::kChannelsLast); }
  void fill(Pinning& value) { pick(value, Pinning::kPinned); }
  void fill(TensorRole& value) { pick(value, TensorRole::kGradient); }
  void fill(Form& value) { pick(value, Form::kRemainder); }
  void fill(uint8_t& value) { value = random_() % 3; }
  void fill(std::array<Dim, kMostDims>& dims) {
    for (Dim& dim : dims)
      dim = random_() % 2 == 0 ? Dim::of(random_() % 2) : Dim::named(random_() % 2);
  }
  void fill(Memory& memory) {
    auto& [strides, order, is_sole_owner, loan] = memory;
    pick(strides, Strides::kGapped);
    if (strides == Strides::kPermuted) std::swap(order[0], order.at(1 + random_() % 2));
    fill_all(is_sole_owner, loan);
  }
  void fill(bool& value) { value = random_() % 2 == 0; }
  void fill(int8_t& value) { value = static_cast<int8_t>(static_cast<int>(random_() % 3) - 1); }
  void fill(uint32_t& value) { value = random_() % 3; }
  void fill(double& value) { value = static_cast<double>(random_() % 2); }
  void fill(Rarity& value) {
    pick(value.reason, Reason::kOnePass);
    value.outcome = value.is_known() && random_() % 2 == 0;
  }
  void fill(Variables& cells) {
    CellId last = 0;
    for (size_t i = 0, count = random_() % 4; i < count; ++i)
      cells.at(i) = last += 1 + random_() % 2;
  }
  template <typename T>
  void fill(std::optional<T>& value) {
    if (random_() % 2 == 0) fill(value.emplace());
  }
  void fill(Tensor& tensor) {
    tensor = {sample<Storage>(), sample<Shape>(), sample<Membership>(), sample<Provenance>(),
              sample<Memory>()};
  }
  void fill(Scalar& number) {
    auto& [constant, counter, reading, duration, read_by, sources, form, rarity, missing, symbol] =
        number;
    fill_all(constant, counter, reading, duration, read_by, sources, form, rarity, missing, symbol);
  }
  void fill(Options& options) {
    auto& [device, dtype, layout, pinned, requires_grad, bytes, may_be_cpu] = options;
    fill_all(device, dtype, layout, pinned, requires_grad, bytes, may_be_cpu);
  }
  template <typename Part>
  void fill(Part& part) {
    std::apply([this](auto&... members) { this->fill_all(members...); }, members_of(part));
  }
  void fill_all(auto&... members) { (fill(members), ...); }

  std::mt19937 random_{11};  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
};

constexpr int kTrials = 2000;

template <typename Part>
class JoinOf : public testing::Test {};
using Parts =
    testing::Types<Storage, Shape, Membership, Provenance, Memory, Tensor, Options, Scalar>;
TYPED_TEST_SUITE(JoinOf, Parts);

TYPED_TEST(JoinOf, IsIdempotentAndCommutative) {
  Sampler sampler;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto one = sampler.sample<TypeParam>();
    const auto other = sampler.sample<TypeParam>();
    ASSERT_EQ(join(one, one), one);
    ASSERT_EQ(join(one, other), join(other, one));
  }
}

TYPED_TEST(JoinOf, IsAssociative) {
  Sampler sampler;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::array<TypeParam, 3> parts;
    for (TypeParam& part : parts) {
      part = sampler.sample<TypeParam>();
      // A constant lets a test through, which is not associative; the next test covers that.
      if constexpr (std::is_same_v<TypeParam, Scalar>) part.constant.reset();
    }
    const auto& [a, b, c] = parts;
    ASSERT_EQ(join(join(a, b), c), join(a, join(b, c)));
  }
}

TEST(Join, OfATestAndAConstantIsThatTest) {
  Sampler sampler;
  for (int trial = 0; trial < kTrials; ++trial) {
    auto test = sampler.sample<Scalar>();
    test.constant.reset();
    test.symbol = 0;
    ASSERT_EQ(join(test, Scalar{.constant = 0}), test);
  }
}

TEST(Join, TakesARunTimeFlagAsSet) {
  const Storage plain{Device::kCpu, Dtype::kFloat, Layout::kContiguous, Pinning::kPageable};
  const Storage fast{Device::kGpu, Dtype::kBf16, Layout::kChannelsLast, Pinning::kPinned};
  EXPECT_EQ(join(plain, fast), fast);
  EXPECT_EQ(join(plain, Storage{}), Storage{});
}

TEST(Join, WithNullKeepsTheValueAndMarksIt) {
  const Value joined = join(Value(Null{}), Value(Tensor{{.device = Device::kCpu}}));
  EXPECT_EQ(joined.as<Tensor>()->device, Device::kCpu);
  EXPECT_TRUE(joined.may_be_null);
}

}  // namespace
}  // namespace trainlint::analysis
