#pragma once

#include <cstddef>
#include <optional>

namespace trainlint::optimize {

/// Divides the time, and keeps enough back to build and measure the patch and to restore the build.
/// All times are seconds, and `now` counts from the start of the call.
class Budget {
 public:
  /// Without a limit it aims for five minutes, and takes longer where builds or runs are slow.
  /// A limit also has to hold if the patch fails, and the original must be built after all.
  Budget(std::optional<double> limit, bool applies)
      : limit_(limit), last_builds_(applies && !limit ? 1 : 2) {}

  /// The first may build everything or nothing, so it says little about the others.
  void note_build(double seconds);
  void note_run(double seconds);

  /// How long one command may take at most.
  [[nodiscard]] double time_for_command(double now) const;
  /// Another such build may have to follow, to take the change back.
  [[nodiscard]] double time_for_changed_build(double now) const;
  /// What the search should plan with.
  [[nodiscard]] size_t runs_left(double now) const;
  /// Whether the search may go on, with a build first if need be.
  [[nodiscard]] bool allows_run(double now, bool after_build) const;
  /// Whether the patch can be measured in this many more runs, with time left to restore the build.
  [[nodiscard]] bool allows_final_runs(double now, size_t runs, bool are_needed) const;

 private:
  [[nodiscard]] double run_time() const;
  [[nodiscard]] double aim() const;
  [[nodiscard]] double reserve() const;

  std::optional<double> limit_;
  int last_builds_;
  size_t builds_ = 0;
  double in_builds_ = 0;
  double rebuild_ = 0;
  size_t runs_ = 0;
  double in_runs_ = 0;
};

}  // namespace trainlint::optimize
