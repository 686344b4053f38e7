#include "analyzer/optimize/optimize.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <array>
#include <exception>
#include <functional>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "analyzer/fix/projects.h"
#include "analyzer/optimize/drafter.h"
#include "analyzer/optimize/machine.h"
#include "analyzer/optimize/outlook.h"
#include "analyzer/optimize/trial_bench.h"
#include "analyzer/optimize/workspace.h"
#include "analyzer/support/error.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"
#include "runtime_probe/trace/rank.h"

namespace trainlint::optimize {
namespace {

constexpr size_t kNeededPairs = 3;
constexpr size_t kMostNeededPairs = 6;
constexpr size_t kMostPairs = 12;
constexpr double kCloseEnough = 1.05;
constexpr size_t kMostBlockers = 5;
/// The order of the search where no trace gives one.
constexpr std::array<std::string_view, 4> kUsuallyBest = {
    "missing-cuda-graph", "unfused-optimizer", "loader-no-workers", "conv-not-channels-last"};

std::string project_root(const pipeline::Request& request) {
  for (const std::string& path : request.paths) {
    if (!paths::exists(paths::join(request.working_folder, path))) {
      throw Error("'{}' does not exist", path);
    }
  }
  fix::Projects projects(request);
  if (projects.all().size() != 1) {
    throw Error("name the sources of one project; a .trainlint.yaml above them all makes them one");
  }
  return projects.all().front().root.folder;
}

/// Better now than after minutes of work.
std::string writable_patch_file(const std::string& name, const std::string& working_folder) {
  std::string path = paths::real(paths::join(working_folder, name));
  const FileContents old = read_bytes(path);
  const bool is_patch = old.error.empty() && (old.text.empty() || old.text.starts_with("--- "));
  if (paths::exists(path) && !is_patch) {
    throw Error("'{}' exists and is no patch of trainlint's; name another file with --patch", name);
  }
  if (!llvm::sys::fs::can_write(paths::parent(path))) {
    throw Error("cannot write '{}'; name another file with --patch", name);
  }
  return path;
}

class Optimizer {
 public:
  Optimizer(Drafter& drafter, Machine& machine, Progress& progress, std::string folder)
      : drafter_(drafter), machine_(machine), progress_(progress), folder_(std::move(folder)) {}

  /// Leaves the patch's binaries in place if there is one.
  Result run() {
    machine_.start(result_);
    if (result_.gpu.empty()) progress_.say("the program uses no GPU; measuring it on the CPU");
    TrialBench bench(machine_, drafter_, progress_, folder_);
    bench.measure_original();
    result_.before = {bench.timings().time(0, 0), bench.memory_of(0)};
    const ValueCheck& check = bench.check();
    result_.checked = {machine_.is_inference() ? "outputs" : "losses", check.steps(), check.seeds(),
                       check.is_deterministic()};
    consult_trace();
    if (check.steps() == 0) {
      drafter_.leave_out([](ChangeSet, const fix::Candidate& fix) {
        return fix.finding.fix.changes == Changes::kNothing
                   ? ""
                   : "it may change the numbers, and no loss or output was seen to check it by";
      });
    }
    if (drafter_.all() != 0) {
      progress_.say("drafting " + drafter_.names_of(drafter_.all()));
      drafter_.try_each();
    }
    if (drafter_.all() != 0) choose(bench);
    describe_decisions();
    describe_blockers();
    result_.ran_out_of_time = std::ranges::count(result_.dropped, kNoTimeLeft, &Entry::reason) > 0;
    if (result_.ran_out_of_time && bench.timings().size() == bench.timings().count(0, 0)) {
      throw Error("the time ran out before any change was measured; raise --budget");
    }
    return result_;
  }

  [[nodiscard]] const UnsavedFiles& texts() const { return texts_; }

 private:
  void consult_trace() {
    if (result_.gpu.empty()) return;
    const std::optional<probe::Trace> trace = machine_.trace({"the original"});
    if (!trace) return;
    outlook_ = outlook_of(*trace, drafter_.report());
    drafter_.leave_out([&](ChangeSet, const fix::Candidate& fix) {
      const auto reason = outlook_.pointless.find(fix.id);
      return reason != outlook_.pointless.end() ? reason->second : "";
    });
  }

