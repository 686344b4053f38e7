#include "rules/catalogue.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "rules/rule_list.h"

namespace trainlint::rules {
namespace {

void expect_rule(const std::string& name, std::string_view folder) {
  const Rule* rule = find_rule(name);
  ASSERT_NE(rule, nullptr) << "the record in this rule's file has another name: " << name;
  EXPECT_EQ(name_of(rule->category), folder) << name;
  EXPECT_NE(rule->roles, 0) << name;
  const std::filesystem::path checkout = TRAINLINT_CHECKOUT;
  EXPECT_TRUE(exists(checkout / "docs/rules" / (name + ".md"))) << name;
  EXPECT_TRUE(exists(checkout / "tests/rules" / (name + ".cpp"))) << name;
}

TEST(Catalogue, EachRuleIsOneSourceOneTestAndOnePage) {
#define TRAINLINT_EXPECT(record, name, folder) expect_rule(name, folder);
  TRAINLINT_FOR_EACH_RULE(TRAINLINT_EXPECT)
}

}  // namespace
}  // namespace trainlint::rules
