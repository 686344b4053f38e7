#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/lsp/background.h"
#include "analyzer/lsp/document.h"
#include "analyzer/lsp/job.h"
#include "analyzer/lsp/settings.h"
#include "analyzer/plugin/handover.h"

namespace trainlint::lsp {

/// What finished jobs have changed.
struct News {
  std::vector<const Document*> commands;
  std::vector<const Document*> marks;
};

/// The open documents, and when to analyze which.
class Workspace {
 public:
  explicit Workspace(const Settings& settings) : settings_(settings) {}

  /// Null for a file that is not open, or is none of trainlint's business.
  Document* find(std::string_view uri);
  /// These take the parameters of the notifications of their names.
  Document* did_open(const Value& parameters);
  void did_change(const Value& parameters);
  void did_close(const Value& parameters);
  void close_all();
  /// For when a file has changed on the disk: it may be the configuration.
  void lint_all_again();

  plugin::Answer answer(const plugin::Offer& offer);
  void receive(const plugin::Offer& offer, std::string ir);

  /// Collects finished jobs and starts those that are due.
  News advance();
  void add_events(std::vector<pollfd>& events) const;
  /// Whether advance() should be called again soon, even if nothing happens.
  [[nodiscard]] bool has_work() const;
  /// How long the analysis that is under way has run.
  [[nodiscard]] Clock::duration busy_for() const;

 private:
  struct RunningJob {
    RunningJob(Depth depth, const std::vector<std::string>& paths, const Documents& documents,
               const Settings& settings);
    Background process;
    std::map<std::string, std::string> texts;  ///< Of its documents, when it started.
    std::set<std::string> changed_since;
    bool has_edits = false;  ///< It is the first to see an edit of one of its documents.
    Clock::time_point started_at = Clock::now();
  };

  void note_change(const std::string& path);
  void start_plan();
  void start_lint();
  void finish_plan(const std::string& result, News& news);
  void finish_lint(const std::string& result, News& news);

  const Settings& settings_;
  Documents documents_;
  std::optional<RunningJob> plan_;
  std::optional<RunningJob> lint_;
};

}  // namespace trainlint::lsp