  template <typename Test>
  [[nodiscard]] ChangeSet changes_that(const Test& test) const {
    ChangeSet set = 0;
    for (const ChangeSet member : members_of(drafter_.all())) {
      if (test(drafter_.change(member))) set |= member;
    }
    return set;
  }

  /// Beside changes that round differently, those that must keep the numbers cannot be held to
  /// that.
  void require_same_numbers(TrialBench& bench) {
    const ChangeSet exact = bench.switchable() & changes_that([](const Change& change) {
                              return change.changes == Changes::kNothing;
                            });
    if (exact == 0 || !bench.check().is_deterministic() ||
        bench.run(exact).kind != Outcome::Kind::kFailed) {
      return;
    }
    drafter_.leave_out([&](ChangeSet change, const fix::Candidate&) {
      return (change & exact) != 0 ? bench.run(change).failure : "";
    });
  }

  /// What was not run was not checked, as with the other programs of a repository.
  void leave_out_unreached(const TrialBench& bench) {
    drafter_.leave_out([&](ChangeSet change, const fix::Candidate& fix) {
      return bench.missed(change, fix) ? "its code did not run in the measured steps" : "";
    });
  }

  [[nodiscard]] std::vector<Prospect> prospects() {
    const ChangeSet tf32 = drafter_.of_rule("tf32-disabled");
    const ChangeSet bf16 = drafter_.of_rule("missing-autocast");
    std::vector<Prospect> all;
    for (const ChangeSet member : members_of(drafter_.all())) {
      all.push_back({member, drafter_.change(member).lowers_precision, member == bf16 ? tf32 : 0});
    }
    // TF32 is the milder, so bf16 has to beat it.
    std::ranges::stable_sort(all, {}, [&](const Prospect& prospect) {
      const std::string& rule = drafter_.change(prospect.change).rule;
      return std::tuple(prospect.change != tf32, -outlook_.savings_ms[rule],
                        llvm::find(kUsuallyBest, rule));
    });
    return all;
  }

  void choose(TrialBench& bench) {
    bench.plan_trial();
    if (const ChangeSet first =
            changes_that([](const Change& change) { return !change.lowers_precision; })) {
      bench.run(first);
    }
    leave_out_unreached(bench);
    require_same_numbers(bench);
    decisions_ = search(prospects(), bench);
    leave_out_unreached(bench);
    ChangeSet best = 0;
    for (const auto& [change, decision] : decisions_) best |= decision.is_kept ? change : 0;
    best &= drafter_.all();
    const std::string failure = best == 0 ? "" : confirm(bench, best);
    if (failure.empty()) return;
    for (const ChangeSet change : members_of(best)) decisions_[change] = {.reason = failure};
  }

