#include "analyzer/analysis/link/resolver.h"

#include <gtest/gtest.h>

#include <deque>

namespace trainlint::analysis {
namespace {

class ResolverTest : public testing::Test {
 protected:
  ir::Unit& add(std::string file, const std::vector<std::string>& functions,
                std::vector<std::string> targets = {}) {
    ir::Unit& unit = units_.emplace_back(ir::Unit{.files = {std::move(file)}});
    for (const std::string& name : functions) unit.functions.push_back({.name = name});
    input_.units.push_back({&unit, std::move(targets)});
    return unit;
  }

  /// The file whose `helper` the first unit would call.
  std::string chosen() {
    const Symbols symbols(input_);
    const FunctionRef found =
        Resolver(symbols, units_.front()).function("helper", {.from = &units_.front()});
    return found ? found.file() : "none";
  }

 private:
  std::deque<ir::Unit> units_;
  Input input_;
};

TEST_F(ResolverTest, PrefersTheNearestFolder) {
  add("/p/a/main.cpp", {"main"});
  add("/p/b/helper.cpp", {"helper"});
  add("/p/a/lib/helper.cpp", {"helper"});
  EXPECT_EQ(chosen(), "/p/a/lib/helper.cpp");
}

TEST_F(ResolverTest, PrefersTheBuildTargetToTheFolder) {
  add("/p/a/main.cpp", {"main"}, {"app"});
  add("/p/a/helper.cpp", {"helper"}, {"other"});
  add("/p/b/helper.cpp", {"helper"}, {"app"});
  EXPECT_EQ(chosen(), "/p/b/helper.cpp");
}

TEST_F(ResolverTest, ATieIsUnknown) {
  add("/p/main.cpp", {"main"});
  add("/p/a/helper.cpp", {"helper"});
  add("/p/b/helper.cpp", {"helper"});
  EXPECT_EQ(chosen(), "none");
}

TEST_F(ResolverTest, NeverTakesFromAnotherProgram) {
  add("/p/one.cpp", {"main"});
  add("/p/two.cpp", {"main", "helper"});
  EXPECT_EQ(chosen(), "none");
}

TEST_F(ResolverTest, NeverTakesAnotherUnitsStaticFunction) {
  add("/p/main.cpp", {"main"});
  add("/p/helper.cpp", {"helper"}).functions[0].is_file_local = true;
  EXPECT_EQ(chosen(), "none");
}

TEST(Names, LoseTheirTemplateArguments) {
  EXPECT_EQ(without_template_arguments("a::Box<b::Pair<int, int>>::open"), "a::Box::open");
  EXPECT_EQ(without_template_arguments("Box<int>::operator<<"), "Box::operator<<");
}

}  // namespace
}  // namespace trainlint::analysis
