#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "analyzer/support/archive.h"
#include "analyzer/support/error.h"
#include "analyzer/support/json.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/subprocess.h"
#include "analyzer/support/text.h"

namespace trainlint {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;
using namespace std::string_literals;

TEST(Paths, CompareWholeFolderNames) {
  EXPECT_TRUE(paths::is_within("/a/b/c.cpp", "/a/b"));
  EXPECT_TRUE(paths::is_within("/a", "/"));
  EXPECT_FALSE(paths::is_within("/a/bc/d.cpp", "/a/b"));
  EXPECT_EQ(paths::common_folder("/a/b", "/a/bc/d.cpp"), "/a");
  EXPECT_GT(paths::shared_depth("/a/b/x.h", "/a/b/y.h"),
            paths::shared_depth("/a/b/x.h", "/a/bc.h"));
  EXPECT_EQ(paths::join("/a/b", "../c/./d/"), "/a/c/d");
}

TEST(Text, SplitsLinesAsClangDoes) {
  EXPECT_THAT(text::lines("a\r\nb\rc\n\nd"), ElementsAre("a", "b", "c", "", "d"));
}

TEST(Text, DecodesUtf16AndLeavesOtherBytes) {
  EXPECT_EQ(text::decode("\xFF\xFE"
                         "a\0\xE9\0"s),
            "aé");
  EXPECT_EQ(text::decode("\0a\0b"s), "\0a\0b"s);
  EXPECT_EQ(text::decode("caf\xE9"), "caf\xE9");
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  EXPECT_EQ(text::did_you_mean("selcet", {"ignore", "select"}), "; did you mean 'select'?");
  EXPECT_EQ(text::did_you_mean("banana", {"ignore", "select"}), "");
}

TEST(Archive, RefusesEveryCut) {
  using Record = std::map<std::string, std::vector<int>>;
  const Record record{{"a", {1, -2}}, {"", {}}};
  const std::string bytes = archive::pack(record);
  EXPECT_EQ(archive::unpack<Record>(bytes), record);
  EXPECT_FALSE(archive::unpack<Record>(bytes + "x"));
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(archive::unpack<Record>(bytes.substr(0, size))) << size;
  }
}

TEST(Archive, StoresEveryMemberOfAPlainStruct) {
  struct Record {
    std::string name;
    std::optional<double> weight;
    std::vector<Record> parts;
    bool is_set = false;
    bool operator==(const Record&) const = default;
  };
  const Record record{"a", -0.5, {{"a", std::nullopt, {}, true}}, true};
  EXPECT_EQ(archive::unpack<Record>(archive::pack(record)), record);
}

TEST(Json, RefusesDeepNesting) { EXPECT_THROW(parse_json(std::string(100'000, '['), "x"), Error); }

TEST(Parallel, RunsEachIndexOnceAndPassesOnErrors) {
  std::vector<int> calls(100);
  parallel_for(calls.size(), 4, [&](size_t at) { ++calls[at]; });
  EXPECT_THAT(calls, testing::Each(1));
  EXPECT_THROW(parallel_for(9, 4, [](size_t) { throw Error("no"); }), Error);
}

TEST(Subprocess, PassesMoreThanABufferBothWays) {
  const std::string input(3'000'000, 'x');
  const ProcessResult result = run_process({"/bin/cat"}, input, seconds(60));
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_TRUE(result.output == input);
}

TEST(Subprocess, ReplacesVariables) {
  const std::string seen = run_process({"/usr/bin/env"}, "", seconds(60), {"PATH=/x"}).output;
  EXPECT_THAT(text::lines(seen), testing::Contains(testing::StartsWith("PATH=")).Times(1));
  EXPECT_THAT(text::lines(seen), testing::Contains("PATH=/x"));
}

TEST(Subprocess, TellsHowAChildEnded) {
  const std::string unread(3'000'000, 'x');
  EXPECT_EQ(run_process({"/bin/sh", "-c", "exit 7"}, unread, seconds(60)).exit_code, 7);
  EXPECT_EQ(run_process({"/bin/sh", "-c", "kill -TERM $$"}, "", seconds(60)).signal, SIGTERM);
  EXPECT_TRUE(run_process({"/bin/sleep", "600"}, "", seconds(0)).timed_out);
  EXPECT_NE(run_process({"/no/such/program"}, "", seconds(60)).start_error, "");
}

}  // namespace
}  // namespace trainlint
