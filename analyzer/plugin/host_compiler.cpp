#include "analyzer/plugin/host_compiler.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <fmt/format.h>

#include "analyzer/pipeline/lint.h"
#include "analyzer/support/paths.h"

namespace trainlint::plugin {
namespace {

/// Clang's driver adds these, and adds them again when trainlint parses.
bool is_standard_folder(llvm::StringRef folder, const clang::HeaderSearchOptions& search) {
  return folder == search.ResourceDir + "/include" || folder == "/usr/local/include" ||
         folder.contains("/lib/gcc/") || folder.contains("/include/c++/");
}

std::vector<std::string> arguments_of(const clang::Preprocessor& preprocessor) {
  std::vector<std::string> arguments;
  if (preprocessor.getLangOpts().CPlusPlus23) arguments.emplace_back("-std=c++23");
  if (preprocessor.getLangOpts().CPlusPlus26) arguments.emplace_back("-std=c++26");
  const auto& search = preprocessor.getHeaderSearchInfo().getHeaderSearchOpts();
  for (const auto& entry : search.UserEntries) {
    using enum clang::frontend::IncludeDirGroup;
    if (entry.Group == Quoted) arguments.push_back("-iquote" + entry.Path);
    if (entry.Group == Angled) arguments.push_back("-I" + entry.Path);
    if ((entry.Group == System || entry.Group == After) &&
        !is_standard_folder(entry.Path, search)) {
      arguments.push_back("-isystem" + entry.Path);
    }
  }
  for (const auto& [macro, is_undefined] : preprocessor.getPreprocessorOpts().Macros) {
    if (!macro.starts_with("__GCC_HAVE_"))
      arguments.push_back((is_undefined ? "-U" : "-D") + macro);
  }
  for (const std::string& header : preprocessor.getPreprocessorOpts().Includes) {
    arguments.insert(arguments.end(), {"-include", header});
  }
  return arguments;
}

std::vector<std::string> problems_in(const report::Report& report) {
  std::vector<std::string> problems = report.notices;
  for (const report::FileReport& file : report.files) {
    if (file.status != report::Status::kFailed && file.status != report::Status::kPartial) continue;
    problems.push_back(fmt::format("{} was {} analyzed: {}", report.shown(file.path),
                                   file.status == report::Status::kFailed ? "not" : "only partly",
                                   file.reason));
  }
  return problems;
}

clang::CharSourceRange range_of(const SourcePosition& at, clang::SourceManager& sources) {
  const clang::OptionalFileEntryRef file = sources.getFileManager().getOptionalFileRef(at.file);
  if (!file || at.line == 0) return {};
  // A precompiled header's entries are not the host's own, so those files are entered anew too.
  clang::FileID id = sources.translateFile(*file);
  if (id.isInvalid() || sources.isLoadedFileID(id)) {
    id = sources.createFileID(*file, {}, clang::SrcMgr::C_User);
  }
  const clang::SourceLocation begin =
      sources.translateLineCol(id, at.line, std::max(at.column, 1U));
  return clang::CharSourceRange::getCharRange(begin, begin.getLocWithOffset(at.length));
}

}  // namespace

Verdict lint_host_file(const clang::Preprocessor& preprocessor, std::vector<std::string> select,
                       std::vector<std::string> ignore) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  const clang::OptionalFileEntryRef file = sources.getFileEntryRefForID(sources.getMainFileID());
  // A build gives the same flags to its C files, and to the header that it precompiles.
  if (!file || !preprocessor.getLangOpts().CPlusPlus || preprocessor.getLangOpts().CompilingPCH ||
      preprocessor.getLangOpts().CUDAIsDevice) {
    return {};
  }
  try {
    llvm::SmallString<256> folder(".");
    sources.getFileManager().makeAbsolutePath(folder);
    const report::Report report =
        pipeline::lint({.working_folder = paths::real(std::string(folder)),
                        .paths = {file->getName().str()},
                        .selects_included_headers = true,
                        .select = std::move(select),
                        .ignore = std::move(ignore),
                        .compiler_arguments = arguments_of(preprocessor),
                        .parsing = {.installation = project::Installation::of_this_plugin()}});
    return {report.findings, problems_in(report)};
  } catch (const std::exception& error) {
    return {.problems = {fmt::format("nothing was analyzed: {}", error.what())}};
  }
}

void emit_finding(const Finding& finding, clang::SourceManager& sources, Emitter emit) {
  using Ids = clang::DiagnosticIDs;
  const auto say = [&](const clang::CharSourceRange& range, Ids::Level level,
                       const std::string& message) {
    emit(range.getBegin(), level) << message << range;
  };
  const clang::CharSourceRange site = range_of(finding.at, sources);
  say(site, finding.level == Level::kError ? Ids::Error : Ids::Warning, finding.message);
  for (const Note& note : finding.notes) say(range_of(note.at, sources), Ids::Note, note.message);
  if (!finding.help.empty()) say(site, Ids::Note, "help: " + finding.help);
}

}  // namespace trainlint::plugin
