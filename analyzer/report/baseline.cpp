#include "analyzer/report/baseline.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <map>

#include "analyzer/support/error.h"
#include "analyzer/support/json.h"
#include "analyzer/support/paths.h"

namespace trainlint::report {
namespace {

constexpr const char* kVersionKey = "trainlint_baseline";
constexpr int64_t kFormatVersion = 1;

/// Pairs entries with findings that are equal once `ignored` is blanked, and removes both.
void pair_off(std::vector<Identity>& entries, std::map<size_t, Identity>& findings,
              std::string Identity::* ignored) {
  const auto key_of = [&](Identity identity) {
    if (ignored != nullptr) (identity.*ignored).clear();
    return identity;
  };
  std::multimap<Identity, Identity> by_key;
  for (const Identity& entry : entries) by_key.emplace(key_of(entry), entry);
  std::erase_if(findings, [&](const auto& finding) {
    return !by_key.extract(key_of(finding.second)).empty();
  });
  entries.clear();
  llvm::append_range(entries, llvm::make_second_range(by_key));
}

}  // namespace

Baseline::Baseline(std::string path) : path_(std::move(path)), folder_(paths::parent(path_)) {}

Baseline Baseline::parse(std::string_view text, const std::string& path) {
  const llvm::json::Value json = parse_json(text, path);
  const llvm::json::Object* root = json.getAsObject();
  const auto version = root != nullptr ? root->getInteger(kVersionKey) : std::nullopt;
  if (version && *version != kFormatVersion) {
    throw Error("{} is a baseline of version {}, and this trainlint reads version {}", path,
                *version, kFormatVersion);
  }
  if (!version || root->getArray("findings") == nullptr) {
    throw Error("{} is not a baseline; --write-baseline makes one", path);
  }
  Baseline baseline(path);
  for (const auto& [index, value] : llvm::enumerate(*root->getArray("findings"))) {
    const llvm::json::Object* entry = value.getAsObject();
    const size_t number = index + 1;
    const auto field = [&](const char* name) {
      const auto content = entry != nullptr ? entry->getString(name) : std::nullopt;
      if (!content) throw Error("{}: finding {} has no \"{}\"", path, number, name);
      return content->str();
    };
    baseline.entries_.insert({field("file"), field("rule"), field("function"), field("code")});
  }
  return baseline;
}

Baseline Baseline::read(const std::string& path) {
  return parse(read_document(path, "the baseline"), path);
}

bool Baseline::file_exists(const Identity& entry) const {
  return paths::exists(paths::join(folder_, entry.file));
}

size_t Baseline::filter(std::vector<Finding>& findings, const SourceLines& sources) const {
  std::vector<Identity> entries(entries_.begin(), entries_.end());
  std::map<size_t, Identity> fresh;
  for (const auto& [index, finding] : llvm::enumerate(findings)) {
    fresh.emplace(index, identity_of(finding, sources, folder_));
  }
  // Exact matches first, then a renamed function, then a renamed file.
  pair_off(entries, fresh, nullptr);
  pair_off(entries, fresh, &Identity::function);
  std::erase_if(entries, [&](const Identity& entry) { return file_exists(entry); });
  pair_off(entries, fresh, &Identity::file);

  std::vector<Finding> all = std::exchange(findings, {});
  for (const auto& [index, identity] : fresh) findings.push_back(std::move(all[index]));
  return all.size() - findings.size();
}

size_t Baseline::update(const Report& report) {
  std::multiset<Identity> found;
  for (const Finding& finding : report.findings) {
    found.insert(identity_of(finding, report.sources, folder_));
  }
  std::vector<Identity> not_found;
  std::ranges::set_difference(entries_, found, std::back_inserter(not_found));
  entries_ = std::move(found);

  std::map<std::string, Status> selected;
  for (const FileReport& file : report.files) {
    if (file.is_selected) selected.emplace(file.path, file.status);
  }
  // A finding in a complete file may hang on a loop in another.
  const bool saw_every_loop = report.gaps.inactive.empty() && report.gaps.unfinished.empty() &&
                              report.count(Status::kFailed) == 0;
  size_t unchecked = 0;
  for (Identity& entry : not_found) {
    if (!file_exists(entry)) continue;
    const auto file = selected.find(paths::join(folder_, entry.file));
    if (file != selected.end() && llvm::is_contained(report.rules_run, entry.rule)) {
      if (saw_every_loop && file->second == Status::kComplete) continue;
      ++unchecked;
    }
    entries_.insert(std::move(entry));
  }
  return unchecked;
}

std::string Baseline::text() const {
  llvm::json::Array findings;
  for (const auto& [file, rule, function, code] : entries_) {
    findings.push_back(
        llvm::json::Object{{"file", file}, {"rule", rule}, {"function", function}, {"code", code}});
  }
  return print_json(
      llvm::json::Object{{kVersionKey, kFormatVersion}, {"findings", std::move(findings)}});
}

void Baseline::write() const {
  constexpr unsigned kReadWrite = 0666;
  if (const auto reason = write_atomically(path_, text(), kReadWrite)) {
    throw Error("cannot write the baseline {}: {}", path_, *reason);
  }
}

}  // namespace trainlint::report
