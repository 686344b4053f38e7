#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <random>

#include "runtime_probe/error.h"
#include "runtime_probe/files.h"
#include "runtime_probe/report/formats.h"
#include "runtime_probe/trace/trace_file.h"
#include "tests/probe/recorded.h"

namespace trainlint::probe::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string complaint(std::string_view text) {
  try {
    parse_trace(text, "run.trace");
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(TraceFile, RoundTrips) {
  const Trace trace = recorded("timers");
  EXPECT_EQ(parse_trace(serialize_trace(trace), "copy"), trace);
}

TEST(TraceFile, SaysWhatIsWrongWithIt) {
  Trace trace = recorded("timers");
  const std::string text = serialize_trace(trace);
  EXPECT_THAT(complaint(""), HasSubstr("empty"));
  EXPECT_THAT(complaint(R"({"traceEvents": []})"), HasSubstr("not a trainlint trace"));
  EXPECT_THAT(complaint(text.substr(0, text.size() / 2)), HasSubstr("cut short"));
  EXPECT_THAT(complaint(R"({"format":"trainlint-trace","version":2})"), HasSubstr("version 2"));
  EXPECT_THAT(complaint(R"({"format":"trainlint-trace","version":1})"), HasSubstr("damaged"));
  EXPECT_THAT(complaint(R"({"format":"trainlint-trace","version":1e300})"),
              HasSubstr("no integer"));
  trace.processes.front().host.front().stack = 100'000;
  EXPECT_THAT(complaint(serialize_trace(trace)), HasSubstr("damaged"));
}

TEST(TraceFile, KeepsASourceThatIsNotUtf8) {
  const Trace trace{.sources = {{"a.cpp", "int a;  // caf\xe9\nint b;\n"}}};
  EXPECT_THAT(parse_trace(serialize_trace(trace), "t").sources.at("a.cpp"), HasSubstr("\nint b;"));
}

TEST(TraceFile, WithChangedNumbersIsRejectedOrReported) {
  const ScratchFolder folder;
  const Trace whole = recorded("timers");
  const Lint lint = lint_of({finding_at(whole, "sync-in-step", "site: hidden"),
                             finding_at(whole, "unsynced-timer", "site: copy stop"),
                             finding_at(whole, "missing-autocast", "site: model")});
  const std::string text = serialize_trace(whole);
  int reported = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    std::string changed = text;
    const size_t at = changed.find_first_of("0123456789", random() % (text.size() - 100));
    changed[at] = static_cast<char>('0' + (random() % 10));
    if (complaint(changed).empty()) {
      const Trace trace = parse_trace(changed, "changed");
      EXPECT_THAT(render_html(assess(trace, lint)), HasSubstr("</html>"));
      ++reported;
    }
  }
  EXPECT_GT(reported, 20);
}

TEST(TraceFile, RanksAreReadTogetherUnlessALaterRunReplacedThem) {
  const ScratchFolder folder;
  const fs::path path = "run.trace";
  for (const int rank : {10, 2}) {
    write_file(rank_path(path, rank), serialize_trace({.processes = {Process{.rank = rank}}}));
  }
  const Trace ranks = read_traces({&path, 1});
  ASSERT_EQ(ranks.processes.size(), 2);
  EXPECT_EQ(ranks.processes.front().rank, 2);
  write_file(path, serialize_trace({}));
  fs::last_write_time(path, fs::last_write_time(path) + std::chrono::minutes(1));
  EXPECT_TRUE(read_traces({&path, 1}).processes.empty());
}

TEST(TraceFile, RanksOfAnEarlierLargerRunAreLeftOut) {
  const ScratchFolder folder;
  const fs::path path = "run.trace";
  for (const int world_size : {4, 2}) {
    for (int rank = 0; rank < world_size; ++rank) {
      const fs::path file = rank_path(path, rank);
      write_file(file,
                 serialize_trace({.processes = {Process{.rank = rank}}, .world_size = world_size}));
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(world_size));
    }
    EXPECT_EQ(read_traces({&path, 1}).processes.size(), world_size);
  }
}

TEST(Findings, MustBeTheLintersJson) {
  for (const char* text : {"", "[]", "a.cpp:1:1: warning", R"({"version":1,"findings":[{}]})",
                           R"({"version":2,"findings":[]})"}) {
    EXPECT_THROW(parse_lint(text, "findings.json"), Error) << text;
  }
}

}  // namespace
}  // namespace trainlint::probe::test
