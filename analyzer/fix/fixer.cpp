#include "analyzer/fix/fixer.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

#include "analyzer/fix/edited_files.h"
#include "analyzer/fix/unified_diff.h"
#include "analyzer/report/file_changes.h"
#include "analyzer/support/paths.h"
#include "rules/catalogue.h"

namespace trainlint::fix {
namespace {

using report::FileChanges;
using report::Report;
using Batch = std::vector<const Finding*>;

/// A finding, by rule, file and byte offset.
using Key = std::tuple<std::string, std::string, size_t>;

Key key_of(const Finding& finding, const Report& report) {
  const SourcePosition& at = finding.at;
  const std::string_view line = report.sources.line(at.file, at.line);
  return {finding.rule, at.file, line.data() - report.sources.text(at.file).data() + at.column - 1};
}

Key after_changes(Key key, const FileChanges& changes) {
  auto& [rule, file, offset] = key;
  const size_t before = offset;
  if (const auto change = changes.find(file); change != changes.end()) {
    for (const Edit& edit : change->second.edits) {
      if (edit.end <= before) offset += edit.text.size() - (edit.end - edit.begin);
    }
  }
  return key;
}

std::string edited(std::string text, const std::vector<Edit>& edits) {
  for (const Edit& edit : llvm::reverse(edits)) {
    text.replace(edit.begin, edit.end - edit.begin, edit.text);
  }
  return text;
}

/// Edits that merely touch clash too, since their order would matter.
bool clash(const Edit& one, const Edit& other) {
  return one != other && one.file == other.file && one.begin <= other.end && other.begin <= one.end;
}

bool is_error_rule(std::string_view name) {
  const rules::Rule* rule = rules::find_rule(name);
  return rule != nullptr && rule->level == Level::kError;
}

/// The code at one stage, and what the linter makes of it.
struct Stage {
  UnsavedFiles texts;
  Report report;
  std::map<std::string, size_t> errors;  ///< Counts, by Clang's message or by rule.
};

class Fixer {
 public:
  Fixer(pipeline::Request request, const Settings& settings, const Lint& lint)
      : request_(std::move(request)), settings_(settings), lint_(lint) {}

  Outcome run() && {
    const Report first = lint_(request_);
    if (llvm::none_of(first.findings, [&](const Finding& f) { return is_wanted(f); })) {
      return {.report = first};
    }
    selected_ = first.rules_run;
    for (const Finding& finding : first.findings) {
      for (const Edit& edit : finding.fix.edits) files_.remember(edit.file);
    }
    do {
      outcome_ = {};
      fix_in_memory();
    } while (must_start_again());

    for (const auto& [path, reason] : skipped_) {
      outcome_.notices.push_back(fmt::format("{} was not fixed: {}", first.shown(path), reason));
    }
    outcome_.files = stage_.texts.size();
    if (settings_.write) {
      files_.write(stage_.texts);
    } else {
      make_diff(first);
      request_.unsaved = stage_.texts;
    }
    outcome_.report = lint_(request_);
    outcome_.report.is_preview = !outcome_.diff.empty();
    return std::move(outcome_);
  }

 private:
  enum class Result : uint8_t { kKept, kRetry, kHasError };

  [[nodiscard]] bool is_wanted(const Finding& finding) const {
    return !finding.fix.edits.empty() && (finding.fix.is_safe || settings_.unsafe);
  }

  /// Neither patch nor git takes a name with "..", so names start from a folder that holds them
  /// all.
  void make_diff(const Report& report) {
    std::string top = report.working_folder;
    for (const auto& [path, text] : stage_.texts) top = paths::common_folder(top, path);
    for (const auto& [path, text] : stage_.texts) {
      outcome_.diff += unified_diff(paths::relative(path, top), files_.original(path),
                                    files_.encoded(path, text));
    }
    if (top != report.working_folder) outcome_.notices.push_back("apply the patch in " + top);
  }

  /// Runs the error rules too, whichever the user selected.
  [[nodiscard]] Stage examine(UnsavedFiles texts) const {
    Stage stage{.texts = std::move(texts)};
    pipeline::Request request = request_;
    request.unsaved = stage.texts;
    request.ignore.clear();
    request.select.clear();
    for (const rules::Rule& rule : rules::catalogue()) {
      if (rule.level == Level::kError || llvm::is_contained(selected_, rule.name)) {
        request.select.emplace_back(rule.name);
      }
    }
    request.on_unit = [&](const driver::ParsedUnit& unit) {
      if (!unit.failure.empty()) ++stage.errors[unit.failure];
      for (const driver::Problem& error : unit.problems.errors) ++stage.errors[error.text];
      stage.errors["one that the compiler reports"] += unit.problems.error_count;
    };
    stage.report = lint_(request);
    for (const Finding& finding : stage.report.findings) {
      if (is_error_rule(finding.rule)) ++stage.errors[finding.rule];
    }
    return stage;
  }

