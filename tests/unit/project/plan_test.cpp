#include "analyzer/project/plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>

#include <fstream>

#include "analyzer/support/paths.h"

namespace trainlint::project {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Which units a selection needs, in a project written to a scratch folder.
class PlanTest : public testing::Test {
 protected:
  void SetUp() override {
    llvm::SmallString<128> folder;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("plan-test", folder));
    root_ = paths::real(std::string(folder));
    add("libexec/trainlint/trainlint-worker", "");
  }
  void TearDown() override { EXPECT_FALSE(llvm::sys::fs::remove_directories(root_)); }

  void add(const std::string& name, const std::string& text) {
    const std::string path = paths::join(root_, name);
    ASSERT_FALSE(llvm::sys::fs::create_directories(paths::parent(path)));
    std::ofstream(path) << text;
  }
  void add_unsaved(const std::string& name, const std::string& text) {
    unsaved_[paths::join(root_, name)] = text;
  }

  std::vector<std::string> units_for(const std::string& selected) {
    Cache cache({.enabled = false});
    const PlanRequest request{.root = {.folder = root_, .selected = {paths::join(root_, selected)}},
                              .libtorch = LibTorch{"/no-such-libtorch"},
                              .installation = {root_}};
    std::vector<std::string> names;
    for (const UnitPlan& unit : make_plan(request, unsaved_, cache).units) {
      names.push_back(paths::relative(unit.path, root_));
    }
    return names;
  }

 private:
  std::string root_;
  UnsavedFiles unsaved_;
};

TEST_F(PlanTest, KeepsProgramsWithTheSameNamesApart) {
  for (const std::string program : {"a", "b"}) {
    add(program + "/main.cpp", "void train(int); int main() { train(1); }");
    add(program + "/train.cpp", "#include \"../util.h\"\nvoid train(int) { log(torch::ones(1)); }");
  }
  add("util.h", "template <typename T> void log(T) { flush(); } void flush();");
  add("util.cpp", "#include \"util.h\"\nvoid flush() {}");
  EXPECT_THAT(units_for("a/train.cpp"), ElementsAre("a/main.cpp", "a/train.cpp", "util.cpp"));
  EXPECT_THAT(units_for("util.cpp"),
              ElementsAre("a/main.cpp", "a/train.cpp", "b/main.cpp", "b/train.cpp", "util.cpp"));
}

TEST_F(PlanTest, FollowsGlobalsConstructorsOperatorsAndSubclasses) {
  add("app.h", R"(namespace app {
    extern int device;
    class API Timer final { public: ~Timer(); };
    struct Task { virtual void step() = 0; };
    struct Stats {}; Stream& operator<<(Stream&, const Stats&);
    void never_called();
  })");
  const std::string head = "#include \"app.h\"\n";
  add("main.cpp", head + "int main() { app::Timer t; app::Task* k; torch::ones(app::device); }");
  add("global.cpp", head + "int app::device(0);");
  add("timer.cpp", head + "namespace app { Timer::~Timer() {} }");
  add("task.cpp", head + "namespace { struct Mine : public app::Task { void step() {} }; }");
  add("print.cpp", head + "Stream& operator<<(Stream& s, const app::Stats&) { return s; }");
  add("unused.cpp", head + "void app::never_called() {}");
  EXPECT_THAT(units_for("main.cpp"),
              ElementsAre("global.cpp", "main.cpp", "print.cpp", "task.cpp", "timer.cpp"));
}

TEST_F(PlanTest, LeavesOutALargeFamilyOfHostClasses) {
  add("game.h", "struct Game { virtual void play(); }; Game* load(); void tick();");
  const std::string head = "#include \"game.h\"\n";
  add("main.cpp", head + "int main() { load()->play(); torch::ones(1); }");
  add("game.cpp", head + "void Game::play() { tick(); } Game* load() { return nullptr; }");
  add("clock.cpp", head + "void tick() { std::chrono::steady_clock::now(); }");
  for (const std::string name : {"a", "b", "c", "d", "e", "f", "g", "h", "i"}) {
    add(name + ".cpp", head + "struct Mine : Game { void play() {} };");
  }
  add("neural.cpp", head + "struct Neural : Game { void play() { torch::ones(1); } };");
  EXPECT_THAT(units_for("main.cpp"),
              ElementsAre("clock.cpp", "game.cpp", "main.cpp", "neural.cpp"));
}

TEST_F(PlanTest, LeavesOutWhatSeesLibTorchOnlyBehindAnUndefinedMacro) {
  add("net.h", "torch::Tensor run();");
  add("net.cpp", "#include \"net.h\"\ntorch::Tensor run() { return {}; }");
  const std::string guarded = "#ifdef WITH_NET\n#include \"net.h\"\n#endif\nint main() { run(); }";
  add("off.cpp", guarded);
  add("on.cpp", "#define WITH_NET\n" + guarded);
  EXPECT_THAT(units_for("."), ElementsAre("net.cpp", "on.cpp"));
}

TEST_F(PlanTest, SeesThroughBranchesThatOpenTheSameBrace) {
  add("main.cpp", "void late(); int main() { late(); torch::ones(1); }");
  add("late.cpp",
      "#ifdef A\nvoid f(int) {\n#else\nvoid f() {\n#endif\nauto s = R\"x({\")x\"; char c = '{'; }\n"
      "void late() {}");
  EXPECT_THAT(units_for("main.cpp"), ElementsAre("late.cpp", "main.cpp"));
}

TEST_F(PlanTest, IgnoresLocalDefinitionsAndComments) {
  add("main.cpp", "void help(); int main() { help(); torch::ones(1); }");
  add("local.cpp", "static void help() {} // torch::Tensor");
  EXPECT_THAT(units_for("."), ElementsAre("main.cpp"));
}

TEST_F(PlanTest, ParsesAnIncludedSourceOnlyOnce) {
  add("unity.cpp", "#include \"part.cpp\"");
  add("part.cpp", "torch::Tensor t;");
  add("a.h", "#include \"b.h\"\ntorch::Tensor a;");
  add("b.h", "#include \"a.h\"\ntorch::Tensor b;");
  EXPECT_THAT(units_for("."), ElementsAre("unity.cpp", "a.h"));
}

TEST_F(PlanTest, ParsesVendoredCodeOnlyIfItUsesLibTorchAndIsCalled) {
  add("main.cpp", "void used(); void plain(); int main() { used(); plain(); }");
  add("third_party/used.cpp", "void used() { torch::ones(1); }");
  add("third_party/plain.cpp", "void plain() {}");
  add("third_party/demo.cpp", "int main() { torch::ones(1); }");
  EXPECT_THAT(units_for("."), ElementsAre("main.cpp", "third_party/used.cpp"));
}

TEST_F(PlanTest, ReadsUnsavedBuffers) {
  add("main.cpp", "int main() {}");
  EXPECT_THAT(units_for("."), IsEmpty());
  add_unsaved("main.cpp", "void fresh(); int main() { fresh(); }");
  add_unsaved("new.cpp", "void fresh() { torch::ones(1); }");
  EXPECT_THAT(units_for("main.cpp"), ElementsAre("main.cpp", "new.cpp"));
}

}  // namespace
}  // namespace trainlint::project
