#include "analyzer/pipeline/check_units.h"

#include "analyzer/ir/serialize.h"
#include "analyzer/pipeline/program_runner.h"
#include "analyzer/pipeline/unknown_functions.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/text.h"

namespace trainlint::pipeline {
namespace {

struct CacheEntry {
  std::string code;  ///< Not in the key, so that an edit replaces the entry and adds none.
  Checked checked;
};

/// An editor's buffers get entries of their own, which leaves those of the saved files in place.
std::string settings_of(const Rules& rules, const analysis::Input& input, bool is_edited) {
  std::vector<std::string_view> names;
  for (const rules::Rule* rule : rules) names.push_back(rule->name);
  return archive::pack(project::identity_of_this_code(), names, input.step_functions,
                       input.waiting_functions, input.libtorch, is_edited);
}

/// Fixes quote the text, so that counts as well as the IR.
std::string identity_of(const driver::ParsedUnit& unit, const UnsavedFiles& unsaved) {
  if (!unit.is_substituted() || !unit.ir) return unit.identity;
  std::string all = ir::serialize(*unit.ir);
  for (const std::string& path : unit.files_read)
    all += text::digest(read_source(path, unsaved).text);
  return text::digest(all);
}

}  // namespace

Checked check_units(std::vector<driver::ParsedUnit>& units, analysis::Input input,
                    const Rules& rules, const Request& request, project::Cache& cache) {
  const std::string settings = settings_of(rules, input, !request.unsaved.empty());
  std::string key = "results" + settings;
  std::string code;
  std::vector<std::string> identities;
  for (const driver::ParsedUnit& unit : units) {
    key += archive::pack(unit.path);
    code += archive::pack(
        unit.has_ir(), identities.emplace_back(identity_of(unit, request.unsaved)), unit.targets);
  }
  CacheEntry entry{text::digest(code)};
  if (auto known = cache.load<CacheEntry>(key);
      known && known->code == entry.code && !input.watched) {
    known->checked.analyzed_count = 0;
    return std::move(known->checked);
  }

  parallel_for(units.size(), request.parsing.threads, [&](size_t at) { units[at].unpack_ir(); });
  std::vector<std::string> input_identities;
  for (const auto& [unit, identity] : llvm::zip(units, identities)) {
    if (!unit.ir) continue;
    input.units.push_back({&*unit.ir, unit.targets});
    input_identities.push_back(archive::pack(identity, unit.targets));
  }
  ProgramRunner runner(input, input_identities, settings, rules, request, cache);
  std::vector<rules::ProgramResult> programs = runner.run_all();
  const size_t program_count = programs.size();
  entry.checked = {rules::merge(std::move(programs)), hints_on_unknown_functions(input),
                   runner.failed(), program_count, runner.analyzed_count()};
  // An editor that only plans has units without IR, and must not replace a real result.
  const bool is_plan_only = input.units.empty() && !units.empty();
  if (!is_plan_only && runner.failed().empty() && !input.watched) cache.store(key, entry);
  return std::move(entry.checked);
}

}  // namespace trainlint::pipeline
