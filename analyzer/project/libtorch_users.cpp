#include "analyzer/project/libtorch_users.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "analyzer/project/lexer.h"
#include "analyzer/project/source_tree.h"
#include "analyzer/support/paths.h"

namespace trainlint::project {
namespace {

/// An offset that lies in no #if branch.
constexpr size_t kUnconditional = std::string::npos;

bool is_libtorch_namespace(std::string_view word) { return word == "torch" || word == "at"; }

bool is_libtorch_header(std::string_view spelling) {
  return spelling.starts_with("torch/") || spelling.starts_with("ATen/");
}

/// The words up to the directive's end.
std::vector<std::string_view> read_words(Lexer& lexer) {
  std::vector<std::string_view> words;
  for (Token token = lexer.next(); token.kind != TokenKind::kDirectiveEnd; token = lexer.next()) {
    if (token.kind == TokenKind::kWord) words.push_back(token.text);
  }
  return words;
}

/// Whether the lexer stands before `#define macro`.
bool defines_next(Lexer lexer, std::string_view macro) {
  Token token = lexer.next();
  while (token.kind == TokenKind::kComment) token = lexer.next();
  return token.kind == TokenKind::kDirectiveStart && lexer.next().text == "define" &&
         lexer.next().text == macro;
}

/// Whether the lexer stands after the first name of a call such as `torch::cuda::is_available(`.
/// A mere type proves nothing, since it may be declared without LibTorch.
bool continues_as_call(Lexer lexer) {
  Token token = lexer.next();
  if (token.text != "::") return false;
  while (token.text == "::" && lexer.next().kind == TokenKind::kWord) token = lexer.next();
  return token.text == "(";
}

}  // namespace

LibTorchUsers::LibTorchUsers(const std::vector<std::string>& files, const UnsavedFiles& unsaved)
    : files_(files), unsaved_(unsaved) {
  for (const std::string& file : files) by_name_.emplace(paths::name(file), &file);
}

std::vector<LibTorchUsers::Dependency> LibTorchUsers::read_dependencies(std::string_view source) {
  struct Branch {
    size_t begin;
    size_t first_dependency;
    bool is_guard;
  };
  std::vector<Dependency> found;
  std::vector<Branch> open;
  Lexer lexer(source);
  for (Token token = lexer.next(); token.kind != TokenKind::kEnd; token = lexer.next()) {
    const auto offset = static_cast<size_t>(token.text.data() - source.data());
    if (is_libtorch_namespace(token.text) && continues_as_call(lexer)) {
      found.push_back({.offset = offset});
    }
    if (token.kind != TokenKind::kDirectiveStart) continue;
    const Token directive = lexer.next();
    if (directive.kind == TokenKind::kDirectiveEnd) continue;
    const std::string_view name = directive.text == "include" ? lexer.header_name() : "";
    if (name.size() > 2) {
      std::string spelling(name.substr(1, name.size() - 2));
      std::ranges::replace(spelling, '\\', '/');
      found.push_back({std::move(spelling), offset});
    }
    const std::vector<std::string_view> words = read_words(lexer);

    const bool is_else = directive.text.starts_with("el");
    if ((is_else || directive.text == "endif") && !open.empty()) {
      const Branch branch = open.back();
      open.pop_back();
      for (Dependency& dependency : llvm::drop_begin(found, branch.first_dependency)) {
        if (branch.is_guard || dependency.branch_end != kUnconditional) continue;
        dependency.branch_begin = branch.begin + 1;
        dependency.branch_end = offset;
      }
    }
    if (is_else || directive.text.starts_with("if")) {
      open.push_back({offset, found.size(), !words.empty() && defines_next(lexer, words.back())});
    }
  }
  return found;
}

const std::vector<LibTorchUsers::Dependency>& LibTorchUsers::dependencies_of(
    const std::string& file) {
  const auto [entry, is_new] = dependencies_.try_emplace(file);
  if (is_new) entry->second = read_dependencies(read_source(file, unsaved_).text);
  return entry->second;
}

/// The file beside the includer, or else each one that some include folder would make it.
std::vector<std::string> LibTorchUsers::files_meant(const std::string& includer,
                                                    const std::string& spelling) const {
  const std::string beside = paths::join(paths::parent(includer), spelling);
  if (paths::is_file(beside)) return {paths::real(beside)};
  const std::string ending = paths::join("/", spelling);
  std::vector<std::string> files;
  for (const auto& [name, file] : llvm::make_range(by_name_.equal_range(paths::name(ending)))) {
    if (file->ends_with(ending)) files.push_back(*file);
  }
  return files;
}

const std::vector<LibTorchUsers::Place>& LibTorchUsers::includers_of(const std::string& file) {
  if (includers_.empty()) {
    for (const std::string& includer : files_) {
      for (const Dependency& dependency : dependencies_of(includer)) {
        if (dependency.spelling.empty()) continue;
        for (const std::string& included : files_meant(includer, dependency.spelling)) {
          includers_[included].emplace_back(includer, dependency.offset);
        }
      }
    }
  }
  return includers_[file];
}

bool LibTorchUsers::needs_libtorch(const Place& place) {
  // False until it is known, which ends a cycle of includes.
  const auto [known, is_new] = needs_libtorch_.try_emplace(place, false);
  if (!is_new) return known->second;
  const auto& [file, offset] = place;
  known->second = llvm::any_of(dependencies_of(file), [&](const Dependency& dependency) {
    if (offset < dependency.branch_begin || offset > dependency.branch_end) return false;
    if (dependency.spelling.empty()) return true;
    const std::vector<std::string> meant = files_meant(file, dependency.spelling);
    if (meant.empty()) return is_libtorch_header(dependency.spelling);
    return llvm::all_of(
        meant, [&](const std::string& header) { return needs_libtorch({header, kUnconditional}); });
  });
  return known->second;
}

std::optional<std::string> LibTorchUsers::user_without_libtorch(const std::string& file,
                                                                size_t offset) {
  std::vector<Place> places = {{file, offset}};
  std::set<std::string> seen;
  while (!places.empty()) {
    const Place place = std::move(places.back());
    places.pop_back();
    if (needs_libtorch(place) || !seen.insert(place.first).second) continue;
    if (role_of(place.first) == FileRole::kSource || includers_of(place.first).empty()) {
      return place.first;
    }
    llvm::append_range(places, includers_of(place.first));
  }
  return std::nullopt;
}

}  // namespace trainlint::project
