#include "analyzer/support/isolation.h"

#include <gtest/gtest.h>

#include <csignal>
#include <stdexcept>

namespace trainlint {
namespace {

Isolated run(const std::function<std::string()>& task) { return run_isolated(task, 1, 64); }

TEST(Isolation, ReturnsTheOutputAndChangesNothingHere) {
  std::string text(1'000'000, 'a');
  const Isolated result = run([&] { return text += 'b'; });
  EXPECT_EQ(result.ending, Ending::kFinished);
  EXPECT_EQ(result.output, text + 'b');
}

TEST(Isolation, NamesACrash) {
  const Isolated result = run([] { return std::to_string(std::raise(SIGSEGV)); });
  EXPECT_EQ(result.ending, Ending::kCrashed);
  EXPECT_EQ(result.output, "Segmentation fault");
}

TEST(Isolation, TakesAnExceptionForACrash) {
  const Isolated result = run([]() -> std::string { throw std::logic_error("broken"); });
  EXPECT_EQ(result.ending, Ending::kCrashed);
  EXPECT_EQ(result.output, "broken");
}

TEST(Isolation, StopsATaskThatNeverEnds) {
  const auto spin = [] {
    for (const volatile bool goes_on = true; goes_on;) {
    }
    return std::string();
  };
  EXPECT_EQ(run(spin).ending, Ending::kOutOfTime);
}

TEST(Isolation, StopsATaskThatTakesTooMuchMemory) {
  EXPECT_EQ(run([] { return std::string(size_t{1} << 30U, 'a'); }).ending, Ending::kOutOfMemory);
}

}  // namespace
}  // namespace trainlint
