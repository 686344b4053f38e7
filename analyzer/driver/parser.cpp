#include "analyzer/driver/parser.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <mutex>

#include "analyzer/driver/library_arguments.h"
#include "analyzer/driver/precompiled_headers.h"
#include "analyzer/driver/run_job.h"
#include "analyzer/ir/serialize.h"
#include "analyzer/support/parallel.h"

namespace trainlint::driver {
namespace {

struct CacheEntry {
  Reply reply;
  std::string precompiled_identity;  ///< Empty after a plain parse.
  static auto fields(auto& self) { return std::tie(self.reply, self.precompiled_identity); }
};

class Parser {
 public:
  Parser(const std::string& root, const UnsavedFiles& unsaved, project::Cache& cache,
         const ParseSettings& settings)
      : root_(root),
        unsaved_(unsaved),
        cache_(cache),
        settings_(settings),
        build_identity_(settings.installation.build_identity()),
        arguments_(settings.installation),
        checker_(unsaved),
        headers_(cache, checker_, settings.installation.worker()) {}

  std::optional<ParsedUnit> load(const project::UnitPlan& unit) {
    std::optional<CacheEntry> entry = cache_.load<CacheEntry>(key_of(unit));
    if (!entry || !checker_.still_hold(entry->reply.dependencies)) return std::nullopt;
    const std::string& identity = entry->precompiled_identity;
    if (settings_.checks_libraries && !identity.empty() && !headers_.is_current(identity)) {
      return std::nullopt;
    }
    ParsedUnit parsed = unpack(unit, std::move(entry->reply), Route::kCache);
    if (!parsed.ir) return std::nullopt;
    return parsed;
  }

  ParsedUnit parse(const project::UnitPlan& unit) {
    CacheEntry entry;
    const auto header =
        settings_.use_precompiled_header ? headers_.obtain(recipe_for(unit)) : nullptr;
    if (header) {
      Job job = job_for(unit);
      job.precompiled_header = headers_.file_of(*header);
      job.tested_macros = header->tested_macros;
      entry = {run_job(settings_.installation.worker(), job), header->identity};
      if (!header->defect.empty()) {
        auto& errors = entry.reply.problems.errors;
        errors.insert(errors.begin(), {unit.path, 1, "in the library headers: " + header->defect});
      }
    }
    const std::string misfit = entry.reply.misfit;
    const bool is_plain = !header || entry.reply.is_header_unreadable || !misfit.empty();
    if (is_plain) {
      Job job = job_for(unit);
      // Code may rely on its build's own precompiled header, or on one that is missing here.
      if (misfit.empty() && unit.uses_torch && !unit.includes_torch_h) {
        auto& forced = job.unit.flags.forced_includes;
        forced.insert(forced.begin(), arguments_.prefix_header(unit));
      }
      entry = {run_job(settings_.installation.worker(), job)};
      entry.reply.misfit = misfit;
    }
    if (entry.reply.failure.empty()) cache_.store(key_of(unit), entry);
    return unpack(unit, std::move(entry.reply), is_plain ? Route::kPlain : Route::kPrecompiled);
  }

 private:
  [[nodiscard]] std::string key_of(const project::UnitPlan& unit) const {
    // An editor's buffers get an entry of their own, which leaves the saved file's in place.
    const auto is_unsaved = [&](const std::string& path) { return unsaved_.contains(path); };
    const bool is_edited = is_unsaved(unit.path) || llvm::any_of(unit.headers, is_unsaved);
    return archive::pack(build_identity_, root_, unit, arguments_.for_unit(unit),
                         settings_.use_precompiled_header, is_edited);
  }

  [[nodiscard]] Job job_for(const project::UnitPlan& unit) const {
    return {.unit = unit,
            .root = root_,
            .library_arguments = arguments_.for_unit(unit),
            .unsaved = unsaved_,
            .limits = settings_.limits};
  }

  [[nodiscard]] Job recipe_for(const project::UnitPlan& unit) const {
    return {.unit = {.path = arguments_.prefix_header(unit),
                     .flags = {.macros = unit.flags.macros, .standard = unit.flags.standard},
                     .libtorch = unit.libtorch},
            .library_arguments = LibraryArguments::shared(unit.libtorch)};
  }

  static ParsedUnit unpack(const project::UnitPlan& unit, Reply reply, Route route) {
    ParsedUnit parsed{.path = unit.path,
                      .targets = unit.targets,
                      .failure = std::move(reply.failure),
                      .files_read = std::move(reply.files_read),
                      .problems = std::move(reply.problems),
                      .route = route,
                      .misfit = std::move(reply.misfit)};
    if (parsed.failure.empty()) parsed.ir = ir::deserialize(reply.ir);
    if (parsed.failure.empty() && !parsed.ir) {
      parsed.failure = "its code passes the limit of nesting, or could not be lowered";
    }
    return parsed;
  }

  const std::string& root_;
  const UnsavedFiles& unsaved_;
  project::Cache& cache_;
  const ParseSettings& settings_;
  std::string build_identity_;
  LibraryArguments arguments_;
  DependencyChecker checker_;
  PrecompiledHeaders headers_;
};

/// The first unit starts LibTorch's precompiled header, and those that need none fill the wait.
void order_for_cores(std::vector<size_t>& pending, const std::vector<project::UnitPlan>& units) {
  const auto with_torch =
      std::ranges::stable_partition(pending, [&](size_t at) { return !units[at].uses_torch; });
  if (!with_torch.empty()) std::iter_swap(pending.begin(), with_torch.begin());
}

}  // namespace

std::vector<ParsedUnit> parse_units(const std::vector<project::UnitPlan>& units,
                                    const std::string& root, const UnsavedFiles& unsaved,
                                    project::Cache& cache, const ParseSettings& settings) {
  Parser parser(root, unsaved, cache, settings);
  std::vector<std::optional<ParsedUnit>> known(units.size());
  if (settings.substitute) llvm::transform(units, known.begin(), settings.substitute);
  parallel_for(units.size(), settings.threads, [&](size_t at) {
    if (!known[at]) known[at] = parser.load(units[at]);
  });

  std::vector<ParsedUnit> parsed(units.size());
  std::vector<size_t> pending;
  for (size_t at = 0; at < units.size(); ++at) {
    if (known[at]) {
      parsed[at] = std::move(*known[at]);
    } else {
      pending.push_back(at);
    }
  }
  order_for_cores(pending, units);
  std::mutex progress_mutex;
  Progress progress{.total = pending.size()};
  const auto announce = [&](const auto& change) {
    const std::scoped_lock lock(progress_mutex);
    change();
    if (settings.on_progress) settings.on_progress(progress);
  };
  parallel_for(pending.size(), settings.threads, [&](size_t turn) {
    const project::UnitPlan& unit = units[pending[turn]];
    announce([&] { progress.file = unit.path; });
    parsed[pending[turn]] = parser.parse(unit);
    announce([&] { ++progress.done; });
  });
  return parsed;
}

}  // namespace trainlint::driver
