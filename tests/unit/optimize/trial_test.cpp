#include "analyzer/optimize/trial.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "analyzer/support/subprocess.h"
#include "tests/unit/optimize/scratch.h"

namespace trainlint::optimize {
namespace {

using namespace std::chrono_literals;

constexpr const char* kFile = "/train.cpp";

/// Each pair replaces the text between '[[' and ']]' in its first part, or inserts at '[[]]'.
using TextFix = std::vector<std::pair<std::string, std::string>>;

/// One round for each change, so that later ones edit what earlier ones wrote, as real fixes do.
fix::Draft draft_of(const std::string& source, const std::vector<TextFix>& fixes, ChangeSet set) {
  fix::Draft draft;
  std::string text = source;
  for (const ChangeSet change : members_of(set)) {
    for (auto [pattern, replacement] : fixes[index_of(change)]) {
      const size_t begin = pattern.find("[[");
      const size_t end = pattern.erase(begin, 2).find("]]");
      const size_t at = text.find(pattern.erase(end, 2));
      EXPECT_NE(at, std::string::npos) << pattern;
      const Edit edit{kFile, static_cast<uint32_t>(at + begin), static_cast<uint32_t>(at + end),
                      replacement};
      draft.apply({{kFile, {.edits = {edit}}}}, report::SourceLines({{kFile, text}}));
      text = draft.texts().at(kFile);
    }
  }
  return draft;
}

class TrialTest : public testing::Test {
 protected:
  void plan(std::string source, std::vector<TextFix> fixes) {
    source_ = "#include <stdio.h>\n" + std::move(source);
    fixes_ = std::move(fixes);
    all_ = only(fixes_.size()) - 1;
    const auto drafts = [&](const std::vector<ChangeSet>& sets) {
      std::vector<fix::Draft> made;
      made.reserve(sets.size());
      for (const ChangeSet set : sets) made.push_back(draft_of(source_, fixes_, set));
      return made;
    };
    trial_.emplace(all_, drafts, [&](const std::string&) { return source_; });
  }

  std::string compile(const std::string& name, const std::string& text) {
    const std::string file = scratch_.write(name + ".cpp", text);
    std::string program = paths::join(scratch_.folder(), name);
    const ProcessResult result =
        run_process({COMPILER, "-std=c++17", "-Wall", "-Werror", file, "-o", program}, "", 600s);
    EXPECT_EQ(result.exit_code, 0) << text;
    return program;
  }

  std::string output_of(const std::string& program, ChangeSet on) {
    return run_process({program}, "", 600s,
                       {std::string(kChangesVariable) + "=" + std::to_string(on),
                        std::string(kSitesVariable) + "=" + scratch_.folder() + "/sites"})
        .output;
  }

  /// With each of these sets switched on, the trial prints what that set's patch prints.
  void expect_same_as_patches(const std::vector<ChangeSet>& sets) {
    const std::string trial = compile("trial", trial_->texts(sets.back()).at(kFile));
    std::set<std::string> outputs;
    for (const ChangeSet set : sets) {
      const std::string patched =
          set == 0 ? source_ : draft_of(source_, fixes_, set).texts().at(kFile);
      const std::string expected = output_of(compile("patch", patched), 0);
      EXPECT_EQ(output_of(trial, set), expected) << set;
      outputs.insert(expected);
    }
    EXPECT_EQ(outputs.size(), sets.size());
  }

