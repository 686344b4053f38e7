#include "analyzer/report/report.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analyzer/report/baseline.h"
#include "analyzer/report/nolint.h"
#include "analyzer/report/summary.h"
#include "analyzer/report/text_format.h"
#include "analyzer/support/error.h"

namespace trainlint::report {
namespace {

using testing::HasSubstr;
using testing::Not;

Report report_on(const std::string& source, const SourcePosition& at) {
  return {.findings = {{.rule = "sync-in-step", .at = at, .function = "f", .message = "waits"}},
          .working_folder = "/p",
          .sources = SourceLines({{at.file, source}})};
}

TEST(TextFormat, PutsTheCaretUnderTabsAndWideCharacters) {
  const Report report = report_on("\xEF\xBB\xBF\t/*空*/ x.item();", {"/p/a.cpp", 1, 15, 4});
  EXPECT_EQ(format_text(report, false),
            "a.cpp:1:15: warning: waits [sync-in-step]\n"
            "    1 |     /*空*/ x.item();\n"
            "      |              ^~~~\n\n");
  EXPECT_EQ(report.sources.character_columns(report.findings[0].at), std::pair(10UL, 14UL));
}

TEST(TextFormat, CutsLongLinesAndSurvivesAFileThatChanged) {
  const std::string padding(100'000, ' ');
  EXPECT_LT(format_text(report_on(padding + "x" + padding, {"/p/a", 1, 100'001, 1}), false).size(),
            1000U);
  EXPECT_EQ(format_text(report_on("x", {"/p/a", 9, 9, 4}), false),
            "a:9:9: warning: waits [sync-in-step]\n\n");
}

TEST(Summary, NamesLostLinesAndCutsLongLists) {
  Report report{.working_folder = "/p"};
  for (uint32_t line = 1; line <= 10; ++line) report.gaps.lost_lines.push_back({"/p/a.cpp", line});
  EXPECT_THAT(format_summary(report, false), HasSubstr("a.cpp:1, 2, 3, 4, 5, 6, 7, 8 and 2 more"));
  EXPECT_THAT(format_summary(report, true), Not(HasSubstr("more")));
}

TEST(Nolints, FollowClangTidy) {
  // '@' stands for the directive, which clang-tidy would otherwise obey in this very file.
  const auto silences = [](std::string source, uint32_t line) {
    for (size_t at = source.find('@'); at != std::string::npos; at = source.find('@')) {
      source.replace(at, 1, std::string("NO") + "LINT");
    }
    return Nolints("/p/a.cpp", source).silence("sync-in-step", line);
  };
  EXPECT_TRUE(silences("x; // @(*)", 1));
  EXPECT_TRUE(silences("/* a\r\n @NEXTLINE */\r\nx;", 3));
  EXPECT_FALSE(silences("// @NEXTLINE\n\nx;", 3));
  EXPECT_FALSE(silences("x; // @()", 1));
  EXPECT_FALSE(silences("x; // @S", 1));
  EXPECT_FALSE(silences("x; // @(trainlint-*, -trainlint-sync-in-step)", 1));
  EXPECT_FALSE(silences("x; // @ (trainlint-unsynced-timer)", 1));
  EXPECT_FALSE(silences("// @BEGIN\nx;\n// @END(google-*)", 2));
  EXPECT_TRUE(silences("// @BEGIN\n// @BEGIN(a)\n// @END(a)\nx;\n// @END", 4));
}

TEST(Baseline, OutlivesARenamedFunctionButNotOtherCode) {
  const Report old = report_on("x.item();", {"/p/a.cpp", 1, 3, 4});
  Baseline written("/p/baseline.json");
  written.update(old);
  const Baseline baseline = Baseline::parse(written.text(), "/p/baseline.json");

  Report renamed = report_on("\nx . item( );", {"/p/a.cpp", 2, 5, 4});
  renamed.findings[0].function = "g";
  EXPECT_EQ(baseline.filter(renamed.findings, renamed.sources), 1U);
  Report other = report_on("y.item();", {"/p/a.cpp", 1, 3, 4});
  EXPECT_EQ(baseline.filter(other.findings, other.sources), 0U);
  EXPECT_EQ(other.findings.size(), 1U);
}

TEST(Baseline, RefusesOtherJson) {
  EXPECT_THROW(Baseline::parse(R"({"version": 1, "findings": []})", "/b"), Error);
  EXPECT_THROW(Baseline::parse(R"({"trainlint_baseline": 1, "findings": [3]})", "/b"), Error);
}

}  // namespace
}  // namespace trainlint::report
