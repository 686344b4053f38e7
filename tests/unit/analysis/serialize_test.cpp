#include "analyzer/ir/serialize.h"

#include <gtest/gtest.h>

#include <random>

#include "analyzer/frontend/node_builders.h"
#include "analyzer/ir/validate.h"

namespace trainlint::ir {
namespace {

Unit sample() {
  Unit unit{.files = {"/p/main.cpp"}};
  unit.types.push_back({.kind = TypeKind::kTensor, .is_reference = true});
  Node sum = frontend::make_binary("+", frontend::make_number(-0.5), frontend::make_number(3));
  sum.type = 1;
  sum.at = {0, 300, 7, 1};
  unit.functions.push_back({.name = "main", .body = frontend::make_block({sum, sum})});
  unit.classes.push_back({.name = "main", .bases = {1}});
  return unit;
}

TEST(Serialize, RoundTrips) { EXPECT_EQ(deserialize(serialize(sample())), sample()); }

TEST(Serialize, RejectsEveryCut) {
  const std::string bytes = serialize(sample());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_EQ(deserialize(bytes.substr(0, size)), std::nullopt) << size;
  }
}

TEST(Serialize, RejectsANodeWithTooFewChildren) {
  Unit unit = sample();
  unit.functions[0].body.children[0].children.pop_back();
  EXPECT_EQ(deserialize(serialize(unit)), std::nullopt);
}

TEST(Serialize, CorruptBytesNeverGiveAnIllFormedUnit) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  int rejected = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = serialize(sample());
    bytes[random() % bytes.size()] = static_cast<char>(random());
    const std::optional<Unit> unit = deserialize(bytes);
    rejected += unit ? 0 : 1;
    ASSERT_TRUE(!unit || is_well_formed(*unit));
  }
  EXPECT_GT(rejected, 0);
}

}  // namespace
}  // namespace trainlint::ir
