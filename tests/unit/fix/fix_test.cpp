#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>

#include <fstream>

#include "analyzer/fix/apply_fixes.h"
#include "analyzer/fix/cautions.h"
#include "analyzer/fix/unified_diff.h"
#include "analyzer/project/libtorch_users.h"
#include "analyzer/report/importance.h"
#include "analyzer/report/include_lines.h"
#include "analyzer/support/paths.h"
#include "rules/catalogue.h"

namespace trainlint::fix {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Stands in for the linter: it reports "slow" in one file, and its fix edits that and another.
class FixerTest : public testing::Test {
 protected:
  void SetUp() override {
    llvm::SmallString<128> folder;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("fix-test", folder));
    root_ = paths::real(std::string(folder));
    std::ofstream(path("loop.cpp")) << "slow";
    std::ofstream(path("model.h")) << "view";
  }
  void TearDown() override { EXPECT_FALSE(llvm::sys::fs::remove_directories(root_)); }

  [[nodiscard]] std::string path(const char* name) const { return paths::join(root_, name); }
  [[nodiscard]] std::string text(const char* name) const { return read_bytes(path(name)).text; }

  Outcome fix(const std::function<void()>& during_verification) {
    return apply_fixes({}, {}, [&](const pipeline::Request& request) {
      report::Report report{.rules_run = {"unsynced-timer"},
                            .working_folder = root_,
                            .sources = report::SourceLines(request.unsaved)};
      if (report.sources.text(path("loop.cpp")) == "slow") {
        report.findings.push_back({.rule = "unsynced-timer",
                                   .at = {path("loop.cpp"), 1, 1},
                                   .fix = {.is_safe = true,
                                           .edits = {{path("loop.cpp"), 0, 4, "fast"},
                                                     {path("model.h"), 0, 4, "reshape"}}}});
      }
      if (!request.unsaved.empty()) during_verification();
      return report;
    });
  }

 private:
  std::string root_;
};

TEST_F(FixerTest, WritesOnlyAfterTheResultWasChecked) {
  const Outcome outcome = fix([&] { EXPECT_EQ(text("loop.cpp"), "slow"); });
  EXPECT_EQ(outcome.patch.made.size(), 1U);
  EXPECT_EQ(text("loop.cpp"), "fast");
  EXPECT_EQ(text("model.h"), "reshape");
}

TEST_F(FixerTest, DropsAWholeFixIfOneOfItsFilesChangedMeanwhile) {
  const Outcome outcome = fix([&] { std::ofstream(path("model.h")) << "mine"; });
  EXPECT_EQ(outcome.patch.made.size(), 0U);
  EXPECT_EQ(text("loop.cpp"), "slow");
  EXPECT_EQ(text("model.h"), "mine");
  EXPECT_THAT(outcome.skipped, ElementsAre(testing::Pair(path("model.h"), HasSubstr("changed"))));
}

/// A word that stands for a finding in the tests below.
struct Word {
  std::string text;
  std::string rule;
  std::string replacement;  ///< Empty if it has no fix.
  std::string declaration;  ///< What its fix adds at the top of the file.
};

class RoundsTest : public FixerTest {
 protected:
  Fixer fixer_for(const std::string& code, const std::vector<Word>& words) {
    std::ofstream(path("loop.cpp")) << code;
    return {{}, [this, words](const pipeline::Request& request) { return lint(request, words); }};
  }
  [[nodiscard]] std::string text_in(const Patch& patch) const {
    return patch.texts.empty() ? text("loop.cpp") : patch.texts.at(path("loop.cpp"));
  }
  [[nodiscard]] size_t lints() const { return lints_; }

 private:
  report::Report lint(const pipeline::Request& request, const std::vector<Word>& words) {
    ++lints_;
    const std::string file = path("loop.cpp");
    report::Report report{.sources = report::SourceLines(request.unsaved)};
    const std::string_view code = report.sources.text(file);
    for (const Word& word : words) {
      report.rules_run.push_back(word.rule);
      for (size_t at = code.find(word.text); at < code.size(); at = code.find(word.text, at + 1)) {
        Finding& finding = report.findings.emplace_back(
            Finding{.rule = word.rule, .at = report.sources.position_at(file, at)});
        const auto begin = static_cast<uint32_t>(at);
        const auto end = static_cast<uint32_t>(at + word.text.size());
        std::vector<Edit>& edits = finding.fix.edits;
        if (!word.declaration.empty()) edits.push_back({file, 0, 0, word.declaration});
        if (!word.replacement.empty()) edits.push_back({file, begin, end, word.replacement});
      }
    }
    return report;
  }

  size_t lints_ = 0;
};

TEST_F(RoundsTest, MakesAnySetOfFixesFromTheOriginal) {
  Fixer fixer = fixer_for("\nitem\nitem\n", {{"item", "sync-in-step", "sum"}});
  const std::vector<Candidate>& candidates = fixer.candidates();
  ASSERT_EQ(candidates.size(), 2U);
  EXPECT_EQ(text_in(fixer.make(fixes_with_ids({candidates[1].id}))), "\nitem\nsum\n");
  EXPECT_EQ(text_in(fixer.make(fixes_with_ids({candidates[0].id}))), "\nsum\nitem\n");
  EXPECT_EQ(text_in(fixer.make(fixes_with_ids({}))), "\nitem\nitem\n");
}

