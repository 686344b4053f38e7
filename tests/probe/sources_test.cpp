#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>

#include "runtime_probe/files.h"
#include "tests/probe/recorded.h"

namespace trainlint::probe::test {
namespace {

class Sources : public testing::Test {
 protected:
  /// The finding, in a file at `path` that holds `content`.
  Finding moved(const std::filesystem::path& path, std::string_view content) const {
    std::filesystem::create_directories(path.parent_path());
    write_file(path, content);
    Finding copy = finding;
    copy.file = path;
    return copy;
  }

  ScratchFolder folder;
  Trace trace = recorded("costly_wait");
  Finding finding = finding_at(trace, "sync-in-step", "total_loss += loss.item");
  std::string text = trace.sources.at(finding.file);
};

TEST_F(Sources, MayLieAtAnotherPathWithOtherLineEnds) {
  const std::string windows = std::regex_replace(text, std::regex("\n"), "\r\n");
  EXPECT_EQ(judge(trace, moved("elsewhere/costly_wait.cpp", windows)).verdict, Verdict::kConfirmed);
}

TEST_F(Sources, AnEditIsNoticed) {
  const Lint lint = lint_of({moved("elsewhere/costly_wait.cpp", text + "int added;\n")});
  const Assessment assessment = assess(trace, lint);
  EXPECT_EQ(assessment.judgements.front().verdict, Verdict::kInconclusive);
  EXPECT_THAT(assessment.judgements.front().evidence, testing::HasSubstr("edited"));
  EXPECT_THAT(assessment.problems, testing::Contains(testing::HasSubstr("record again")));
}

TEST_F(Sources, AnEditIsNoticedFromTheQuotedLineAlone) {
  ++finding.line;
  EXPECT_THAT(judge(trace, finding).evidence, testing::HasSubstr("edited"));
}

TEST_F(Sources, ACopyInAnotherProgramIsNotTheFileThatRan) {
  const Lint lint = lint_of({moved("other/costly_wait.cpp", text), moved(finding.file, text)});
  const Assessment assessment = assess(trace, lint);
  EXPECT_EQ(assessment.judgements[0].verdict, Verdict::kNotReached);
  EXPECT_EQ(assessment.judgements[1].verdict, Verdict::kConfirmed);
}

TEST_F(Sources, ANamesakeIsNotTheFileThatRan) {
  EXPECT_EQ(judge(trace, moved("other/costly_wait.cpp", "int unrelated;\n")).verdict,
            Verdict::kNotReached);
}

}  // namespace
}  // namespace trainlint::probe::test