  test::Scratch scratch_;
  std::string source_;
  std::vector<TextFix> fixes_;
  ChangeSet all_ = 0;
  std::optional<Trial> trial_;
};

TEST_F(TrialTest, SwitchesEditsOfEveryShape) {
  plan(R"(
struct Adam { virtual void step() { puts("adam"); } virtual ~Adam() {} };
struct Fused : Adam { void step() override { puts("fused"); } };
struct Guard { Guard() { puts("on"); } ~Guard() { puts("off"); } };
int forward(int x) { return x + 1; }
int graphed(int x) { return x + 10; }
template <typename Call> int cast(Call call) { return call() * 2; }
int main() {
  auto optimizer = Adam();
  const int batches[] = {1, 2}, others[] = {7};
  (void)batches, (void)others;
  for (int batch : batches) {
    auto closure = [&]() {
      auto output = forward(batch), again = forward(output);  // {;
      if (output > 0) printf("%d %d;}\n", output, again);
      else puts("none");
    };
    closure();
#if 1
    optimizer.step();
#endif
    puts("wait");
  }
})",
       {{{"= [[Adam]]()", "Fused"}},
        {{"output = [[forward]]", "graphed"}},
        {{"output = [[]]", "cast([&] { return "}, {"(batch)[[]],", "; })"}},
        {{"[[]]    closure();", "    Guard guard;\n"}, {"[[    puts(\"wait\");\n]]", ""}},
        {{": [[batches]]", "others"}},
        {{"[[]]printf", "{ puts(\"first\"); "}, {"again);[[]]\n      else", " }"}}});
  EXPECT_EQ(trial_->switchable(), all_);
  expect_same_as_patches({0, 1, 2, 4, 6, 8, 16, 32, 45, all_});
}

TEST_F(TrialTest, SettlesWhatCannotBeSwitchedAndSwitchesTheRest) {
  plan(R"(
struct Trainer {
  char total = 0;
  Trainer() : total{1} {}
  void step(int mode) {
    printf("%zu\n", sizeof total);
    switch (mode) {
      case 0:
        break;
      default:
        int scale = 2;
        printf("%d\n", scale);
    }
  }
};
int main() { Trainer().step(1); })",
       {{{"[[char]] total", "long"}}, {{"scale = [[2]]", "3"}}});
  EXPECT_EQ(trial_->switchable(), 2U);
  expect_same_as_patches({0, 2});
  expect_same_as_patches({1, 3});
}

TEST_F(TrialTest, WidensASwitchThatIsBlamedAndThenGivesItUp) {
  plan("int main() {\n  auto x = 1;\n  printf(\"%zu\", sizeof x);\n}",
       {{{"x = [[1]]", "\"one two\""}}});
  const std::string text = trial_->texts(0).at(kFile);
  const auto line_of = [&](const std::string& part) {
    return std::count(text.begin(), text.begin() + text.rfind(part), '\n') + 1;
  };
  EXPECT_EQ(Trial::author_of(text, line_of("one two")), 1U);
  EXPECT_EQ(Trial::author_of(text, line_of("sizeof")), 0U);
  trial_->distrust(1);
  expect_same_as_patches({0, 1});
  trial_->distrust(1);
  EXPECT_EQ(trial_->switchable(), 0U);
}

TEST_F(TrialTest, KnowsWhichEditsDidNotRun) {
  plan("void test() { puts(\"a\"); }\nint main() { puts(\"b\"); }",
       {{{"\"[[a]]\"", "c"}, {"\"[[b]]\"", "d"}}});
  output_of(compile("trial", trial_->texts(0).at(kFile)), 0);
  std::set<size_t> sites;
  std::istringstream listed(read_bytes(scratch_.folder() + "/sites").text);
  for (size_t site = 0; listed >> site;) sites.insert(site);
  EXPECT_TRUE(trial_->missed(1, kFile, source_.find("a\""), sites));
  EXPECT_FALSE(trial_->missed(1, kFile, source_.find("b\""), sites));
}

TEST(Statements, TellsDeclarationsFromOtherStatements) {
  for (const char* text : {"torch::optim::Adam a(b);", "auto [a, b] = c;", "std::vector<A<B>> c;",
                           "const A& b = c;", "A* b;", "f(); A b;"}) {
    EXPECT_TRUE(may_declare(text)) << text;
  }
  for (const char* text : {"a *= 2;", "std::cout << a;", "a->b(c);", "a = b;", "return a;",
                           "f<int>(a);", "for (int a : b) { int c; }", "*a = 1;", ""}) {
    EXPECT_FALSE(may_declare(text)) << text;
  }
}

TEST(Statements, AcceptsAnyText) {
  const std::string text =
      "struct A { void f() { if (a) { g([&] {\n x; }); } else do y; while (z); } };\n#if";
  for (size_t size = 0; size <= text.size(); ++size) {
    for (const std::string& part : {text.substr(0, size), text.substr(size)}) {
      for (const Statement& statement : parse_statements(part).statements) {
        EXPECT_LT(statement.begin, statement.end);
        EXPECT_LE(statement.end, part.size());
      }
    }
  }
}

}  // namespace
}  // namespace trainlint::optimize
