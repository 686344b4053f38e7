#include "analyzer/driver/worker/compile.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/PreprocessorOptions.h>

#include "analyzer/driver/worker/file_system.h"
#include "analyzer/driver/worker/toolchain.h"
#include "analyzer/driver/worker/watch.h"
#include "analyzer/frontend/lowering.h"
#include "analyzer/ir/serialize.h"

namespace trainlint::driver {
namespace {

class LowerAction : public clang::ASTFrontendAction {
 public:
  LowerAction(Watch& watch, ir::Unit& unit) : watch_(watch), unit_(unit) {}
  [[nodiscard]] bool has_run() const { return has_run_; }

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    watch_sources(compiler.getPreprocessor(), watch_);
    watch_macros(compiler.getPreprocessor(), watch_);
    return frontend::make_lowering_consumer(
        compiler, [this](std::string_view path) { return watch_.project_files.contains(path); },
        unit_);
  }
  void ExecuteAction() override {
    ASTFrontendAction::ExecuteAction();
    has_run_ = true;
  }

 private:
  Watch& watch_;
  ir::Unit& unit_;
  bool has_run_ = false;
};

class PrecompileAction : public clang::GeneratePCHAction {
 public:
  explicit PrecompileAction(Watch& watch) : watch_(watch) {}

 protected:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    watch_sources(compiler.getPreprocessor(), watch_);
    watch_macros(compiler.getPreprocessor(), watch_);
    return GeneratePCHAction::BeginSourceFileAction(compiler);
  }

 private:
  Watch& watch_;
};

std::vector<std::string> command_line(const Job& job, const std::string& source) {
  std::vector<std::string> arguments{"-w",
                                     "-Wno-everything",
                                     "-ferror-limit=0",
                                     "-fno-spell-checking",
                                     "-fno-caret-diagnostics",
                                     "-fdeclspec",
                                     "-fbracket-depth=512"};
  std::vector<std::string> flags = job.unit.flags.arguments();
  llvm::append_range(flags, job.library_arguments);
  for (size_t at = 0; at < flags.size(); ++at) {
    // Clang's driver would take a build's x.h.gch or x.h.pch in the place of a forced x.h.
    if (flags[at] == "-include") {
      arguments.insert(arguments.end(), {"-Xclang", "-include", "-Xclang"});
      ++at;
    }
    arguments.push_back(flags.at(at));
  }
  arguments.insert(arguments.end(), {"-x", job.output.empty() ? "c++" : "c++-header", source});
  return arguments;
}

/// The header, then an end to the command line's macros, so that none leaks into another unit.
std::string text_to_precompile(const Job& job) {
  std::string text = "#include \"" + job.unit.path + "\"\n";
  for (const auto& [name, value] : job.unit.flags.macros) {
    text.append("#undef ").append(project::macro_name(name)).append("\n");
  }
  return text;
}

std::shared_ptr<clang::CompilerInvocation> make_invocation(
    const Job& job, const llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>& file_system) {
  const std::string source = job.output.empty() ? job.unit.path : job.unit.path + ".precompiled";
  std::shared_ptr<clang::CompilerInvocation> invocation =
      invocation_for(command_line(job, source), file_system);
  if (!invocation) return nullptr;

  invocation->getFrontendOpts().SkipFunctionBodies = true;
  invocation->getFrontendOpts().DisableFree = true;
  invocation->getFrontendOpts().OutputFile = job.output;
  invocation->getFrontendOpts().UseTemporary = false;
  clang::PreprocessorOptions& preprocessor = invocation->getPreprocessorOpts();
  preprocessor.AllowPCHWithCompilerErrors = true;
  preprocessor.WriteCommentListToPCH = false;
  preprocessor.ImplicitPCHInclude = job.precompiled_header;
  // The driver has checked the header's files and macros, and knows which differences matter.
  preprocessor.DisablePCHOrModuleValidation = clang::DisableValidationForModuleKind::PCH;
  if (!job.output.empty()) {
    preprocessor.addRemappedFile(
        source, llvm::MemoryBuffer::getMemBufferCopy(text_to_precompile(job), source).release());
  }
  return invocation;
}

}  // namespace

Reply compile(const Job& job) {
  Reply reply;
  ProjectFiles project_files(job);
  Watch watch{job, project_files, reply};
  const auto file_system = llvm::makeIntrusiveRefCnt<JobFileSystem>(job, project_files);
  std::shared_ptr<clang::CompilerInvocation> invocation = make_invocation(job, file_system);
  if (!invocation) return {.failure = "Clang rejects its compile flags"};

  clang::CompilerInstance compiler(std::move(invocation));
  compiler.createVirtualFileSystem(file_system);
  compiler.createDiagnostics(make_error_watcher(watch).release());
  if (job.output.empty()) {
    ir::Unit unit;
    LowerAction action(watch, unit);
    compiler.ExecuteAction(action);
    if (!action.has_run() && !job.precompiled_header.empty()) {
      reply.is_header_unreadable = true;
    } else if (!action.has_run()) {
      const auto& errors = reply.problems.errors;
      reply.failure = errors.empty() ? "Clang could not start on it" : errors.front().text;
    }
    for (std::string& file : unit.files) {
      if (file.starts_with('/')) file = project_files.real_path(file);
    }
    for (const ir::Location& lost : unit.lost) {
      reply.problems.lost.push_back({unit.files.at(lost.file), lost.line});
    }
    reply.ir = ir::serialize(unit);
  } else {
    PrecompileAction action(watch);
    compiler.ExecuteAction(action);
  }
  reply.dependencies = file_system->take_dependencies();
  return reply;
}

}  // namespace trainlint::driver
