#include "analyzer/lsp/relay.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/lsp/compile_command.h"
#include "analyzer/project/compilation_database.h"
#include "analyzer/project/root.h"
#include "analyzer/project/source_tree.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"
#include "analyzer/support/uri.h"

namespace trainlint::lsp {
namespace {

using namespace std::chrono_literals;

// The ids of the relay's own requests. clangd's are numbers.
constexpr const char* kProgressId = "trainlint/progress";
constexpr const char* kWatchId = "trainlint/watch";

/// Past this clangd starts without the flags, and starts again when they come.
constexpr auto kPatienceWithFlags = 3s;
constexpr auto kWorthShowing = 2s;
constexpr int kTickMilliseconds = 25;

std::string notification(const char* method, Object parameters) {
  return frame(
      print(Object{{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(parameters)}}));
}

Encoding encoding_of(const Value& response) {
  // clangd had its own field for this before the protocol did.
  std::string name = string_at(response, "result.capabilities.positionEncoding");
  if (name.empty()) name = string_at(response, "result.offsetEncoding");
  if (name == "utf-8") return Encoding::kUtf8;
  return name == "utf-32" ? Encoding::kUtf32 : Encoding::kUtf16;
}

std::string command_notification(const Document& document) {
  const std::string path = text::valid_utf8(path_of_uri(document.uri));
  Array words(llvm::map_range(document.command, text::valid_utf8));
  words.push_back(path);
  Object command{{"workingDirectory", paths::parent(path)},
                 {"compilationCommand", std::move(words)}};
  return notification("workspace/didChangeConfiguration",
                      Object{{"settings", Object{{"compilationDatabaseChanges",
                                                  Object{{path, std::move(command)}}}}}});
}

}  // namespace

void Relay::run() {
  while (!clangd_.has_ended() || !editor_.has_sent_all()) {
    wait_for_events();
    editor_.transfer();
    clangd_.transfer();
    while (auto body = take_message(editor_.received())) from_editor(std::move(*body));
    if (plugin_ != nullptr) plugin_->serve(workspace_);
    while (const auto body = take_message(clangd_.received())) from_clangd(*body);
    if (editor_.has_ended()) workspace_.close_all();
    announce(workspace_.advance());
    show_progress();
    release_held();
    if (editor_.has_ended() && clangd_.has_sent_all()) clangd_.close_output();
  }
}

void Relay::wait_for_events() {
  std::vector<pollfd> events;
  editor_.add_events(events);
  clangd_.add_events(events);
  workspace_.add_events(events);
  if (plugin_ != nullptr) plugin_->add_events(events);
  poll(events.data(), events.size(), workspace_.has_work() ? kTickMilliseconds : -1);
}

void Relay::from_editor(std::string body) {
  const Value message = parse(body);
  const std::string method = string_at(message, "method");
  const Value& parameters = member(message, "params");
  Held held{.body = std::move(body)};
  if (method.empty() && string_at(message, "id").starts_with("trainlint/")) {
    if (string_at(message, "id") == kProgressId) begin_progress(message);
    return;
  }
  if (method == "initialize") {
    initialize_id_ = print(member(message, "id"));
    read_capabilities(parameters);
  } else if (method == "initialized") {
    if (watches_files_) watch_files();
  } else if (method == "shutdown") {
    workspace_.close_all();
  } else if (method == "textDocument/didOpen") {
    const Document* document = workspace_.did_open(parameters);
    if (document != nullptr && !clangd_has_database(path_of_uri(document->uri), settings_)) {
      held.awaited_uri = document->uri;
      held.deadline = Clock::now() + kPatienceWithFlags;
    }
  } else if (method == "textDocument/didChange") {
    workspace_.did_change(parameters);
  } else if (method == "textDocument/didClose") {
    workspace_.did_close(parameters);
  } else if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") {
    workspace_.lint_all_again();
  } else if (method == "workspace/didChangeConfiguration") {
    note_own_commands(member(parameters, "settings"));
  } else if (method == "textDocument/codeAction") {
    prepare_quick_fixes(message);
  }
  held_.push_back(std::move(held));
}

void Relay::release_held() {
  for (; !held_.empty(); held_.pop_front()) {
    const Held& next = held_.front();
    const Document* awaited =
        next.awaited_uri.empty() ? nullptr : workspace_.find(next.awaited_uri);
    if (awaited != nullptr && awaited->needs_plan && Clock::now() < next.deadline) return;
    clangd_.send(frame(next.body));
  }
}

void Relay::read_capabilities(const Value& parameters) {
  const Value& client = member(parameters, "capabilities");
  settings_.shows_related_places =
      is_true(client, "textDocument.publishDiagnostics.relatedInformation");
  settings_.creates_files = llvm::is_contained(
      array_at(client, "workspace.workspaceEdit.resourceOperations"), Value("create"));
  takes_quick_fixes_ =
      !member(client, "textDocument.codeAction.codeActionLiteralSupport").getAsNull();
  watches_files_ = is_true(client, "workspace.didChangeWatchedFiles.dynamicRegistration");
  if (is_true(client, "window.workDoneProgress")) progress_ = Progress::kHidden;

  const std::string root = path_of_uri(string_at(parameters, "rootUri"));
  if (paths::is_folder(root)) settings_.working_folder = root;
  const Value& options = member(parameters, "initializationOptions");
  if (const std::string folder = string_at(options, "compilationDatabasePath"); !folder.empty()) {
    settings_.database_folder = paths::join(settings_.working_folder, folder);
  }
  for (const Value& flag : array_at(options, "fallbackFlags")) {
    settings_.fallback_flags.push_back(flag.getAsString().value_or("").str());
  }
  note_own_commands(options);
}

