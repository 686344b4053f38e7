#include "analyzer/optimize/trial_bench.h"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <array>
#include <bit>
#include <sstream>
#include <utility>
#include <vector>

#include "analyzer/support/error.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"
#include "runtime_probe/text.h"

namespace trainlint::optimize {
namespace {

constexpr unsigned kSeed = 1;
constexpr unsigned kSecondSeed = 2;
constexpr std::array kSeedsOfOriginal = {kSeed, kSeed, kSecondSeed, 3U};

Outcome failed(std::string reason) { return {Outcome::Kind::kFailed, std::move(reason)}; }

Outcome outcome_of(const Run& run) {
  if (run.ran_out_of_time) return {Outcome::Kind::kNoTime};
  return run.failure.empty() ? Outcome{} : failed(run.failure);
}

Outcome outcome_of(const probe::Ending& build) {
  constexpr size_t kLongestMessage = 160;
  if (build.kind == probe::Ending::Kind::kTimedOut) return {Outcome::Kind::kNoTime};
  for (const llvm::StringRef line : text::lines(build.output)) {
    const llvm::StringRef message = line.split("error: ").second.take_front(kLongestMessage);
    if (!message.empty()) return failed("it does not compile: " + text::printable(message));
  }
  return failed("it does not compile: the build " + build.cause);
}

/// An error in the code of one change also shows in the code that it shares with others.
ChangeSet narrower(ChangeSet one, ChangeSet other) {
  return one == 0 || (other != 0 && std::popcount(other) < std::popcount(one)) ? other : one;
}

}  // namespace

TrialBench::TrialBench(Machine& machine, Drafter& drafter, Progress& progress, std::string folder)
    : machine_(machine),
      drafter_(drafter),
      progress_(progress),
      sites_file_(std::move(folder) + "/sites"),
      check_(machine.is_inference() ? "output" : "loss") {}

void TrialBench::measure_original() {
  const bool compares = drafter_.all() != 0;
  const Program original = program_for(0);
  for (const unsigned seed : llvm::ArrayRef(kSeedsOfOriginal).take_front(compares ? SIZE_MAX : 2)) {
    const bool reads_apart = compares && machine_.is_inference();
    Run run = reads_apart ? machine_.read_outputs(original, seed) : machine_.time(original, seed);
    if (run.ran_out_of_time)
      throw Error("the time ran out before anything was tried; raise --budget");
    if (!run.failure.empty()) {
      throw Error("before any edit, {}{}", run.failure, last_lines(run.output));
    }
    progress_.say(fmt::format("the original, with seed {}: {} per step", seed,
                              probe::format_ms(run.measured.time.ms)));
    check_.add_original(seed, std::move(run.values));
    if (reads_apart) continue;
    timings_.add(0, run.measured.time);
    memories_[0] = run.measured.memory;
  }
  if (compares && !check_.is_finite()) {
    throw Error("before any edit, the {} becomes NaN or infinite, so no change could be checked",
                machine_.is_inference() ? "output" : "loss");
  }
  checked_.insert(0);
  while (timings_.size() < 2) {
    if (const Outcome outcome = run_in_any_case(0); outcome.kind != Outcome::Kind::kTimed) {
      throw Error("before any edit, {}",
                  outcome.failure.empty() ? "the time ran out" : outcome.failure);
    }
  }
}

void TrialBench::plan_trial() {
  const auto drafts = [&](const std::vector<ChangeSet>& sets) {
    drafter_.prepare(sets);
    std::vector<fix::Draft> made;
    made.reserve(sets.size());
    for (const ChangeSet set : sets) made.push_back(drafter_.patch(set).draft);
    return made;
  };
  trial_.emplace(drafter_.all(), drafts, [&](const std::string& path) {
    return text::decode(drafter_.files().original(path).value_or(""));
  });
  // A missing header brings errors of its own, which the build will not have.
  std::set<std::string> usual_errors;
  std::ignore = drafter_.lint({}, [&](const driver::ParsedUnit& unit) {
    for (const driver::Problem& error : unit.problems.errors) usual_errors.insert(error.text);
  });
  while (trial_->switchable() != 0) {
    const UnsavedFiles texts = trial_->texts(drafter_.all());
    ChangeSet blamed = 0;
    std::ignore = drafter_.lint(texts, [&](const driver::ParsedUnit& unit) {
      for (const auto& [file, line, message] : unit.problems.errors) {
        if (!texts.contains(file) || usual_errors.contains(message)) continue;
        blamed = narrower(blamed, Trial::author_of(texts.at(file), line) & trial_->switchable());
      }
    });
    Progress::stop_if_asked();
    if (blamed == 0) break;
    trial_->distrust(blamed);
  }
  if (const ChangeSet settled = drafter_.all() & ~trial_->switchable(); settled != 0) {
    progress_.say(drafter_.names_of(settled) +
                  " cannot be switched at run time, and takes more builds");
  }
}

ChangeSet TrialBench::build_key(ChangeSet program) const {
  return (program & kAsDelivered) != 0 ? program : program & ~trial_->switchable();
}

ChangeSet TrialBench::blame(const UnsavedFiles& texts, const std::string& output) const {
  ChangeSet blamed = 0;
  for (const llvm::StringRef line : text::lines(output)) {
    if (!line.contains("error") && !line.contains("required from") &&
        !line.contains("requested here")) {
      continue;
    }
    for (const auto& [path, text] : texts) {
      size_t number = 0;
      llvm::StringRef rest = line.split(std::string(paths::name(path)) + ":").second;
      if (!rest.consumeInteger(10, number))
        blamed = narrower(blamed, Trial::author_of(text, number));
    }
  }
  return std::bit_floor(blamed);
}

Outcome TrialBench::build_trial(ChangeSet program) {
  for (;;) {
    for (const auto& [change, reason] : uncompilable_) {
      if ((program & change) != 0) return failed(reason);
    }
    const ChangeSet key = build_key(program);
    if (builds_.contains(key)) return {};
    if (!machine_.budget().allows_run(progress_.seconds(), /*after_build=*/true)) {
      return {Outcome::Kind::kNoTime};
    }
    const bool has_switches = trial_->switchable() != 0;
    const UnsavedFiles texts = has_switches ? trial_->texts(key) : drafter_.patch(key).texts;
    if (texts.empty()) return failed("its fixes could not be made");
    const Built built =
        machine_.build(key == 0 ? "the trial" : "a trial with " + drafter_.names_of(key), texts);
    if (built.build) {
      builds_[key] = *built.build;
      return {};
    }
    Outcome outcome = outcome_of(built.ending);
    if (outcome.kind == Outcome::Kind::kNoTime || !has_switches) return outcome;
    const ChangeSet blamed = blame(texts, built.ending.output);
    if (blamed != 0) uncompilable_[blamed] = outcome.failure;
    progress_.say(fmt::format("{}: {}", blamed != 0 ? drafter_.names_of(blamed) : "the trial",
                              outcome.failure));
    // With no change to blame, the switches may be at fault. Each set then gets a build of its own.
    trial_->settle(blamed != 0 ? blamed : trial_->switchable());
  }
}

Outcome TrialBench::deliver(ChangeSet changes) {
  const Built built = machine_.build("the patch", drafter_.patch(changes).texts);
  if (!built.build) return outcome_of(built.ending);
  builds_[changes | kAsDelivered] = *built.build;
  return {};
}

Program TrialBench::program_for(ChangeSet program) const {
  if (program == 0) return {"the original"};
  const Binaries::Build build = builds_.at(build_key(program));
  if ((program & kAsDelivered) != 0) return {"the patch", build};
  return {drafter_.names_of(program),
          build,
          {{kChangesVariable, std::to_string(program)}, {kSitesVariable, sites_file_}}};
}

Outcome TrialBench::check_values(ChangeSet program, const Run& timed) {
  const bool is_checked = checked_.contains(program);
  if (program == 0 || (is_checked && machine_.is_inference())) return {};
  const Changes changes = drafter_.changes_of(program & ~kAsDelivered);
  const auto run_with = [&](unsigned seed) {
    return machine_.is_inference() ? machine_.read_outputs(program_for(program), seed)
                                   : machine_.time(program_for(program), seed);
  };
  const Run first = machine_.is_inference() ? run_with(kSeed) : timed;
  if (!first.failure.empty()) return outcome_of(first);
  const ValueCheck::Objection objection = check_.judge(kSeed, first.values, changes);
  if (!objection.text.empty() && !objection.may_be_chance) return failed(objection.text);
  if (!objection.text.empty() && !is_checked) {
    // A fault shows with any seed.
    const Run second = run_with(kSecondSeed);
    if (!second.failure.empty()) return outcome_of(second);
    if (!check_.judge(kSecondSeed, second.values, changes).text.empty())
      return failed(objection.text);
  }
  checked_.insert(program);
  return {};
}

Outcome TrialBench::run_in_any_case(ChangeSet program) {
  const Program runnable = program_for(program);
  const Run run = machine_.time(runnable, kSeed);
  Outcome outcome = run.failure.empty() ? check_values(program, run) : outcome_of(run);
  if (outcome.kind == Outcome::Kind::kFailed) progress_.say(runnable.name + ": " + outcome.failure);
  if (outcome.kind != Outcome::Kind::kTimed) return outcome;
  progress_.say(
      fmt::format("{}: {} per step", runnable.name, probe::format_ms(run.measured.time.ms)));
  timings_.add(program, run.measured.time);
  memories_[program] = run.measured.memory;
  std::istringstream sites(read_bytes(sites_file_).text);
  for (size_t site = 0; sites >> site;) sites_run_.insert(site);
  return outcome;
}

Outcome TrialBench::run(ChangeSet program) {
  if (failures_.contains(program)) return failed(failures_.at(program));
  Outcome outcome = program == 0 ? Outcome{} : build_trial(program);
  if (outcome.kind == Outcome::Kind::kTimed) {
    outcome = machine_.budget().allows_run(progress_.seconds(), /*after_build=*/false)
                  ? run_in_any_case(program)
                  : Outcome{Outcome::Kind::kNoTime};
  }
  if (outcome.kind == Outcome::Kind::kFailed) failures_[program] = outcome.failure;
  return outcome;
}

size_t TrialBench::runs_left() const { return machine_.budget().runs_left(progress_.seconds()); }

bool TrialBench::missed(ChangeSet change, const fix::Candidate& fix) const {
  return !sites_run_.empty() && llvm::all_of(fix.finding.fix.edits, [&](const Edit& edit) {
    return trial_->missed(change, edit.file, edit.begin, sites_run_);
  });
}

}  // namespace trainlint::optimize
