#include "analyzer/fix/build_safety.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/VersionTuple.h>

#include "analyzer/project/libtorch_users.h"
#include "analyzer/report/file_changes.h"
#include "analyzer/report/include_lines.h"
#include "analyzer/support/paths.h"
#include "rules/fixes/remedies_header.h"

namespace trainlint::fix {
namespace {

using rules::fixes::kRemediesHeader;

// What the remedies header needs.
constexpr unsigned kOldestStandard = 17;
constexpr llvm::VersionTuple kOldestLibTorch(2, 1);

/// Why the unit cannot compile the remedies header; empty if it can.
std::string lack_of(const project::UnitPlan& unit, const report::Report& report) {
  const unsigned standard = unit.flags.declared_standard;
  if (standard != 0 && standard < kOldestStandard) {
    return fmt::format("{} needs C++{}, and {} is built as C++{:02}", kRemediesHeader,
                       kOldestStandard, report.shown(unit.path), standard);
  }
  for (const project::LibTorch& libtorch : report.libtorches) {
    llvm::VersionTuple version;
    if (libtorch.include_folder == unit.libtorch && !version.tryParse(libtorch.version) &&
        version < kOldestLibTorch) {
      return fmt::format("{} needs LibTorch {}, and this is {}", kRemediesHeader,
                         kOldestLibTorch.getAsString(), libtorch.version);
    }
  }
  return {};
}

/// Judges the fixes of one project.
class Judge {
 public:
  Judge(const Project& project, const std::vector<project::UnitPlan>& units,
        const UnsavedFiles& unsaved, const report::Report& report)
      : project_(project), units_(units), report_(report), users_(project.tree.code, unsaved) {}

  /// Why the edit may break a build; empty if it cannot.
  std::string objection_to(const Edit& edit) {
    std::string objection = use_without_libtorch(edit.file, edit.begin);
    if (!objection.empty() || edit.header.empty()) return objection;
    const auto [entry, is_new] = objections_to_headers_.try_emplace({edit.file, edit.header});
    if (is_new) entry->second = objection_to_including(edit.file, edit.header);
    return entry->second;
  }

 private:
  std::string use_without_libtorch(const std::string& file, size_t offset) {
    const std::optional<std::string> user = users_.user_without_libtorch(file, offset);
    if (!user) return {};
    if (*user == file) return report_.shown(file) + " may be built without LibTorch";
    return fmt::format("{} includes {}, and may be built without LibTorch", report_.shown(*user),
                       report_.shown(file));
  }

  std::string objection_to_including(const std::string& file, const std::string& header) {
    const std::string_view text = report_.sources.text(file);
    if (report::includes(text, header)) return {};
    std::string objection =
        use_without_libtorch(file, report::insert_includes(file, text, {}).begin);
    if (!objection.empty() || header != kRemediesHeader) return objection;
    for (const project::UnitPlan& unit : units_) {
      if (unit.path != file && !llvm::is_contained(unit.headers, file)) continue;
      if (std::string lack = lack_of(unit, report_); !lack.empty()) return lack;
    }
    if (!paths::is_within(file, project_.root.folder)) {
      return fmt::format("{} is outside the project, where other builds may lack {}",
                         report_.shown(file), kRemediesHeader);
    }
    // A compiler looks for "name" beside the link, not beside its target.
    const std::string remedies = report::remedies_header_for(file, report_);
    const std::string spelling = paths::relative(remedies, paths::parent(file));
    for (const auto& [link, target] : project_.tree.file_links) {
      if (target == file && paths::join(paths::parent(link), spelling) != remedies) {
        return fmt::format("no #include would find {} from both {} and its link {}",
                           kRemediesHeader, report_.shown(file), report_.shown(link));
      }
    }
    return {};
  }

  const Project& project_;
  const std::vector<project::UnitPlan>& units_;
  const report::Report& report_;
  project::LibTorchUsers users_;
  std::map<std::pair<std::string, std::string>, std::string> objections_to_headers_;
};

/// The project's own copy, or else a place in the deepest folder that holds all who need one.
std::string place_for_remedies(const Project& project, const std::vector<Fix*>& fixes,
                               const UnsavedFiles& unsaved) {
  const std::string& top = project.root.folder;
  std::string folder;
  for (const Fix* fix : fixes) {
    for (const Edit& edit : fix->edits) {
      if (edit.header != kRemediesHeader || !paths::is_within(edit.file, top)) continue;
      folder = folder.empty() ? paths::parent(edit.file) : paths::common_folder(folder, edit.file);
    }
  }
  std::vector<std::string> files = project.tree.code;
  llvm::append_range(files, llvm::make_first_range(unsaved));
  const auto copy = llvm::find_if(files, [&](const std::string& file) {
    return paths::name(file) == kRemediesHeader && paths::is_within(file, top) &&
           !project.root.is_third_party(file);
  });
  return copy != files.end() ? *copy : paths::join(folder.empty() ? top : folder, kRemediesHeader);
}

}  // namespace

report::Report lint_with_buildable_fixes(pipeline::Request request, Projects& projects) {
  std::vector<project::UnitPlan> units;
  request.parsing.substitute = [&, next = request.parsing.substitute](const auto& unit) {
    units.push_back(unit);
    return next ? next(unit) : std::nullopt;
  };
  report::Report report = pipeline::lint(request);

  std::map<const Project*, std::vector<Fix*>> fixes_by_project;
  for (Finding& finding : report.findings) {
    if (finding.fix.edits.empty()) continue;
    const auto nearness = [&](const Project& project) {
      const std::string& folder = project.root.folder;
      return paths::is_within(finding.at.file, folder) ? folder.size() : 0;
    };
    const Project& home = *std::ranges::max_element(projects.all(), {}, nearness);
    fixes_by_project[&home].push_back(&finding.fix);
  }
  for (const auto& [project, fixes] : fixes_by_project) {
    report.projects.push_back(
        {project->root.folder, place_for_remedies(*project, fixes, request.unsaved)});
    Judge judge(*project, units, request.unsaved, report);
    for (Fix* fix : fixes) {
      std::string objection;
      for (const Edit& edit : fix->edits) {
        if (objection.empty()) objection = judge.objection_to(edit);
      }
      if (!objection.empty()) fix->withhold(std::move(objection));
    }
  }
  return report;
}

}  // namespace trainlint::fix
