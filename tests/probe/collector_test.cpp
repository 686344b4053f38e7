#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "runtime_probe/collector/event_log.h"
#include "runtime_probe/collector/import_watch.h"
#include "runtime_probe/collector/step_finder.h"
#include "runtime_probe/collector/stubs.h"
#include "runtime_probe/collector/window.h"
#include "runtime_probe/files.h"
#include "runtime_probe/launcher/raw_log.h"
#include "tests/probe/recorded.h"

namespace trainlint::probe::test {
namespace {

using protocol::RecordType;

/// Capitals are sites of backward(), 's' is an optimizer's step and 'z' is zero_grad().
/// Brackets enclose an optimizer's step that calls a closure.
/// Returns the calls with '|' before each that starts a step.
std::string find_steps(std::string_view calls) {
  StepFinder finder;
  std::string marked;
  for (const char call : calls) {
    if (call == 's') {
      finder.on_update_begin();
      finder.on_update_end();
    } else if (call == '(') {
      finder.on_update_begin();
    } else if (call == ')') {
      finder.on_update_end();
    } else if (call == 'z') {
      finder.on_zero_grad();
    } else if (finder.on_backward(call)) {
      marked += '|';
    }
    marked += call;
  }
  return marked;
}

TEST(StepFinder, KeepsTheCallsOfOneStepTogether) {
  EXPECT_EQ(find_steps("zAszAszAs"), "z|Asz|Asz|As");
  EXPECT_EQ(find_steps("zABszCszABszCs"), "z|ABszCsz|ABszCs");
  EXPECT_EQ(find_steps("zAAAszAAAs"), "z|AAAsz|AAAs");
}

TEST(StepFinder, FollowsHandWrittenUpdates) {
  EXPECT_EQ(find_steps("AAA"), "|A|A|A");
  EXPECT_EQ(find_steps("zAAzAAzA"), "z|AAz|AAz|A");
  EXPECT_THAT(find_steps("z" + std::string(600, 'A')), testing::EndsWith("|A|A"));
}

TEST(StepFinder, MovesOnToAnotherLoop) { EXPECT_EQ(find_steps("AsAsBsBsBs"), "|As|AsBs|Bs|Bs"); }

TEST(StepFinder, AStepIsTheOptimizersHoweverOftenItsClosureRuns) {
  EXPECT_EQ(find_steps("(zA)(zA)"), "(z|A)(z|A)");
  const std::string search(2000, 'B');
  EXPECT_EQ(find_steps("(A" + search + ")(AB)"), "(|A" + search + ")(|AB)");
}

TEST(RepeatFinder, StartsAStepWhereACallRepeats) {
  RepeatFinder finder;
  std::string marked;
  for (const char call : std::string_view("ABCABCXYXY")) {
    marked.append(finder.on_call(call) ? "|" : "").push_back(call);
  }
  EXPECT_EQ(marked, "|ABC|ABCXY|XY");
}

constexpr std::string_view kLetters = "wpsdtc";  // For each Phase.

std::string phases(const WindowSettings& settings, uint64_t step_ns = 1'000'000'000) {
  Window window(settings);
  std::string letters;
  for (uint64_t step = 1;; ++step) {
    const Phase phase = window.start_step(step * step_ns);
    if (phase == Phase::kClosed) {
      return letters;
    }
    letters += kLetters[static_cast<size_t>(phase)];
  }
}

TEST(Window, EndsAfterItsStepsOrItsDuration) {
  EXPECT_EQ(phases({2, 6, 100'000'000'000}), "wwppsddstttttt");
  EXPECT_EQ(phases({0, 1000, 2'500'000'000}), "psdsttt");
}

TEST(Window, GivesShortStepsLongerToSettle) {
  EXPECT_EQ(phases({0, 12, 100'000'000'000}, 1'000'000), "ppppsddsssstttttttttttt");
  EXPECT_EQ(phases({0, 12, 100'000'000'000}, 30'000'000), "ppppsddsstttttttttttt");
}

TEST(Window, OfTheStopwatchLastsForItsStepsAndItsLeastDuration) {
  const WindowSettings settings{1, 3, 5'500'000'000, 2'000'000'000, /*stopwatch=*/true};
  EXPECT_EQ(phases(settings), "wsppp");
  EXPECT_EQ(phases(settings, 400'000'000), "wsppppp");
  EXPECT_EQ(phases(settings, 3'000'000'000), "wspp");
}

/// The phases of the finished steps, after a log in which the given ones began.
std::string phases_read_back(std::string_view begun) {
  const ScratchFolder folder;
  EventLog log;
  EXPECT_TRUE(log.open("."));
  for (uint64_t time = 1; const char letter : begun) {
    const auto kind = static_cast<uint8_t>(kLetters.find(letter));
    log.append({.type = RecordType::kStep, .kind = kind, .begin = time++});
  }
  log.finish(false);
  std::string letters;
  const RawLog decoded = decode_log(read_file("0.log", "log"));
  for (const Step& step : decoded.process.steps) {
    letters += kLetters[static_cast<size_t>(step.phase)];
  }
  return letters;
}

TEST(EventLog, OfARunCutShortHasItsSettlingStepsTimed) {
  EXPECT_EQ(phases_read_back("psddsssttc"), "psddssstt");
  EXPECT_EQ(phases_read_back("psddssstt"), "psddsttt");
  EXPECT_EQ(phases_read_back("psddsss"), "psddst");
}

TEST(EventLog, IsReadBackUpToACut) {
  const ScratchFolder folder;
  EventLog log;
  ASSERT_TRUE(log.open("."));
  const uint32_t name = log.name("_Z6kernelv");
  EXPECT_EQ(log.name("_Z6kernelv"), name);
  log.append({.type = RecordType::kStep, .begin = 100});
  log.append({.type = RecordType::kHost, .name = name, .begin = 110, .end = 120});
  log.append({.type = RecordType::kStep, .begin = 200});
  log.flush();
  const std::string bytes = read_file("0.log", "log");
  const Process whole = decode_log(bytes).process;
  EXPECT_THAT(whole.steps, testing::ElementsAre(Step{Phase::kWarmup, 0, 100}));
  const Process cut = decode_log(bytes.substr(0, bytes.size() - 1)).process;
  EXPECT_TRUE(cut.steps.empty());
  EXPECT_EQ(cut.names.at(cut.host.at(0).name), "kernel()");
  log.finish(false);
}

TEST(EventLog, IsBoundedAndCountsWhatItDrops) {
  const ScratchFolder folder;
  EventLog log;
  ASSERT_TRUE(log.open("."));
  const std::string payload(protocol::kMaxLogBytes / 4, 'x');
  for (int count = 0; count < 5; ++count) {
    log.append({.type = RecordType::kProblem}, payload);
  }
  EXPECT_TRUE(log.nearly_full());
  log.finish(true);
  EXPECT_LE(std::filesystem::file_size("0.log"), protocol::kMaxLogBytes);
  EXPECT_EQ(decode_log(read_file("0.log", "log")).process.lost_records, 2);
}

int watched_calls = 0;

TEST(ImportWatch, SeesCallsAndKeepsTheirArguments) {
  if (!kHasStubs) {
    GTEST_SKIP() << "there are no stubs for this processor";
  }
  const volatile double value = 3;
  const volatile int exponent = 4;
  ImportWatch watch;
  ASSERT_TRUE(watch.start(
      user_modules(), [](std::string_view symbol) { return symbol == "scalbn"; },
      [](const char* symbol) {
        // Overwrites the registers that hold the watched call's arguments.
        watched_calls += static_cast<int>(std::ldexp(1.0, symbol[0] - 's'));
      }));
  EXPECT_EQ(std::scalbn(value, exponent), 48);
  watch.stop();
  EXPECT_EQ(std::scalbn(value, exponent), 48);
  EXPECT_EQ(watched_calls, 1);
}

}  // namespace
}  // namespace trainlint::probe::test
