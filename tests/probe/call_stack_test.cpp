#include "runtime_probe/collector/call_stack.h"

#include <alloca.h>
#include <execinfo.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "runtime_probe/collector/stubs.h"

namespace trainlint::probe::test {
namespace {

struct Comparison {
  int taken = 0;
  int recognized = 0;
  int wrong = 0;
};

[[gnu::noinline]] void compare_with_backtrace(Comparison& result) {
  CallStack stack;
  std::array<void*, CallStack::kMaxFrames> frames{};
  const std::span expected(frames.data(), backtrace(frames.data(), frames.size()));
  // The innermost frames differ, being the two calls above.
  const std::span outer = stack.addresses().subspan(1);
  ++result.taken;
  result.recognized += stack.was_recognized() ? 1 : 0;
  const bool same = expected.size() >= stack.addresses().size() &&
                    expected.size() <= stack.addresses().size() + 1 &&  // A sanitizer adds one.
                    std::ranges::equal(outer, expected.last(outer.size()));
  result.wrong += same ? 0 : 1;
}

/// Each turn of the path picks a call: from one of two lines, or below a frame of varying size.
[[gnu::noinline]] void descend(std::span<const unsigned> path, Comparison& result) {
  volatile unsigned line = 0;  // Keeps the calls apart, and from becoming jumps.
  if (path.empty()) {
    compare_with_backtrace(result);
    line = 1;
  } else if (path.front() == 0) {
    descend(path.subspan(1), result);
    line = 2;
  } else if (path.front() == 1) {
    descend(path.subspan(1), result);
    line = 3;
  } else {
    void* volatile unwritten = alloca(size_t{16} * path.front());
    descend(path.subspan(1), result);
    line = unwritten != nullptr ? 4 : 5;
  }
  EXPECT_NE(+line, 0);
}

Comparison follow_random_paths(unsigned seed, unsigned longest, unsigned choices) {
  std::mt19937 random(seed);
  Comparison result;
  for (int round = 0; round < 3000; ++round) {
    std::vector<unsigned> path(random() % (longest + 1));
    std::ranges::generate(path, [&] { return random() % choices; });
    descend(path, result);
  }
  return result;
}

TEST(CallStack, RecognizesTheStacksThatRepeat) {
  const Comparison result = follow_random_paths(1, 4, 2);
  EXPECT_EQ(result.wrong, 0);
  if (kHasStubs) {  // On x86-64.
    EXPECT_EQ(result.taken - result.recognized, 1 + 2 + 4 + 8 + 16);
  }
}

TEST(CallStack, IsRightAmongFramesOfVaryingSize) {
  EXPECT_EQ(follow_random_paths(2, 5, 12).wrong, 0);
}

TEST(CallStack, IsRightOnSeveralThreadsAndBeyondWhatItRemembers) {
  std::array<Comparison, 3> results;
  std::vector<std::jthread> threads;
  threads.reserve(results.size());
  for (unsigned seed = 0; seed < results.size(); ++seed) {
    threads.emplace_back([&, seed] { results.at(seed) = follow_random_paths(seed, 40, 2); });
  }
  threads.clear();
  for (const Comparison& result : results) {
    EXPECT_EQ(result.wrong, 0);
  }
}

TEST(CallStack, KnowsASignalHandlerEveryTime) {
  static volatile std::sig_atomic_t noticed = 0;
  const auto previous = std::signal(SIGUSR1, [](int /*signal*/) {
    noticed = noticed + (CallStack().in_signal_handler() ? 1 : 0);
  });
  for (int round = 0; round < 3; ++round) {
    ASSERT_EQ(std::raise(SIGUSR1), 0);
  }
  std::ignore = std::signal(SIGUSR1, previous);
  EXPECT_EQ(+noticed, 3);
  EXPECT_FALSE(CallStack().in_signal_handler());
}

}  // namespace
}  // namespace trainlint::probe::test