  /// Builds the patch, and runs it in turn with the original. Returns why it is not good enough.
  std::string confirm(TrialBench& bench, ChangeSet best) {
    const auto explain = [](const Outcome& outcome) {
      return outcome.kind == Outcome::Kind::kNoTime ? kNoTimeLeft
                                                    : "in the final patch, " + outcome.failure;
    };
    if (drafter_.patch(best).made.empty()) return "its fixes could not be made";
    if (const Outcome built = bench.deliver(best); built.kind != Outcome::Kind::kTimed) {
      return explain(built);
    }
    const ChangeSet patch = best | TrialBench::kAsDelivered;
    const Timings& timings = bench.timings();
    const size_t since = timings.size();
    Gain gain;
    for (size_t pair = 0; pair < kMostPairs; ++pair) {
      const bool is_open = !is_clear(gain, kLeastGain) && gain.factor >= kLeastGain;
      const bool is_needed = pair < (is_open ? kMostNeededPairs : kNeededPairs);
      const bool is_vague = is_clear(gain, kLeastGain) && gain.high / gain.factor >= kCloseEnough;
      if (!is_needed && !is_open && !is_vague) break;
      if (!machine_.budget().allows_final_runs(progress_.seconds(), is_needed ? 2 : 3, is_needed)) {
        if (pair == 0) return explain({Outcome::Kind::kNoTime});
        break;
      }
      // Each goes first in turn, so that a steady drift cancels out.
      for (const bool is_patch : {pair % 2 == 0, pair % 2 != 0}) {
        const Outcome outcome = bench.run_in_any_case(is_patch ? patch : 0);
        if (outcome.kind == Outcome::Kind::kFailed && !is_patch) {
          throw Error("in a later run of the original, {}", outcome.failure);
        }
        if (outcome.kind != Outcome::Kind::kTimed) return explain(outcome);
      }
      gain = timings.gain(0, patch, since);
    }
    if (!is_clear(gain, kLeastGain)) {
      return fmt::format("the final patch showed no gain beyond the noise ({:.2f}x to {:.2f}x)",
                         gain.low, gain.high);
    }
    result_.before.time = timings.time(0, since);
    result_.after = {timings.time(patch, since), bench.memory_of(patch)};
    result_.speedup = gain;
    best_ = best;
    texts_ = drafter_.patch(best).texts;
    look_ahead(bench.program_for(patch));
    return {};
  }

  void look_ahead(const Program& patch) {
    outlook_ = {};
    machine_.install(patch.build);
    if (result_.gpu.empty() || !machine_.budget().allows_final_runs(progress_.seconds(), 1, true)) {
      return;
    }
    // The trace takes its lines from the sources.
    machine_.with_sources(texts_, [&] {
      if (const auto trace = machine_.trace(patch))
        outlook_ = outlook_of(*trace, drafter_.lint({}));
    });
    for (Blocker& step : outlook_.next_steps) step.is_in_patched_code = true;
  }

  void describe_decisions() {
    const fix::Patch none;
    const fix::Patch& patch = best_ != 0 ? drafter_.patch(best_) : none;
    const auto is_made = [&](const fix::Candidate& fix) {
      // Another fix may have moved the finding, which gives it another id.
      return llvm::any_of(patch.made, [&](const fix::MadeFix& made) {
        return made.id == fix.id || (made.is_follow_on && made.finding.rule == fix.finding.rule);
      });
    };
    for (const ChangeSet change : members_of(drafter_.all())) {
      const Decision& decision = decisions_[change];
      std::vector<fix::Candidate> made = drafter_.change(change).fixes;
      std::vector<fix::Candidate> others = made;
      std::erase_if(made, std::not_fn(is_made));
      std::erase_if(others, is_made);
      if (!made.empty()) result_.kept.emplace_back(drafter_.entry_for(made)).gain = decision.gain;
      if (others.empty()) continue;
      Entry& entry = result_.dropped.emplace_back(drafter_.entry_for(others));
      entry.gain = decision.is_kept ? std::nullopt : decision.gain;
      entry.reason =
          decision.is_kept ? "it cannot be made beside the other changes" : decision.reason;
    }
    std::ranges::stable_sort(
        result_.kept, {}, [](const Entry& entry) { return -entry.gain.value_or(Gain{}).factor; });
    for (const fix::MadeFix& made : patch.made) {
      if (drafter_.of_rule(made.finding.rule) != 0) continue;
      Entry& entry = result_.kept.emplace_back(drafter_.entry_for({made}));
      entry.title += ", as another change calls for";
    }
    llvm::append_range(result_.dropped, drafter_.left_out());
  }

