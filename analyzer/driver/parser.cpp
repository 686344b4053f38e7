#include "analyzer/driver/parser.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <mutex>

#include "analyzer/driver/run_job.h"
#include "analyzer/ir/serialize.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/text.h"

namespace trainlint::driver {
namespace {

struct CacheEntry {
  Reply reply;
  std::string precompiled_identity;  ///< Empty after a plain parse.
};

ParsedUnit unit_from(const project::UnitPlan& unit, Reply reply, bool is_cached) {
  std::string identity = text::digest(reply.ir) + text::digest(archive::pack(reply.dependencies));
  return {.path = unit.path,
          .targets = unit.targets,
          .packed_ir = reply.failure.empty() ? std::move(reply.ir) : "",
          .identity = std::move(identity),
          .failure = std::move(reply.failure),
          .files_read = std::move(reply.files_read),
          .problems = std::move(reply.problems),
          .is_cached = is_cached,
          .misfit = std::move(reply.misfit)};
}

/// The first unit starts LibTorch's precompiled header, and those that need none fill the wait.
void order_for_cores(std::vector<size_t>& pending, const std::vector<project::UnitPlan>& units) {
  const auto with_torch =
      std::ranges::stable_partition(pending, [&](size_t at) { return !units[at].uses_torch; });
  if (!with_torch.empty()) std::iter_swap(pending.begin(), with_torch.begin());
}

}  // namespace

void ParsedUnit::unpack_ir() {
  if (packed_ir.empty()) return;
  ir = ir::deserialize(std::exchange(packed_ir, {}));
  if (!ir) {
    failure = fmt::format("its code is nested more than {} levels deep, or could not be lowered",
                          archive::kMaxNesting);
  }
}

Parser::Parser(const UnsavedFiles& unsaved, project::Cache& cache, const ParseSettings& settings)
    : unsaved_(unsaved),
      cache_(cache),
      settings_(settings),
      build_identity_(settings.installation.build_identity()),
      arguments_(settings.installation),
      checker_(unsaved),
      headers_(cache, checker_, settings.installation.worker()) {}

std::string Parser::key_of(const project::UnitPlan& unit, const std::string& root) const {
  // An editor's buffers get an entry of their own, which leaves the saved file's in place.
  const auto is_unsaved = [&](const std::string& path) { return unsaved_.contains(path); };
  const bool is_edited = is_unsaved(unit.path) || llvm::any_of(unit.headers, is_unsaved);
  return archive::pack(build_identity_, root, unit, arguments_.for_unit(unit),
                       settings_.use_precompiled_header, is_edited);
}

Job Parser::job_for(const project::UnitPlan& unit, const std::string& root) const {
  return {.unit = unit,
          .root = root,
          .library_arguments = arguments_.for_unit(unit),
          .unsaved = unsaved_,
          .limits = settings_.limits};
}

Job Parser::recipe_for(const project::UnitPlan& unit) const {
  return {.unit = {.path = arguments_.prefix_header(unit),
                   .flags = {.macros = unit.flags.macros, .standard = unit.flags.standard},
                   .libtorch = unit.libtorch},
          .library_arguments = LibraryArguments::shared(unit.libtorch)};
}

std::optional<ParsedUnit> Parser::load(const project::UnitPlan& unit, const std::string& root) {
  std::optional<CacheEntry> entry = cache_.load<CacheEntry>(key_of(unit, root));
  if (!entry || !checker_.still_hold(entry->reply.dependencies)) return std::nullopt;
  const std::string& identity = entry->precompiled_identity;
  if (settings_.checks_libraries && !identity.empty() && !headers_.is_current(identity)) {
    return std::nullopt;
  }
  return unit_from(unit, std::move(entry->reply), /*is_cached=*/true);
}

ParsedUnit Parser::parse(const project::UnitPlan& unit, const std::string& root) {
  CacheEntry entry;
  const PrecompiledHeader* header =
      settings_.use_precompiled_header ? headers_.obtain(recipe_for(unit)) : nullptr;
  if (header != nullptr) {
    Job job = job_for(unit, root);
    job.precompiled_header = header->file;
    job.tested_macros = header->tested_macros;
    entry = {run_job(settings_.installation.worker(), job), header->identity};
    if (!header->defect.empty()) {
      auto& errors = entry.reply.problems.errors;
      errors.insert(errors.begin(), {unit.path, 1, "in the library headers: " + header->defect});
    }
  }
  const std::string misfit = entry.reply.misfit;
  if (header == nullptr || entry.reply.is_header_unreadable || !misfit.empty()) {
    Job job = job_for(unit, root);
    // Code may rely on its build's own precompiled header, or on one that is missing here.
    if (misfit.empty() && unit.uses_torch && !unit.includes_torch_h) {
      auto& forced = job.unit.flags.forced_includes;
      forced.insert(forced.begin(), arguments_.prefix_header(unit));
    }
    entry = {run_job(settings_.installation.worker(), job)};
    entry.reply.misfit = misfit;
  }
  ParsedUnit parsed = unit_from(unit, entry.reply, /*is_cached=*/false);
  parsed.unpack_ir();
  if (parsed.ir) cache_.store(key_of(unit, root), entry);
  return parsed;
}

std::vector<ParsedUnit> Parser::parse_units(const std::vector<project::UnitPlan>& units,
                                            const std::string& root) {
  std::vector<std::optional<ParsedUnit>> known(units.size());
  if (settings_.substitute) llvm::transform(units, known.begin(), settings_.substitute);
  parallel_for(units.size(), settings_.threads, [&](size_t at) {
    if (!known[at]) known[at] = load(units[at], root);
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
    if (settings_.on_progress) settings_.on_progress(progress);
  };
  parallel_for(pending.size(), settings_.threads, [&](size_t turn) {
    const project::UnitPlan& unit = units[pending[turn]];
    announce([&] { progress.file = unit.path; });
    parsed[pending[turn]] = parse(unit, root);
    announce([&] { ++progress.done; });
  });
  return parsed;
}

}  // namespace trainlint::driver
