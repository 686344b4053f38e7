#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "analyzer/ir/unit.h"

namespace clang {
class ASTConsumer;
class CompilerInstance;
class Decl;
}  // namespace clang

namespace trainlint::frontend {

/// Says whether a file, given by its absolute path, is the user's code. The rest is library code:
/// its function bodies are skipped and calls into it are modelled.
using ProjectFilter = std::function<bool(std::string_view path)>;

/// A consumer that fills `unit` when the translation unit ends, also after compile errors.
/// Create it before any token is lexed, with FrontendOptions::SkipFunctionBodies set, spell
/// checking off, no error limit and no fatal errors. It installs the preprocessor's token watcher.
std::unique_ptr<clang::ASTConsumer> make_lowering_consumer(clang::CompilerInstance& compiler,
                                                           ProjectFilter is_project_file,
                                                           ir::Unit& unit);

/// Lowers top-level declarations that a host such as clangd has parsed without errors. It may
/// instantiate templates, and leaves the host's diagnostics off.
ir::Unit lower_parsed(clang::CompilerInstance& compiler, ProjectFilter is_project_file,
                      const std::vector<const clang::Decl*>& roots);

}  // namespace trainlint::frontend
