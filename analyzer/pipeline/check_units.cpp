#include "analyzer/pipeline/check_units.h"

#include <algorithm>

#include "analyzer/pipeline/unknown_functions.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/text.h"

namespace trainlint::pipeline {
namespace {

struct CacheEntry {
  std::string code;  ///< Not in the key, so that an edit replaces the entry and adds none.
  Checked checked;
};

std::string key_of(const std::vector<driver::ParsedUnit>& units, const Rules& rules,
                   const analysis::Input& input, bool is_edited) {
  std::vector<std::string_view> names;
  for (const rules::Rule* rule : rules) names.push_back(rule->name);
  for (const driver::ParsedUnit& unit : units) names.emplace_back(unit.path);
  return archive::pack(std::string("results"), project::identity_of_this_code(), names,
                       input.step_functions, input.waiting_functions, is_edited);
}

std::string identity_of(const std::vector<driver::ParsedUnit>& units) {
  std::string all;
  for (const auto& unit : units) all += archive::pack(unit.has_ir(), unit.identity, unit.targets);
  return text::digest(all);
}

}  // namespace

Checked check_units(std::vector<driver::ParsedUnit>& units, const Rules& rules,
                    const project::Configuration& configuration, const Request& request,
                    project::Cache& cache) {
  analysis::Input input{.step_functions = configuration.step_functions,
                        .waiting_functions = configuration.waiting_functions,
                        .threads = request.parsing.threads};
  const bool is_cacheable = std::ranges::none_of(units, &driver::ParsedUnit::is_substituted);
  const std::string key = key_of(units, rules, input, !request.unsaved.empty());
  if (auto entry = cache.load<CacheEntry>(key);
      entry && is_cacheable && entry->code == identity_of(units)) {
    return std::move(entry->checked);
  }

  parallel_for(units.size(), input.threads, [&](size_t at) { units[at].unpack_ir(); });
  for (const driver::ParsedUnit& unit : units) {
    if (unit.ir) input.units.push_back({&*unit.ir, unit.targets});
  }
  CacheEntry entry{
      identity_of(units),
      {rules::check(input, rules, request.unsaved), hints_on_unknown_functions(input)}};
  if (is_cacheable) cache.store(key, entry);
  return std::move(entry.checked);
}

}  // namespace trainlint::pipeline