  [[nodiscard]] Batch next_batch(size_t limit) const {
    Batch batch;
    std::vector<Edit> taken;
    const auto is_blocked = [&](const Edit& edit) {
      return skipped_.contains(edit.file) ||
             llvm::any_of(taken, [&](const Edit& other) { return clash(edit, other); });
    };
    for (const Finding& finding : stage_.report.findings) {
      if (batch.size() == limit || !is_wanted(finding) ||
          !llvm::is_contained(selected_, finding.rule) ||
          given_up_.contains(key_of(finding, stage_.report)) ||
          llvm::any_of(finding.fix.edits, is_blocked)) {
        continue;
      }
      batch.push_back(&finding);
      llvm::append_range(taken, finding.fix.edits);
    }
    return batch;
  }

  [[nodiscard]] FileChanges changes_for(const Batch& batch) const {
    std::vector<Edit> edits;
    for (const Finding* finding : batch) {
      for (const Edit& edit : finding->fix.edits) {
        if (!llvm::is_contained(edits, edit)) edits.push_back(edit);
      }
    }
    return report::file_changes(edits, stage_.report);
  }

  void give_up(const Finding& finding, std::string_view reason) {
    given_up_.insert(key_of(finding, stage_.report));
    outcome_.notices.push_back(fmt::format("{}: {} in {} was not fixed: {}",
                                           stage_.report.shown(finding.at.file), finding.rule,
                                           finding.function, reason));
  }

  Result try_batch(const Batch& batch) {
    const FileChanges changes = changes_for(batch);
    UnsavedFiles texts = stage_.texts;
    for (const auto& [path, change] : changes) {
      is_stale_ = (files_.remember(path) && !change.is_new) || is_stale_;
      texts[path] = edited(std::string(stage_.report.sources.text(path)), change.edits);
    }
    Stage next = examine(std::move(texts));
    for (const auto& [error, count] : next.errors) {
      if (count <= stage_.errors[error]) continue;
      if (batch.size() > 1) return Result::kHasError;
      give_up(*batch.front(), "the fix would bring an error: " + error);
      return Result::kRetry;
    }
    std::set<Key> left;
    for (const Finding& finding : next.report.findings) left.insert(key_of(finding, next.report));
    const size_t given_up_before = given_up_.size();
    for (const Finding* finding : batch) {
      if (left.contains(after_changes(key_of(*finding, stage_.report), changes))) {
        give_up(*finding, "the fix would not remove the finding");
      }
    }
    if (given_up_.size() > given_up_before) return Result::kRetry;

    std::set<Key> moved;
    for (const Key& key : given_up_) moved.insert(after_changes(key, changes));
    given_up_ = std::move(moved);
    outcome_.fixes += batch.size();
    stage_ = std::move(next);
    return Result::kKept;
  }

  void fix_in_memory() {
    // Each round removes findings but may uncover others; the limit only guards against a cycle.
    constexpr int kMostRounds = 100;
    given_up_.clear();
    stage_ = examine({});
    size_t limit = SIZE_MAX;
    for (int rounds = 0; rounds < kMostRounds;) {
      const Batch batch = next_batch(limit);
      if (batch.empty()) return;
      const Result result = try_batch(batch);
      // Halving finds the fix that is to blame.
      if (result == Result::kHasError) limit = batch.size() / 2;
      if (result == Result::kRetry) limit = SIZE_MAX;
      if (result == Result::kKept) ++rounds;
    }
    outcome_.notices.emplace_back("fixes are left after many rounds; run again");
  }

  /// A fix may span files, so skipping one means choosing the fixes anew. And a file is known to be
  /// unchanged only if its bytes were kept before the analysis read it.
  bool must_start_again() {
    bool must = std::exchange(is_stale_, false);
    for (const auto& [path, text] : stage_.texts) {
      const std::string reason = settings_.write ? files_.obstacle(path) : "";
      if (reason.empty()) continue;
      // A new header goes with the file that needs it, and one that appeared is used as it is.
      must = true;
      if (files_.original(path)) skipped_.emplace(path, reason);
    }
    return must;
  }

  pipeline::Request request_;
  const Settings& settings_;
  const Lint& lint_;
  std::vector<std::string> selected_;
  EditedFiles files_;
  std::map<std::string, std::string> skipped_;  ///< Files, with the reason.
  std::set<Key> given_up_;
  bool is_stale_ = false;
  Stage stage_;
  Outcome outcome_;
};

}  // namespace

Outcome apply_fixes(const pipeline::Request& request, const Settings& settings, const Lint& lint) {
  return Fixer(request, settings, lint).run();
}

}  // namespace trainlint::fix
