#include "runtime_probe/cli/command_line.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runtime_probe/error.h"

namespace trainlint::command_line {
namespace {

using testing::HasSubstr;
using testing::Not;

/// What a small program makes of the call, or its error.
std::string read(const std::vector<std::string>& call,
                 Operands operands = Operands::kThenSeparator) {
  std::string log;
  const auto option = [&](std::string_view name, std::string_view letter, std::string_view value) {
    return Option{name, letter, value, "Help", [&log, name](const std::string& given) {
                    log += fmt::format("{}({}) ", name, given);
                  }};
  };
  const auto accept = [&](std::string_view name) {
    return [&log, name](const Call& rest) {
      log += fmt::format("{}<{}><{}>{}", name, fmt::join(rest.operands, ";"),
                         fmt::join(rest.after_separator, ";"), fmt::join(rest.ignored, ";"));
    };
  };
  const Program program{
      .name = "tool",
      .version = "1.0",
      .commands = {{.operands = operands,
                    .options = {option("--jobs", "-j", "N"), option("--strict", "", "")},
                    .accept = accept("main")},
                   {.name = "show",
                    .options = {option("--style", "", "a|b")},
                    .accept = accept("show")},
                   {.name = "time", .operands = Operands::kCommandLine, .accept = accept("time")},
                   {.name = "list", .ignores_other_options = true, .accept = accept("list")}},
      .options = {option("--quiet", "-q", "")},
      .accepts_prefixes = true};
  try {
    const std::optional<std::string> text = parse(program, call);
    return text.value_or(log);
  } catch (const probe::Error& error) {
    return error.what();
  }
}

TEST(CommandLine, ReadsEverySpellingOfAValue) {
  for (const auto& call : std::vector<std::vector<std::string>>{
           {"--jobs=4"}, {"--jobs", "4"}, {"-j4"}, {"-j", "4"}, {"-j=4"}, {"--jo=4"}}) {
    EXPECT_EQ(read(call), "--jobs(4) main<><>");
  }
  EXPECT_EQ(read({"-j", "=4", "-j", "show", "-j", "-q"}),
            "--jobs(=4) --jobs(show) --jobs(-q) main<><>");
}

TEST(CommandLine, AppliesOptionsInOrderAmongOperands) {
  EXPECT_EQ(read({"-j1", "a", "b", "--strict", "c", "-qj2", "--", "-DX", "--", "show"}),
            "--jobs(1) --strict() --quiet() --jobs(2) main<a;b;c><-DX;--;show>");
}

TEST(CommandLine, KeepsWordsAsTheyAre) {
  EXPECT_EQ(read({"[a,b]", "", "-j", "[1,2]", "x y", "--jobs={}"}),
            "--jobs([1,2]) --jobs({}) main<[a,b];;x y><>");
}

TEST(CommandLine, OnlyTheFirstOperandNamesACommand) {
  EXPECT_EQ(read({"--style=a", "show", "list", "-q", "--", "-x"}),
            "--style(a) --quiet() show<list;-x><>");
  EXPECT_EQ(read({"a", "-q", "show"}), "--quiet() main<a;show><>");
}

TEST(CommandLine, LeavesAnotherProgramsCallAlone) {
  constexpr Operands kWraps = Operands::kCommandLine;
  EXPECT_EQ(read({"-j1", "show", "-j=2", "--jobs=", "--", "-h"}, kWraps),
            "--jobs(1) main<show;-j=2;--jobs=;--;-h><>");
  EXPECT_EQ(read({"--", "show"}, kWraps), "main<show><>");
  EXPECT_EQ(read({"show", "a"}, kWraps), "show<a><>");
  EXPECT_EQ(read({"time", "-q", "show", "-q"}, kWraps), "--quiet() time<show;-q><>");
}

TEST(CommandLine, NamesTheFault) {
  EXPECT_EQ(read({"a", "--fast=1", "b"}), "unknown option '--fast'; see 'tool --help'");
  EXPECT_EQ(read({"show", "-Ix"}), "unknown option '-I'; see 'tool --help'");
  EXPECT_THAT(read({"--st"}), HasSubstr("unknown option '--st'"));
  EXPECT_THAT(read({"--fast", "-j"}), HasSubstr("unknown option '--fast'"));
  EXPECT_EQ(read({"a", "-j"}), "--jobs needs a value");
  EXPECT_EQ(read({"--jobs=", "a"}), "--jobs needs a value");
  EXPECT_EQ(read({"--strict=no"}), "--strict takes no value");
  EXPECT_EQ(read({"show", "--style=a|b"}), "--style: expected one of a|b, not 'a|b'");
  EXPECT_EQ(read({"--style=a"}), "'--style' is an option of 'tool show'");
  EXPECT_EQ(read({"show", "--strict"}), "'--strict' is not an option of 'tool show'");
  EXPECT_EQ(read({"list", "--strict"}), "list<><>--strict");
}

TEST(CommandLine, ACommandsHelpListsOnlyItsOptions) {
  EXPECT_THAT(read({"-h"}), testing::AllOf(HasSubstr("--jobs=N"), HasSubstr("--style=a|b")));
  EXPECT_THAT(read({"show", "--help"}),
              testing::AllOf(HasSubstr("--style"), HasSubstr("--quiet"), Not(HasSubstr("--jobs"))));
  EXPECT_EQ(read({"--version"}), "tool 1.0\n");
}

}  // namespace
}  // namespace trainlint::command_line