  void describe_blockers() {
    const report::Report& report = drafter_.report();
    result_.bound = outlook_.bound;
    for (const Blocker& step : outlook_.next_steps) {
      // A measurement counts for more than the estimate.
      const auto was_measured = [&](const Entry& entry) {
        return entry.rule == step.rule && entry.gain;
      };
      if (!step.place.file.empty() && llvm::none_of(result_.dropped, was_measured)) {
        result_.blockers.push_back(step);
      }
    }
    // With source lines, the trace has ranked these already.
    for (const Finding& finding : report.findings) {
      if (!finding.fix.edits.empty() || outlook_.has_lines) continue;
      const std::string& withheld = finding.fix.withheld;
      result_.blockers.push_back(
          {.rule = finding.rule,
           .place = {report.shown(finding.at.file), finding.at.line},
           .text = finding.message + (withheld.empty() ? "" : "; not fixed, because " + withheld)});
    }
    if (result_.blockers.size() > kMostBlockers) {
      result_.notes.push_back(
          fmt::format("{} more may stand in the way; 'trainlint confirm --select=all' lists them",
                      text::count(result_.blockers.size() - kMostBlockers, "line")));
      result_.blockers.resize(kMostBlockers);
    }
    if (!outlook_.bound.empty() && !outlook_.has_lines) {
      result_.notes.emplace_back("build with -g to learn what each remaining line costs");
    }
    const size_t unread =
        report.count(report::Status::kFailed) + report.count(report::Status::kPartial);
    if (unread > 0) {
      result_.notes.push_back(
          fmt::format("{} could not be analyzed in full, which may have kept fixes back; "
                      "'trainlint -v' says why",
                      text::count(unread, "file")));
    }
  }

  Drafter& drafter_;
  Machine& machine_;
  Progress& progress_;
  std::string folder_;
  Outlook outlook_;
  std::map<ChangeSet, Decision> decisions_;
  ChangeSet best_ = 0;
  UnsavedFiles texts_;
  Result result_;
};

void hand_over(const UnsavedFiles& texts, const Drafter& drafter, const Settings& settings,
               const std::string& patch_file, Result& result) {
  const std::string& working_folder = drafter.report().working_folder;
  fix::Diff diff = drafter.files().diff(texts, working_folder);
  fix::replace_file(patch_file, diff.text);
  result.patch = std::move(diff.text);
  result.patch_file = settings.patch;
  result.patch_folder = diff.folder == working_folder ? "." : diff.folder;
  if (!settings.apply) return;
  if (const std::string file = drafter.files().first_changed(); !file.empty()) {
    result.notes.push_back(fmt::format("the patch was not applied, since {} was edited meanwhile",
                                       drafter.report().shown(file)));
    return;
  }
  drafter.files().write(texts);
  result.is_applied = true;
}

}  // namespace

Result optimize(const pipeline::Request& request, const Settings& settings, const fix::Lint& lint,
                Progress& progress) {
  if (probe::rank_from_environment()) {
    throw Error("start 'trainlint optimize' once, and put mpirun or torchrun after its '--'");
  }
  const std::string patch_file = writable_patch_file(settings.patch, request.working_folder);
  Workspace workspace(project_root(request));
  for (const std::string& file : workspace.recovered()) {
    progress.say("restored " + file + ", which an earlier call had left edited");
  }
  progress.say("linting");
  Drafter drafter(request, settings.precision, lint);
  Progress::stop_if_asked();
  Machine machine(settings, workspace, drafter.files(), progress);
  Optimizer optimizer(drafter, machine, progress, workspace.folder());
  Result result;
  try {
    try {
      result = optimizer.run();
      if (result.after) hand_over(optimizer.texts(), drafter, settings, patch_file, result);
    } catch (const std::exception&) {
      // A file that still holds a trial must not be built.
      const bool can_build = !workspace.has_edits();
      if (!can_build) machine.put_back();
      if (const std::string trouble = can_build ? machine.rebuild() : ""; !trouble.empty()) {
        progress.say(trouble);
      }
      throw;
    }
    if (const std::string trouble = result.is_applied ? "" : machine.rebuild(); !trouble.empty()) {
      result.notes.push_back(trouble);
    }
  } catch (const Interrupted&) {
    progress.say(machine.put_back() ? "interrupted; the sources and the program are as they were. "
                                      "Run your build to renew whatever else it makes"
                                    : "interrupted; the sources are as they were");
    throw;
  }
  result.builds = machine.builds();
  result.runs = machine.runs();
  result.seconds = progress.seconds();
  return result;
}

}  // namespace trainlint::optimize