void Relay::note_own_commands(const Value& settings) {
  if (const Object* commands = member(settings, "compilationDatabaseChanges").getAsObject()) {
    for (const auto& [path, command] : *commands) editor_commands_.insert(path.str());
  }
}

void Relay::prepare_quick_fixes(const Value& request) {
  const Document* document = workspace_.find(string_at(request, "params.textDocument.uri"));
  const Array& kinds = array_at(request, "params.context.only");
  if (document == nullptr || !takes_quick_fixes_ ||
      (!kinds.empty() && !llvm::is_contained(kinds, Value("quickfix")))) {
    return;
  }
  Array fixes = document->quick_fixes(member(request, "params.range"), settings_.encoding);
  if (!fixes.empty()) quick_fixes_[print(member(request, "id"))] = std::move(fixes);
}

void Relay::from_clangd(const std::string& body) {
  Value message = parse(body);
  const std::string method = string_at(message, "method");
  if (method == "textDocument/publishDiagnostics") {
    if (Document* document = workspace_.find(string_at(message, "params.uri"))) {
      document->keep_clangd_diagnostics(member(message, "params"));
      // clangd says nothing of a later version with the same text, as after an undo.
      if (document->is_clangd_current()) return publish(*document);
      (*message.getAsObject()->getObject("params"))["diagnostics"] =
          document->diagnostics(settings_.encoding);
      editor_.send(frame(print(message)));
      return;
    }
  }
  editor_.send(frame(method.empty() && amend_response(message) ? print(message) : body));
}

/// Returns whether it changed anything.
bool Relay::amend_response(Value& response) {
  const std::string id = print(member(response, "id"));
  if (id == initialize_id_) {
    settings_.encoding = encoding_of(response);
    initialize_id_.clear();
  }
  auto fixes = quick_fixes_.extract(id);
  if (!fixes || response.getAsObject() == nullptr || !member(response, "error").getAsNull()) {
    return false;
  }
  for (const Value& action : array_at(response, "result")) fixes.mapped().push_back(action);
  (*response.getAsObject())["result"] = std::move(fixes.mapped());
  return true;
}

void Relay::announce(const News& news) {
  for (const Document* document : news.commands) {
    if (editor_commands_.contains(path_of_uri(document->uri))) continue;
    clangd_.send(command_notification(*document));
  }
  for (const Document* document : news.marks) {
    // Sending clangd's old diagnostics again would put them in the wrong places. Its new ones will
    // bring these along.
    if (document->clangd_diagnostics.empty() || document->is_clangd_current()) publish(*document);
  }
}

void Relay::publish(const Document& document) {
  notify_editor("textDocument/publishDiagnostics",
                Object{{"uri", document.uri},
                       {"version", document.version},
                       {"diagnostics", document.diagnostics(settings_.encoding)}});
}

void Relay::watch_files() {
  std::vector<std::string> names = project::globs_of_project_files();
  llvm::append_range(names, project::kConfigurationNames);
  names.emplace_back(project::kDatabaseName);
  const std::string files = "**/{" + llvm::join(names, ",") + "}";
  Object registration{
      {"id", kWatchId},
      {"method", "workspace/didChangeWatchedFiles"},
      {"registerOptions", Object{{"watchers", Array{Object{{"globPattern", files}}}}}}};
  request_of_editor(kWatchId, "client/registerCapability",
                    Object{{"registrations", Array{std::move(registration)}}});
}

void Relay::show_progress() {
  const bool is_slow = workspace_.busy_for() >= kWorthShowing;
  if (is_slow && progress_ == Progress::kHidden) {
    request_of_editor(kProgressId, "window/workDoneProgress/create",
                      Object{{"token", kProgressId}});
    progress_ = Progress::kRequested;
  } else if (!is_slow && progress_ == Progress::kShown) {
    notify_editor("$/progress", Object{{"token", kProgressId}, {"value", Object{{"kind", "end"}}}});
    progress_ = Progress::kHidden;
  }
}

void Relay::begin_progress(const Value& response) {
  progress_ = member(response, "error").getAsNull() ? Progress::kShown : Progress::kUnsupported;
  if (progress_ != Progress::kShown) return;
  Object value{{"kind", "begin"}, {"title", "trainlint"}, {"message", "reading the project"}};
  notify_editor("$/progress", Object{{"token", kProgressId}, {"value", std::move(value)}});
}

void Relay::notify_editor(const char* method, Object parameters) {
  editor_.send(notification(method, std::move(parameters)));
}

void Relay::request_of_editor(const char* id, const char* method, Object parameters) {
  editor_.send(frame(print(Object{
      {"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", std::move(parameters)}})));
}

}  // namespace trainlint::lsp
