#include "analyzer/analysis/state/store.h"

#include <gtest/gtest.h>

#include <random>

namespace trainlint::analysis {
namespace {

/// Writes `value` in one arm of a branch whose other arm does nothing.
void write_in_one_arm(Store& store, CellId cell, const Value& value, bool is_rare = false) {
  const Store::Checkpoint checkpoint = store.open();
  store.write(cell, value);
  Path arm = store.path_since(checkpoint);
  arm.is_rare = is_rare;
  store.merge(checkpoint, {arm, Path{}});
}

TEST(Store, ForgetsAConstantThatOneArmChanges) {
  Store store;
  const CellId cell = store.allocate(Value::number(1));
  write_in_one_arm(store, cell, Value::number(2));
  EXPECT_TRUE(store.read(cell).is<Scalar>());
  EXPECT_EQ(store.read(cell).constant(), std::nullopt);
}

TEST(Store, ASettingFollowsTheArmThatChangesIt) {
  Store store;
  const CellId mode = store.allocate(Value::number(0), Merge::kSetting);
  write_in_one_arm(store, mode, Value::number(1));
  EXPECT_EQ(store.read(mode).constant(), 1);
  write_in_one_arm(store, mode, Value::number(0));
  EXPECT_EQ(store.read(mode).constant(), 0);
}

TEST(Store, ASteadySettingIgnoresRareArms) {
  Store store;
  const CellId mode = store.allocate(Value::number(0), Merge::kSteadySetting);
  write_in_one_arm(store, mode, Value::number(1), /*is_rare=*/true);
  EXPECT_EQ(store.read(mode).constant(), 0);
}

TEST(Store, AFlagThatOnlyARareArmSetsIsRare) {
  Store store;
  const CellId flag = store.allocate(Value::number(0));
  write_in_one_arm(store, flag, Value::number(1), /*is_rare=*/true);
  EXPECT_EQ(store.read(flag).as<Scalar>()->rarity, (Rarity{Reason::kRareFlag, true}));
}

TEST(Store, RewindsABackdatedCell) {
  Store store;
  const Store::Checkpoint checkpoint = store.open();
  const CellId global = store.allocate(Value::number(1));
  store.backdate_from(global);
  store.write(global, Value::number(2));
  store.rewind(checkpoint);
  EXPECT_EQ(store.read(global).constant(), 1);
}

TEST(Store, RewindingUndoesAnyWrites) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  Store store;
  std::vector<CellId> cells;
  while (cells.size() < 8) cells.push_back(store.allocate(Value::number(0)));
  const auto snapshot = [&] {
    std::vector<Value> values;
    values.reserve(cells.size());
    for (const CellId cell : cells) values.push_back(store.read(cell));
    return values;
  };
  std::vector<std::pair<Store::Checkpoint, std::vector<Value>>> open;
  for (int action = 0; action < 2000; ++action) {
    if (random() % 4 == 0) open.emplace_back(store.open(), snapshot());
    store.write(cells[random() % cells.size()], Value::number(action));
    if (open.empty() || random() % 4 != 0) continue;
    store.merge(open.back().first, {});
    ASSERT_EQ(snapshot(), open.back().second);
    open.pop_back();
  }
}

}  // namespace
}  // namespace trainlint::analysis
