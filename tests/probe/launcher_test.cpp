#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "runtime_probe/cli/arguments.h"
#include "runtime_probe/error.h"
#include "runtime_probe/launcher/power_meter.h"
#include "runtime_probe/launcher/symbolizer.h"
#include "runtime_probe/symbol_names.h"

namespace trainlint::probe::test {
namespace {

using testing::ElementsAre;

TEST(Arguments, LeaveTheCommandsOwnOptionsAlone) {
  const auto options = std::get<RecordOptions>(
      parse_arguments({"probe", "-o", "x", "--steps=7", "./train", "--steps=9", "-o"}));
  EXPECT_EQ(options.output, "x");
  EXPECT_EQ(options.timed_steps, 7);
  EXPECT_THAT(options.command, ElementsAre("./train", "--steps=9", "-o"));
}

TEST(Arguments, ADurationAloneSetsNoCountOfSteps) {
  const auto options =
      std::get<RecordOptions>(parse_arguments({"probe", "--duration=1.5", "--", "report"}));
  EXPECT_EQ(options.duration.count(), 1500);
  EXPECT_GT(options.timed_steps, 10'000);
}

TEST(Arguments, AWrongCallNamesItsFault) {
  for (const auto& [words, fault] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"probe"}, "no command"},
           {{"probe", "--steps=0", "a"}, "--steps"},
           {{"probe", "--steps"}, "needs a value"},
           {{"probe", "--duration=nan", "a"}, "--duration"},
           {{"probe", "--fast", "a"}, "'--fast'"},
           {{"probe", "--boundary=main.cpp", "a"}, "FILE:LINE"},
           {{"probe", "time"}, "no command"},
           {{"probe", "diff", "a", "b", "--fail-over=-1"}, "percentage"},
           {{"probe", "report"}, "needs a trace"},
           {{"probe", "report", "a", "--format=pdf"}, "'pdf'"},
           {{"probe", "diff", "a"}, "two traces"}}) {
    const std::vector<std::string>& call = words;
    EXPECT_THAT([&] { parse_arguments(call); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(fault)));
  }
}

TEST(Symbolizer, KeepsOnlyTheUsersFrames) {
  const FramesByAddress frames = parse_addr2line(
      "0x0000000000000010\n"
      "/opt/libtorch/include/ATen/core/TensorBody.h:12\n"
      "/src/build/../a b:c.cpp:7 (discriminator 2)\n"
      "/usr/include/c++/12/bits/invoke.h:61\n"
      "/src/main.cpp:30\n"
      "0x0000000000000020\n"
      "??:?\n");
  ASSERT_EQ(frames.size(), 1);
  EXPECT_THAT(frames.at(0x10), ElementsAre(Frame{"/src/a b:c.cpp", 7}, Frame{"/src/main.cpp", 30}));
}

TEST(SymbolNames, LoseTypesAndParameters) {
  EXPECT_EQ(bare_function_name(demangled("_ZNK2at6Tensor4itemIfEET_v")), "at::Tensor::item");
  EXPECT_EQ(bare_function_name("at::operator<<(std::ostream&, at::Tensor const&)"),
            "at::operator<<");
  EXPECT_EQ(demangled("f"), "f");
}

TEST(PowerMeter, UsesOnlySamplesFromUndisturbedSteps) {
  constexpr uint64_t kMs = 1'000'000;
  RawLog log{.gpu_uuid = "ab", .origin = 5000 * kMs};
  log.process.steps = {{Phase::kDetail, 0, 200 * kMs}, {Phase::kTimed, 200 * kMs, 600 * kMs}};
  PowerReadings gpu{"ab", 700};
  for (const uint64_t time : {100, 250, 350, 450, 550, 650}) {
    gpu.samples.push_back({log.origin + (time * kMs), static_cast<double>(time)});
  }
  add_power({PowerReadings{"cd", 300, gpu.samples}, gpu}, log);
  EXPECT_EQ(log.process.power, (Power{450, 700}));
}

}  // namespace
}  // namespace trainlint::probe::test
