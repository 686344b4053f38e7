#include "analyzer/lsp/job.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/fix/build_safety.h"
#include "analyzer/lsp/compile_command.h"
#include "analyzer/lsp/marks.h"
#include "analyzer/pipeline/lint.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/uri.h"

namespace trainlint::lsp {
namespace {

/// Leaving out the buffers that match their files lets the editor share the command line's cache.
UnsavedFiles unsaved_files(const Documents& documents) {
  UnsavedFiles unsaved;
  for (const auto& [path, document] : documents) {
    const FileContents saved = read_source(path);
    if (!saved.error.empty() || saved.text != document.text) unsaved[path] = document.text;
  }
  return unsaved;
}

class Job {
 public:
  Job(Depth depth, const std::vector<std::string>& paths, const Documents& documents,
      const Settings& settings)
      : depth_(depth),
        documents_(documents),
        settings_(settings),
        request_{.working_folder = settings.working_folder,
                 .paths = paths,
                 .unsaved = unsaved_files(documents),
                 // The other cores are the editor's and clangd's.
                 .parsing = {.installation = settings.installation,
                             .threads = std::max(available_cores() / 2, 1U)}} {
    const std::string database = settings.database_folder + "/compile_commands.json";
    if (!settings.database_folder.empty() && paths::is_file(database)) request_.database = database;
    request_.parsing.checks_libraries = depth == Depth::kFull;
    request_.parsing.substitute = [this](const auto& unit) { return substitute(unit); };
    request_.on_unit = [this](auto& unit) { note(unit); };
  }

  Outcome run() && {
    try {
      fix::Projects projects(request_);
      const report::Report report = fix::lint_with_buildable_fixes(request_, projects);
      for (const std::string& path : request_.paths) {
        outcome_.documents[path].marks = marks_for(path, report, documents_, settings_);
      }
      if (depth_ != Depth::kPlan) {
        llvm::for_each(report.hints, log);
        llvm::for_each(report.notices, log);
      }
      outcome_.summary = fmt::format("{} parsed, {} from clangd, {} cached", report.parsed_units,
                                     grafted_.size(), report.cached_units);
    } catch (const std::exception& error) {
      for (const std::string& path : request_.paths) {
        outcome_.documents[path].marks = {failure_mark(error.what())};
      }
      outcome_.summary = error.what();
    }
    for (const std::string& path : request_.paths) describe(path);
    return std::move(outcome_);
  }

 private:
  std::optional<driver::ParsedUnit> substitute(const project::UnitPlan& unit) {
    plans_[unit.path] = unit;
    if (depth_ == Depth::kPlan) return driver::ParsedUnit{.path = unit.path};
    // A saved file goes to the worker, whose parse is the one that clangd's are checked against.
    if (!request_.unsaved.contains(unit.path)) return std::nullopt;
    const Document& document = documents_.at(unit.path);
    auto parsed = document.shortcut.take(unit, document.text, request_.unsaved);
    if (parsed) grafted_.insert(unit.path);
    return parsed;
  }

  void note(driver::ParsedUnit& unit) {
    const project::UnitPlan& plan = plans_.at(unit.path);
    outcome_.related_files.push_back(unit.path);
    llvm::append_range(outcome_.related_files, plan.headers);
    llvm::append_range(outcome_.related_files, unit.files_read);
    if (llvm::is_contained(request_.paths, unit.path) && !grafted_.contains(unit.path)) {
      unit.unpack_ir();
      outcome_.documents[unit.path].reference =
          Reference::of(unit, plan, documents_.at(unit.path).text, request_.unsaved);
    }
  }

  void describe(const std::string& path) {
    DocumentOutcome& outcome = outcome_.documents[path];
    const auto includes_it = [&](auto& plan) {
      return llvm::is_contained(plan.second.headers, path);
    };
    auto plan = llvm::find_if(plans_, includes_it);
    if (plan == plans_.end()) {
      plan = plans_.find(path);
      if (plan == plans_.end()) return;
      outcome.project_files = plan->second.headers;
      outcome.project_files.push_back(path);
    }
    if (!clangd_has_database(path_of_uri(documents_.at(path).uri), settings_)) {
      outcome.command = command_for_clangd(path, plan->second, settings_);
    }
  }

  Depth depth_;
  const Documents& documents_;
  const Settings& settings_;
  pipeline::Request request_;
  std::map<std::string, project::UnitPlan> plans_;
  std::set<std::string> grafted_;
  Outcome outcome_;
};

}  // namespace

Outcome run_job(Depth depth, const std::vector<std::string>& paths, const Documents& documents,
                const Settings& settings) {
  return Job(depth, paths, documents, settings).run();
}

}  // namespace trainlint::lsp
