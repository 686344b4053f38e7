#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "analyzer/fix/edited_files.h"
#include "analyzer/optimize/binaries.h"
#include "analyzer/optimize/budget.h"
#include "analyzer/optimize/progress.h"
#include "analyzer/optimize/result.h"
#include "analyzer/optimize/settings.h"
#include "analyzer/optimize/value_check.h"
#include "analyzer/optimize/workspace.h"
#include "runtime_probe/launcher/quiet_run.h"

namespace trainlint::optimize {

/// A build, and the variables that it runs with.
struct Program {
  std::string name;
  Binaries::Build build = Binaries::kOriginal;
  std::map<std::string, std::string> variables;
};

struct Run {
  std::string failure;  ///< "the program exited with code 1: ..."; empty if it was timed.
  std::string output;
  bool ran_out_of_time = false;  ///< The budget ended it, and not a hang.
  Measured measured;
  Values values;
};

struct Built {
  std::optional<Binaries::Build> build;
  probe::Ending ending;
};

/// Runs the user's two commands, and no other. The sources hold a change only while it is built.
/// Its functions throw Interrupted, and Error where no further measurement could be trusted.
class Machine {
 public:
  Machine(const Settings& settings, Workspace& workspace, const fix::EditedFiles& files,
          Progress& progress);

  /// Builds and runs the original, to learn its binaries and how many steps a run should have.
  void start(Result& result);
  /// Its steps have no backward pass, and their outputs are read in runs of their own.
  [[nodiscard]] bool is_inference() const { return is_inference_; }

  Built build(const std::string& name, const UnsavedFiles& texts);
  Run time(const Program& program, unsigned seed);
  /// For inference: a replayed graph would hide the layers, so this turns graphs off.
  Run read_outputs(Program program, unsigned seed);
  /// Nothing if the host cannot record one.
  std::optional<probe::Trace> trace(const Program& program);

  /// Has these texts in the sources while `task` runs.
  void with_sources(const UnsavedFiles& texts, const std::function<void()>& task);
  void install(Binaries::Build build);
  /// Makes all that the build writes match the sources again. Returns why it could not.
  std::string rebuild();
  /// Puts the original's binaries back, which is quick. Returns whether any other was built.
  bool put_back();

  [[nodiscard]] const Budget& budget() const { return budget_; }
  [[nodiscard]] size_t builds() const { return builds_; }
  [[nodiscard]] size_t runs() const { return runs_; }

 private:
  probe::Ending run_build(const std::string& name, double time_limit);
  probe::QuietRun record(const Program& program, const probe::RecordOptions& options,
                         probe::Conditions conditions);
  Run measure(const Program& program, unsigned seed, bool reads_values);
  void plan_runs(const probe::Process& process);

  const Settings& settings_;
  Workspace& workspace_;
  const fix::EditedFiles& files_;
  Progress& progress_;
  Budget budget_;
  std::optional<Binaries> binaries_;
  probe::RecordOptions stopwatch_;
  std::optional<double> hang_seconds_;
  /// Every file that a build has seen made. A makefile may go on to depend on it.
  UnsavedFiles made_files_;
  bool is_inference_ = false;
  bool has_built_a_change_ = false;
  size_t builds_ = 0;
  size_t runs_ = 0;
};

/// The end of a command's output, for an error message.
std::string last_lines(const std::string& output);

}  // namespace trainlint::optimize
