#include "analyzer/optimize/workspace.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/support/error.h"
#include "tests/unit/optimize/scratch.h"

namespace trainlint::optimize {
namespace {

constexpr const char* kOriginal = "first\nsecond\nmodel->forward(x);\nthird\nlast\n";
constexpr const char* kEdited = "first\nsecond\ntrainlint::graphed(model)(x);\nthird\nlast\n";

class WorkspaceTest : public testing::Test {
 protected:
  WorkspaceTest() {
    files_.remember(source_);
    files_.remember(header_);
  }

  /// As a call does that is killed: it edits, and restores nothing.
  void leave_edits() {
    Workspace(scratch_.folder()).edit(files_, {{source_, kEdited}, {header_, "new"}});
  }

  test::Scratch scratch_;
  std::string source_ = scratch_.write("train.cpp", kOriginal);
  std::string header_ = scratch_.folder() + "/remedies.h";
  fix::EditedFiles files_;
};

TEST_F(WorkspaceTest, RestoresWhatAnEarlierCallLeft) {
  leave_edits();
  EXPECT_TRUE(may_hold_a_trial(source_));
  EXPECT_EQ(Workspace(scratch_.folder()).recovered().size(), 2U);
  EXPECT_EQ(read_bytes(source_).text, kOriginal);
  EXPECT_EQ(paths::entries(scratch_.folder()), std::vector{source_});
}

TEST_F(WorkspaceTest, KeepsEditsBesideItsOwn) {
  leave_edits();
  scratch_.write("train.cpp", std::string("mine\n") + kEdited + "mine too\n");
  scratch_.write("remedies.h", "mine");
  const Workspace workspace(scratch_.folder());
  EXPECT_EQ(read_bytes(source_).text, std::string("mine\n") + kOriginal + "mine too\n");
  EXPECT_EQ(read_bytes(header_).text, "mine");
}

TEST_F(WorkspaceTest, KeepsAFileThatWasSavedOverItsOwn) {
  leave_edits();
  scratch_.write("train.cpp", "first\nsecond\nmodel->forward(y);\n");
  const Workspace workspace(scratch_.folder());
  EXPECT_EQ(read_bytes(source_).text, "first\nsecond\nmodel->forward(y);\n");
}

TEST_F(WorkspaceTest, KeepsBothTextsWhereEditsOverlap) {
  const std::string two_lines =
      "first\ntrainlint::Autocast guard;\ntrainlint::graphed(model)(x);\nlast\n";
  Workspace(scratch_.folder()).edit(files_, {{source_, two_lines}});
  const std::string mine =
      "first\ntrainlint::Autocast guard;\ntrainlint::graphed(model)(y);\nlast\n";
  scratch_.write("train.cpp", mine);
  EXPECT_THROW(Workspace{scratch_.folder()}, Error);
  EXPECT_EQ(read_bytes(source_).text, mine);
  EXPECT_EQ(read_bytes(scratch_.folder() + "/.trainlint-optimize/journal/0/original").text,
            kOriginal);
  scratch_.write("train.cpp", "mended by hand\n");
  EXPECT_NO_THROW(Workspace{scratch_.folder()});
}

TEST_F(WorkspaceTest, WritesOverNoEditThatCameFirst) {
  scratch_.write("train.cpp", "mine");
  EXPECT_THROW(leave_edits(), Error);
  const Workspace workspace(scratch_.folder());
  EXPECT_EQ(read_bytes(source_).text, "mine");
}

TEST_F(WorkspaceTest, LocksFoldersAboveAndBelowButNotBeside) {
  const std::string left = scratch_.folder() + "/left";
  const std::string right = scratch_.folder() + "/right";
  std::filesystem::create_directories(left + "/inner");
  std::filesystem::create_directories(right);
  const Workspace workspace(left);
  for (const std::string& folder : {left, left + "/inner", scratch_.folder()}) {
    EXPECT_THROW(Workspace{folder}, Error);
  }
  EXPECT_NO_THROW(Workspace{right});
}

}  // namespace
}  // namespace trainlint::optimize
