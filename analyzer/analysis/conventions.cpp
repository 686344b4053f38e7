#include "analyzer/analysis/conventions.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

bool follows(std::string_view name, Convention convention) {
  using enum Convention;
  static const torch::NameTable<Convention> names = {
      {kRestarts, "reset Reset restart Restart"},
      // ROS 1, ROS 2 and the signals of Qt and Boost.
      {kRegistersCallback,
       "subscribe subscribeCamera advertiseService createTimer createWallTimer createSteadyTimer "
       "registerCallback setCallback create_subscription create_service create_timer "
       "create_wall_timer connect"},
      {kSleeps, "sleep Sleep usleep nanosleep sleep_for sleep_until SleepFor"},
      // CUDA, HIP, c10, Boost, Qt and OpenCV.
      {kReadsOtherTimer,
       "cudaEventElapsedTime hipEventElapsedTime elapsed_time elapsed getElapsedTime getTimeMilli "
       "getTimeSec"},
      {kWritesArguments, "getline from_chars read fetch_add exchange"},
      {kFormats, "to_string"},
      {kPrints, "cout cerr clog printf fprintf puts fputs putchar fwrite print println"},
      {kDrawsRandom,
       "rand random drand48 shuffle random_shuffle sample random_device default_random_engine "
       "mersenne_twister_engine linear_congruential_engine"},
      {kTouchesMemory,
       "memcpy memmove memcpy_s memcmp memset copy copy_n copy_if transform accumulate max_element "
       "min_element minmax_element sort fill_n write assign insert"},
      {kReportsFailure, "GLOG_FATAL LogMessageFatal"},
  };
  const Convention* found = names.find(torch::leaf_of(name));
  return (found != nullptr && *found == convention) ||
         (convention == kReportsFailure && name == "testing::Message") ||
         (convention == kTouchesMemory && torch::is_one_of(torch::leaf_of(name), "fwrite fread"));
}

bool is_test_file(std::string_view path) {
  const llvm::StringRef folder = llvm::sys::path::filename(llvm::sys::path::parent_path(path));
  const llvm::StringRef suffix = llvm::sys::path::stem(path).rsplit('_').second;
  return folder == "tests" || torch::is_one_of(suffix, "test tests unittest");
}

bool has_word(std::string_view macro, MacroWord word) {
  using enum MacroWord;
  static const torch::NameTable<MacroWord> words = {
      {kChecks, "CHECK DCHECK ASSERT EXPECT"},
      {kLogs, "LOG VLOG DLOG DEBUG INFO WARN WARNING ERROR"},
      {kThrottles, "EVERY THROTTLE ONCE FIRST"},
      {kTestsFirst, "COND"},
      {kTestsSecond, "IF"},
  };
  return llvm::any_of(llvm::split(macro, '_'), [&](std::string_view part) {
    const MacroWord* found = words.find(part);
    return found != nullptr && *found == word;
  });
}

}  // namespace trainlint::analysis
