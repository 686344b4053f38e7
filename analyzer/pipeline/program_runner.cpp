#include "analyzer/pipeline/program_runner.h"

#include <fmt/format.h>

#include "analyzer/analysis/facts/step_functions.h"
#include "analyzer/analysis/programs.h"
#include "analyzer/support/isolation.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/text.h"
#include "rules/check.h"

namespace trainlint::pipeline {
namespace {

using analysis::EntryPoint;
using analysis::FunctionRef;

uint32_t index_of(FunctionRef function) {
  return static_cast<uint32_t>(function.entity - function.unit->functions.data());
}

auto by_unit(llvm::ArrayRef<FunctionRef> functions) {
  std::map<std::string, std::vector<uint32_t>> indices;
  for (const FunctionRef function : functions) {
    indices[function.unit->files[0]].push_back(index_of(function));
  }
  return indices;
}

std::string describe_failure(const Isolated& failure, const driver::Limits& limits) {
  if (failure.ending == Ending::kOutOfTime) {
    return fmt::format("passed the analysis's limit of {} s (--time-limit)", limits.seconds);
  }
  if (failure.ending == Ending::kOutOfMemory) {
    return fmt::format("passed the analysis's limit of {} MiB (--memory-limit)", limits.mebibytes);
  }
  return fmt::format("crashed the analysis ({})", failure.output);
}

}  // namespace

ProgramRunner::ProgramRunner(const analysis::Input& input,
                             const std::vector<std::string>& identities, std::string settings,
                             const Rules& rules, const Request& request, project::Cache& cache)
    : symbols_(input),
      settings_(std::move(settings)),
      rules_(rules),
      request_(request),
      cache_(cache) {
  for (const auto& [unit, identity] : llvm::zip(input.units, identities)) {
    units_[unit.ir->files[0]] = {unit.ir, identity};
  }
}

// No line number is part of it, so an edit replaces a program's entry and adds none.
std::string ProgramRunner::key_of(const EntryPoint& entry) const {
  const FunctionRef start = entry.function;
  const auto namesakes_before = std::ranges::count(start.unit->functions.data(), start.entity,
                                                   start->name, &ir::Function::name);
  return archive::pack(std::string("program"), settings_, start.unit->files[0], start->name,
                       namesakes_before, entry.is_library, entry.is_repeated, entry.is_fragment);
}

uint64_t ProgramRunner::digest_of(const std::vector<std::string>& names) {
  const std::scoped_lock lock(digests_mutex_);
  archive::Writer all;
  for (const std::string& name : names) {
    const auto [digest, is_new] = digests_.try_emplace(name);
    if (is_new) digest->second = symbols_.digest(name);
    all.write(digest->second);
  }
  return text::hash(all.take());
}

bool ProgramRunner::is_current(const Outcome& outcome) {
  const auto is_unchanged = [&](const auto& seen) {
    return units_.lookup(seen.first).identity == seen.second;
  };
  return llvm::all_of(outcome.unit_identities, is_unchanged) &&
         digest_of(outcome.names) == outcome.names_digest;
}

ProgramRunner::Outcome ProgramRunner::analyze(const EntryPoint& entry) const {
  Outcome outcome;
  const analysis::Lookups lookups = analysis::analyze_program(
      symbols_, entry, [&](const analysis::Facts& facts, analysis::HostCode& host_code) {
        outcome = {
            rules::check(facts, host_code, rules_, request_.unsaved, symbols_.input().watched),
            by_unit(facts.run().entered), by_unit(steps_called_once(facts)),
            by_unit(steps_called_in_loops(facts))};
      });
  for (const ir::Unit* unit : lookups.units) {
    outcome.unit_identities[unit->files[0]] = units_.lookup(unit->files[0]).identity;
  }
  for (const llvm::StringRef name : lookups.names.keys()) outcome.names.emplace_back(name);
  return outcome;
}

ProgramRunner::Outcome ProgramRunner::analyze_in_isolation(const EntryPoint& entry) {
  const driver::Limits& limits = request_.parsing.limits;
  const Isolated run =
      run_isolated([&] { return archive::pack(analyze(entry)); }, limits.seconds, limits.mebibytes);
  ++analyzed_;
  if (run.ending == Ending::kFinished) {
    if (std::optional<Outcome> outcome = archive::unpack<Outcome>(run.output)) {
      return std::move(*outcome);
    }
  }

  return {.result = {.entry = rules::describe_entry(entry),
                     .unfinished = describe_failure(run, limits)},
          .has_failed = true};
}

ProgramRunner::Outcome ProgramRunner::obtain(const EntryPoint& entry) {
  if (symbols_.input().watched) return analyze_in_isolation(entry);
  const std::string key = key_of(entry);
  if (std::optional<Outcome> known = cache_.load<Outcome>(key); known && is_current(*known)) {
    return std::move(*known);
  }
  Outcome outcome = analyze_in_isolation(entry);
  // One that failed has seen no unit, so nothing says when it would be worth another try.
  if (!outcome.has_failed) {
    outcome.names_digest = digest_of(outcome.names);
    cache_.store(key, outcome);
  }
  return outcome;
}

void ProgramRunner::for_each(const Functions& functions,
                             llvm::function_ref<void(FunctionRef)> visit) const {
  for (const auto& [path, indices] : functions) {
    const ir::Unit* unit = units_.lookup(path).ir;
    for (const uint32_t index : indices) visit({unit, &unit->functions[index]});
  }
}

std::vector<rules::ProgramResult> ProgramRunner::run_all() {
  std::vector<rules::ProgramResult> results;
  analysis::EntryPoints entry_points(symbols_);
  for (auto round = entry_points.next_round(); !round.empty(); round = entry_points.next_round()) {
    std::vector<Outcome> outcomes(round.size());
    parallel_for(round.size(), request_.parsing.threads,
                 [&](size_t at) { outcomes[at] = obtain(round[at]); });
    for (Outcome& outcome : outcomes) {
      for_each(outcome.entered, [&](FunctionRef one) { entry_points.mark_entered(*one.entity); });
      for_each(outcome.steps_called_once,
               [&](FunctionRef step) { entry_points.mark_called_once(step); });
      for_each(outcome.steps_called_in_loops,
               [&](FunctionRef step) { entry_points.mark_looped(step); });
      if (outcome.has_failed) failed_.push_back(outcome.result.entry.at);
      results.push_back(std::move(outcome.result));
    }
  }
  return results;
}

}  // namespace trainlint::pipeline
