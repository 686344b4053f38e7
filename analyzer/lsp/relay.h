#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "analyzer/lsp/plugin_server.h"
#include "analyzer/lsp/settings.h"
#include "analyzer/lsp/stream.h"
#include "analyzer/lsp/workspace.h"

namespace trainlint::lsp {

/// Passes messages between an editor and clangd, and adds trainlint's flags, findings and fixes.
class Relay {
 public:
  /// `plugin` is null for a clangd without one.
  Relay(Stream& editor, Stream& clangd, PluginServer* plugin, Settings settings)
      : editor_(editor), clangd_(clangd), plugin_(plugin), settings_(std::move(settings)) {}

  /// Returns when clangd has ended.
  void run();

 private:
  /// A message for clangd, which may have to wait for a document's flags.
  struct Held {
    std::string body;
    std::string awaited_uri;
    Clock::time_point deadline;
  };
  enum class Progress : uint8_t { kUnsupported, kHidden, kRequested, kShown };

  void wait_for_events();
  void from_editor(std::string body);
  void from_clangd(const std::string& body);
  void read_capabilities(const Value& parameters);
  void note_own_commands(const Value& settings);
  void prepare_quick_fixes(const Value& request);
  bool amend_response(Value& response);
  void release_held();
  void announce(const News& news);
  void publish(const Document& document);
  void watch_files();
  void show_progress();
  void begin_progress(const Value& response);
  void notify_editor(const char* method, Object parameters);
  void request_of_editor(const char* id, const char* method, Object parameters);

  Stream& editor_;
  Stream& clangd_;
  PluginServer* plugin_;
  Settings settings_;
  Workspace workspace_{settings_};

  std::deque<Held> held_;
  std::string initialize_id_;
  std::map<std::string, Array> quick_fixes_;  ///< By the id of a request that clangd has.
  std::set<std::string> editor_commands_;     ///< Files whose flags the editor has given.
  bool takes_quick_fixes_ = false;
  bool watches_files_ = false;
  Progress progress_ = Progress::kUnsupported;
};

}  // namespace trainlint::lsp
