#include "analyzer/report/json_format.h"

#include "analyzer/report/fix_ids.h"
#include "analyzer/support/text.h"

namespace trainlint::report {
namespace {

using llvm::json::Array;
using llvm::json::Object;
using text::valid_utf8;

constexpr int kFormatVersion = 1;

template <typename Items, typename Convert>
Array array_of(const Items& items, const Convert& convert) {
  Array array;
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

class Converter {
 public:
  explicit Converter(const Report& report) : report_(report), fix_ids_(report) {}

  [[nodiscard]] Object report() const {
    return Object{{"version", kFormatVersion},
                  {"findings", all(report_.findings)},
                  {"files", all(report_.files)},
                  {"summary", summary()}};
  }

 private:
  template <typename Item>
  [[nodiscard]] Array all(const std::vector<Item>& items) const {
    return array_of(items, [this](const Item& item) { return this->one(item); });
  }
  [[nodiscard]] std::string path(const std::string& file) const {
    return valid_utf8(report_.shown(file));
  }

  [[nodiscard]] Object one(const SourcePosition& at) const {
    return Object{{"file", path(at.file)}, {"line", at.line}, {"column", at.column}};
  }
  [[nodiscard]] Object one(const Note& note) const {
    Object object = one(note.at);
    object["message"] = valid_utf8(note.message);
    return object;
  }
  [[nodiscard]] Object one(const EvidenceSite& site) const {
    return Object{{"role", site.role},
                  {"file", path(site.file)},
                  {"line", site.line},
                  {"end_line", site.end_line}};
  }
  [[nodiscard]] Object fix_of(const Finding& finding) const {
    const Fix& fix = finding.fix;
    Object object{{"title", fix.title},
                  {"safe", fix.is_safe},
                  {"changes", std::string(name_of(fix.changes))}};
    if (!fix.edits.empty()) object["id"] = fix_ids_.of(finding.rule, finding.at);
    if (!fix.withheld.empty()) object["withheld"] = valid_utf8(fix.withheld);
    return object;
  }
  [[nodiscard]] Object one(const Finding& finding) const {
    Object object = one(Note{finding.at, finding.message});
    object["rule"] = finding.rule;
    object["level"] = std::string(name_of(finding.level));
    object["length"] = finding.at.length;
    object["help"] = valid_utf8(finding.help);
    object["function"] = valid_utf8(finding.function);
    object["source"] =
        valid_utf8(text::without_bom(report_.sources.line(finding.at.file, finding.at.line)));
    object["notes"] = all(finding.notes);
    object["sites"] = all(finding.sites);
    if (finding.same_cause_as.line != 0) object["same_cause_as"] = one(finding.same_cause_as);
    if (!finding.fix.title.empty()) object["fix"] = fix_of(finding);
    return object;
  }
  [[nodiscard]] Object one(const FileReport& file) const {
    return Object{{"file", path(file.path)},
                  {"status", std::string(name_of(file.status))},
                  {"reason", valid_utf8(file.reason)}};
  }
  [[nodiscard]] static Object one(const project::LibTorch& libtorch) {
    return Object{{"version", libtorch.version}, {"folder", valid_utf8(libtorch.include_folder)}};
  }

  [[nodiscard]] Object summary() const {
    Object files;
    for (const Status status :
         {Status::kComplete, Status::kPartial, Status::kSkipped, Status::kFailed}) {
      files[std::string(name_of(status))] = report_.count(status);
    }
    return Object{{"files", std::move(files)},
                  {"training_loops", all(report_.training_loops)},
                  {"inference_loops", all(report_.inference_loops)},
                  {"on_cpu", all(report_.gaps.on_cpu)},
                  {"missing_headers", array_of(report_.gaps.missing_headers, valid_utf8)},
                  {"unknown_sources",
                   array_of(report_.unknown_sources, [this](auto& file) { return path(file); })},
                  {"lost_lines", all(report_.gaps.lost_lines)},
                  {"unfinished", all(report_.gaps.unfinished)},
                  {"libtorch", all(report_.libtorches)},
                  {"suppressed", report_.suppressed},
                  {"baselined", report_.baselined}};
  }

  const Report& report_;
  FixIds fix_ids_;
};

}  // namespace

llvm::json::Object to_json(const Report& report) { return Converter(report).report(); }

}  // namespace trainlint::report
