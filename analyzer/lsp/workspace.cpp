#include "analyzer/lsp/workspace.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/lsp/marks.h"
#include "analyzer/project/libtorch.h"
#include "analyzer/project/source_tree.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/uri.h"

namespace trainlint::lsp {
namespace {

using namespace std::chrono_literals;

/// A parse by the worker waits for this pause in typing.
constexpr auto kPause = 150ms;
/// clangd may never parse an edit, if the editor asks it not to.
constexpr auto kPatienceWithClangd = 15s;

std::string real_path_of(std::string_view uri) {
  const std::string path = path_of_uri(uri);
  return path.empty() ? path : paths::real(path);
}

/// Going to a definition opens these, and they are no project. What is installed beside LibTorch,
/// as pybind11 is, is a library too.
bool is_library_header(const std::string& path) {
  const auto holds_libtorch = [](const std::string& folder) {
    return project::libtorch_in(folder).has_value();
  };
  return project::is_system_path(path) ||
         llvm::any_of(paths::ancestors(paths::parent(path)), holds_libtorch);
}

bool is_lintable(const std::string& path) {
  const project::FileRole role = project::role_of(path);
  return role == project::FileRole::kSource ||
         (role == project::FileRole::kHeader && !is_library_header(path));
}

/// Whether an edit is ready to be analyzed.
bool is_settled(const Document& document) {
  const Clock::duration idle = Clock::now() - document.changed_at;
  if (document.shortcut.has_ir_for(document.text)) return true;
  const bool awaits =
      document.shortcut.is_worth_awaiting(document.text, document.is_clangd_current());
  return awaits ? idle >= kPatienceWithClangd : idle >= kPause;
}

void adopt_plan(DocumentOutcome& outcome, Document& document, News& news) {
  document.project_files = std::move(outcome.project_files);
  if (outcome.command.empty() || outcome.command == document.command) return;
  document.command = std::move(outcome.command);
  news.commands.push_back(&document);
}

}  // namespace

Workspace::RunningJob::RunningJob(Depth depth, const std::vector<std::string>& paths,
                                  const Documents& documents, const Settings& settings)
    : process([&] { return archive::pack(run_job(depth, paths, documents, settings)); }) {
  for (const std::string& path : paths) texts[path] = documents.at(path).text;
}

Document* Workspace::find(std::string_view uri) {
  const auto found = documents_.find(real_path_of(uri));
  const bool is_same =
      found != documents_.end() && path_of_uri(found->second.uri) == path_of_uri(uri);
  return is_same ? &found->second : nullptr;
}

Document* Workspace::did_open(const Value& parameters) {
  const std::string uri = string_at(parameters, "textDocument.uri");
  const std::string path = real_path_of(uri);
  if (!is_lintable(path)) return nullptr;
  Document& document = documents_[path] = {.uri = uri};
  document.update(parameters, settings_.encoding);
  if (document.text != read_source(path).text) note_change(path);
  return &document;
}

void Workspace::did_change(const Value& parameters) {
  Document* document = find(string_at(parameters, "textDocument.uri"));
  if (document == nullptr) return;
  document->update(parameters, settings_.encoding);
  document->changed_at = Clock::now();
  note_change(real_path_of(document->uri));
}

void Workspace::did_close(const Value& parameters) {
  const Document* document = find(string_at(parameters, "textDocument.uri"));
  if (document == nullptr) return;
  const std::string path = real_path_of(document->uri);
  if (document->text != read_source(path).text) note_change(path);
  documents_.erase(path);
}

void Workspace::close_all() {
  documents_.clear();
  plan_.reset();
  lint_.reset();
}

void Workspace::note_change(const std::string& path) {
  if (lint_) lint_->changed_since.insert(path);
  for (auto& [other, document] : documents_) {
    if (other == path) document.has_unlinted_edit = true;
    if (other == path || document.related_files.contains(path)) document.needs_lint = true;
  }
}

void Workspace::lint_all_again() {
  for (auto& [path, document] : documents_) document.needs_lint = document.needs_full_lint = true;
}

plugin::Answer Workspace::answer(const plugin::Offer& offer) {
  const auto found = documents_.find(paths::real(offer.path));
  if (found == documents_.end()) return {};
  found->second.shortcut.expect(offer.text_hash);
  // Code with errors is read again from its tokens, and clangd keeps those to itself.
  if (offer.has_errors) return {};
  return {found->second.project_files};
}

void Workspace::receive(const plugin::Offer& offer, std::string ir) {
  const auto found = documents_.find(paths::real(offer.path));
  if (found != documents_.end() && found->second.shortcut.receive(offer.text_hash, std::move(ir))) {
    note_change(found->first);
  }
}

void Workspace::start_plan() {
  for (const auto& [path, document] : documents_) {
    if (!document.needs_plan) continue;
    plan_.emplace(Depth::kPlan, std::vector{path}, documents_, settings_);
    return;
  }
}

void Workspace::start_lint() {
  // The document that was edited last goes first, with those of the same programs.
  auto first = documents_.end();
  for (auto each = documents_.begin(); each != documents_.end(); ++each) {
    const Document& document = each->second;
    if (!document.needs_lint) continue;
    if (!is_settled(document)) return;
    if (first == documents_.end() || document.changed_at > first->second.changed_at) first = each;
  }
  if (first == documents_.end()) return;
  std::vector<std::string> paths;
  bool has_edits = false;
  Depth depth = Depth::kEdit;
  for (auto& [path, document] : documents_) {
    if (path == first->first ||
        (document.needs_lint && first->second.related_files.contains(path))) {
      paths.push_back(path);
      document.needs_lint = false;
      if (std::exchange(document.needs_full_lint, false)) depth = Depth::kFull;
      has_edits = std::exchange(document.has_unlinted_edit, false) || has_edits;
    }
  }
  lint_.emplace(depth, paths, documents_, settings_);
  lint_->has_edits = has_edits;
}

void Workspace::finish_plan(const std::string& result, News& news) {
  const std::string& path = plan_->texts.begin()->first;
  const auto found = documents_.find(path);
  if (found == documents_.end()) return;
  found->second.needs_plan = false;
  if (auto outcome = archive::unpack<Outcome>(result)) {
    adopt_plan(outcome->documents[path], found->second, news);
  }
}

void Workspace::finish_lint(const std::string& result, News& news) {
  std::optional<Outcome> outcome = archive::unpack<Outcome>(result);
  const auto took = std::chrono::duration_cast<std::chrono::milliseconds>(busy_for());
  log(fmt::format("linted {} in {} ms: {}", llvm::join(llvm::make_first_range(lint_->texts), ", "),
                  took.count(), outcome ? outcome->summary : "the analysis crashed"));
  for (auto& [path, document] : documents_) {
    const auto linted = lint_->texts.find(path);
    if (linted == lint_->texts.end()) {
      // An edit may have added a call into an open file that had nothing to do with it before.
      if (outcome && lint_->has_edits && llvm::is_contained(outcome->related_files, path)) {
        document.needs_lint = true;
      }
      continue;
    }
    news.marks.push_back(&document);
    if (!outcome) {
      document.marks = {failure_mark("the analysis crashed")};
      continue;
    }
    DocumentOutcome& own = outcome->documents[path];
    adopt_plan(own, document, news);
    document.marks = std::move(own.marks);
    move_marks(document.marks, linted->second, document.text);
    document.shortcut.set_reference(std::move(own.reference));
    document.related_files = {outcome->related_files.begin(), outcome->related_files.end()};
    for (const std::string& changed : lint_->changed_since) {
      if (document.related_files.contains(changed)) document.needs_lint = true;
    }
  }
}

News Workspace::advance() {
  News news;
  if (const auto result = plan_ ? plan_->process.result() : std::nullopt) {
    finish_plan(*result, news);
    plan_.reset();
  }
  if (const auto result = lint_ ? lint_->process.result() : std::nullopt) {
    finish_lint(*result, news);
    lint_.reset();
  }
  if (!plan_) start_plan();
  if (!plan_ && !lint_) start_lint();
  return news;
}

void Workspace::add_events(std::vector<pollfd>& events) const {
  if (plan_) plan_->process.add_events(events);
  if (lint_) lint_->process.add_events(events);
}

bool Workspace::has_work() const {
  return plan_ || lint_ ||
         llvm::any_of(documents_, [](auto& each) { return each.second.needs_lint; });
}

Clock::duration Workspace::busy_for() const {
  return lint_ ? Clock::now() - lint_->started_at : Clock::duration::zero();
}

}  // namespace trainlint::lsp
