#include "analyzer/project/configuration.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analyzer/support/error.h"

namespace trainlint::project {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Configuration parse(std::string_view text) { return parse_configuration(text, "/p/c.yaml"); }

std::string error_in(std::string_view text) {
  try {
    parse(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Configuration, ReadsPathsFromItsFolder) {
  const Configuration configuration = parse(R"yaml(
libtorch: ../torch
flags:
  - -I include
  - -DNAME="a b"
waiting-functions: ["::io::flush()"]
report-unused-nolint: True
)yaml");
  EXPECT_EQ(configuration.libtorch, "/torch");
  EXPECT_THAT(configuration.flags, ElementsAre("-I", "include", "-DNAME=a b"));
  EXPECT_THAT(configuration.waiting_functions, ElementsAre("io::flush"));
  EXPECT_TRUE(configuration.report_unused_nolint);
}

TEST(Configuration, MayBeEmpty) {
  for (const char* text : {"", "\n", "# nothing\n", "---\n", "select:\n", "{}", "---\n{}\n...\n"}) {
    EXPECT_EQ(error_in(text), "no error") << text;
  }
}

TEST(Configuration, NamesTheLineOfAnError) {
  EXPECT_THAT(error_in("\r\n\r\nversion: 2"), HasSubstr("c.yaml:3: expected 1, not '2'"));
  EXPECT_THAT(error_in("levels:\n  a: fatal"), HasSubstr(":2: expected error or warning"));
  EXPECT_THAT(error_in("levels:\n  a:\n"), HasSubstr(":2: expected a single value"));
  EXPECT_THAT(error_in("select: a\nselect: b"), HasSubstr(":2: 'select' is set twice"));
  EXPECT_THAT(error_in("exclude:\n  - *.cu"), HasSubstr(":2: not valid YAML: put a pattern"));
  EXPECT_THAT(error_in("exclude:\n  - '[a'"), HasSubstr(":2: '[a' is no valid pattern"));
  EXPECT_THAT(error_in("select: [a\nignore: b"), HasSubstr("not valid YAML"));
  EXPECT_THAT(error_in("- a"), HasSubstr(":1: expected 'key: value'"));
  EXPECT_THAT(error_in("per_path_ignores: {}"), HasSubstr("did you mean 'per-path-ignores'?"));
  EXPECT_THAT(error_in("select: " + std::string(10'000, '[')), HasSubstr("not valid YAML"));
}

bool matches(const std::string& pattern, const std::string& path) {
  PathPatterns patterns("/p");
  patterns.add(pattern);
  return patterns.match(path);
}

TEST(PathPatterns, ReadAsInGitignore) {
  EXPECT_TRUE(matches("old", "/p/src/old/a.cpp"));
  EXPECT_TRUE(matches("old/", "/p/src/old/a.cpp"));
  EXPECT_TRUE(matches("*_test.{cc,cpp}", "/p/src/a_test.cpp"));
  EXPECT_TRUE(matches("./src/**/*.cu", "/p/src/a.cu"));
  EXPECT_TRUE(matches("src\\old", "/p/src/old/a.cpp"));
  EXPECT_FALSE(matches("/old", "/p/src/old/a.cpp"));
  EXPECT_FALSE(matches("src/*.cpp", "/p/src/old/a.cpp"));
  EXPECT_FALSE(matches("old", "/p/older/a.cpp"));
  EXPECT_FALSE(matches("p", "/p/a.cpp"));
}

}  // namespace
}  // namespace trainlint::project
