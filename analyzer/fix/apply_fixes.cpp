#include "analyzer/fix/apply_fixes.h"

#include "analyzer/support/paths.h"

namespace trainlint::fix {
namespace {

/// Has the fixer leave alone the patch's files that cannot be written. False if there are none.
bool skip_unwritable_files(Fixer& fixer, Outcome& outcome) {
  bool found = false;
  for (const auto& [path, text] : outcome.patch.texts) {
    const std::string reason = fixer.files().obstacle(path);
    if (reason.empty()) continue;
    found = true;
    // A header that appeared meanwhile is used as it is.
    if (!fixer.files().original(path) && paths::is_file(path)) continue;
    fixer.leave_alone(path);
    outcome.skipped.emplace(path, reason);
  }
  return found;
}

}  // namespace

Outcome apply_fixes(const pipeline::Request& request, const Settings& settings, const Lint& lint) {
  Fixer fixer(request, lint);
  const Choice allowed = settings.unsafe ? all_fixes() : safe_fixes();
  const Choice choice = [&](const Candidate& fix) { return allowed(fix) && settings.among(fix); };
  Outcome outcome;
  // A fix may span files, so skipping one means choosing the fixes anew.
  do {
    outcome.patch = fixer.make(choice);
  } while (settings.write && skip_unwritable_files(fixer, outcome));

  const UnsavedFiles& texts = outcome.patch.texts;
  for (const auto& [path, text] : texts) {
    if (!fixer.files().original(path)) outcome.new_files.push_back(path);
  }
  pipeline::Request afterwards = request;
  if (settings.write) {
    fixer.files().write(texts);
  } else {
    outcome.diff = fixer.files().diff(texts, fixer.report().working_folder);
    afterwards.unsaved = texts;
  }
  outcome.report = texts.empty() && outcome.skipped.empty() ? fixer.report() : lint(afterwards);
  outcome.report.is_preview = !outcome.diff.text.empty();
  return outcome;
}

}  // namespace trainlint::fix