TEST_F(RoundsTest, AFixKeepsItsIdAndLearnsItsLinesAcrossRounds) {
  Fixer fixer = fixer_for("\nfp32 item", {{"fp32", "missing-autocast", "bf16\n", "{\n"},
                                          {"item", "sync-in-step", "sum", "int a;\n"}});
  const Patch patch = fixer.make(all_fixes());
  EXPECT_EQ(text_in(patch), "int a;\n{\n\nbf16\n sum");
  ASSERT_EQ(patch.made.size(), 2U);
  EXPECT_EQ(patch.made[1].id, fixer.candidates()[1].id);
  EXPECT_FALSE(patch.made[1].is_follow_on);
  const auto line = [](uint32_t number) { return testing::Field(&SourcePosition::line, number); };
  EXPECT_THAT(patch.made[0].places, ElementsAre(line(2), line(4)));
  EXPECT_THAT(patch.made[1].places, ElementsAre(line(1), line(5)));
}

TEST_F(RoundsTest, DeclarationsAtOnePlaceTakeOneRound) {
  std::string code;
  std::vector<Word> words;
  for (char name = 'A'; name <= 'Z'; ++name) {
    code += {'\n', name};
    words.push_back({{name}, "sync-in-step", "sum", "int a" + std::to_string(name) + ";\n"});
  }
  EXPECT_EQ(fixer_for(code, words).make(all_fixes()).made.size(), words.size());
  EXPECT_EQ(lints(), 3U);
}

TEST_F(RoundsTest, TakesBackAFixWhoseFollowOnFails) {
  Fixer fixer = fixer_for("fp32\nitem", {{"fp32", "missing-autocast", "cast"},
                                         {"cast", "fp32-cast-in-autocast", "throws"},
                                         {"throws", "autocast-unsafe-op"},
                                         {"item", "sync-in-step", "sum"}});
  const Patch patch = fixer.make(all_fixes());
  EXPECT_EQ(text_in(patch), "fp32\nsum");
  ASSERT_EQ(patch.refused.size(), 1U);
  EXPECT_THAT(patch.refused[0].reason, HasSubstr("a warning from fp32-cast-in-autocast"));
}

TEST(Tables, NameOnlyRulesThatExist) {
  for (const Caution& row : cautions()) EXPECT_NE(rules::find_rule(row.rule), nullptr) << row.rule;
  for (const auto& [rule, gain] : report::rule_gains()) {
    EXPECT_NE(rules::find_rule(rule), nullptr) << rule;
  }
}

/// Whether every build of the place marked '@' needs LibTorch.
bool needs_libtorch(const std::string& code) {
  const std::vector<std::string> files = {"/p/a.cpp"};
  const UnsavedFiles texts = {{files[0], code}};
  return !project::LibTorchUsers(files, texts).user_without_libtorch(files[0], code.find('@'));
}

TEST(LibTorchUsers, CountAnIncludeOnlyInItsOwnBranch) {
  EXPECT_TRUE(needs_libtorch("@\n#include <torch/torch.h>"));
  EXPECT_TRUE(needs_libtorch("#if A\n#include <ATen/ATen.h>\n@\n#endif"));
  EXPECT_TRUE(needs_libtorch("void f() { torch::cuda::synchronize(); @ }"));
  EXPECT_FALSE(needs_libtorch("#if A\n#include <torch/torch.h>\n#endif\n@"));
  EXPECT_FALSE(needs_libtorch("#if A\n#include <torch/torch.h>\n#else\n@\n#endif"));
  EXPECT_FALSE(needs_libtorch("// #include <torch/torch.h>\nvoid f(at::Tensor&); @"));
}

std::string with_include(std::string text) {
  const Edit edit = report::insert_includes("", text, {"NEW"});
  return text.insert(edit.begin, edit.text);
}

TEST(IncludeLines, GoWhereNoConditionHidesThem) {
  EXPECT_EQ(with_include("#ifndef G\n#define G\n#include <a>\n#if X\n#include <b>\n#endif\nint x;"),
            "#ifndef G\n#define G\n#include <a>\nNEW\n#if X\n#include <b>\n#endif\nint x;");
  EXPECT_EQ(with_include("#if X\n#include <a>\n#else\n#include <b>\n#endif\nint x;"),
            "#if X\n#include <a>\n#else\n#include <b>\n#endif\nNEW\nint x;");
  EXPECT_EQ(with_include("#include <a> /* one\ntwo */\nnamespace n {\n#include <b>\n}"),
            "#include <a> /* one\ntwo */\nNEW\nnamespace n {\n#include <b>\n}");
  EXPECT_EQ(with_include("#define A \\\n  1\n#include <a>\nint x;"),
            "#define A \\\n  1\n#include <a>\nNEW\nint x;");
  EXPECT_EQ(with_include("\xEF\xBB\xBFint x;\r\n"), "\xEF\xBB\xBFNEW\r\nint x;\r\n");
}

TEST(UnifiedDiff, SplitsHunksAndMarksAMissingLineEnd) {
  EXPECT_EQ(unified_diff("f", "a\n1\n2\n3\n4\n5\n6\n7\nz", "A\n1\n2\n3\n4\n5\n6\n7\nz\n"),
            "--- a/f\n+++ b/f\n@@ -1,4 +1,4 @@\n-a\n+A\n 1\n 2\n 3\n"
            "@@ -6,4 +6,4 @@\n 5\n 6\n 7\n-z\n\\ No newline at end of file\n+z\n");
  EXPECT_EQ(unified_diff("f", std::nullopt, "a\n"),
            "--- /dev/null\n+++ b/f\n@@ -0,0 +1,1 @@\n+a\n");
}

}  // namespace
}  // namespace trainlint::fix
