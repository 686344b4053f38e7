#include "analyzer/report/nolint.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/GlobPattern.h>

#include <algorithm>

#include "analyzer/project/lexer.h"
#include "analyzer/support/text.h"
#include "rules/catalogue.h"

namespace trainlint::report {
namespace {

constexpr llvm::StringRef kKeyword = "NOLINT";

/// A rule's bare name counts too, since findings show it that way.
bool matches(llvm::StringRef pattern, std::string_view rule) {
  if (pattern == llvm::StringRef(rule)) return true;
  llvm::Expected<llvm::GlobPattern> glob = llvm::GlobPattern::create(pattern);
  if (!glob) llvm::consumeError(glob.takeError());
  return glob && glob->match(prefixed(rule));
}

std::vector<std::string_view> rules_named_by(llvm::StringRef pattern) {
  std::vector<std::string_view> named;
  for (const rules::Rule& rule : rules::catalogue()) {
    if (matches(pattern, rule.name)) named.push_back(rule.name);
  }
  return named;
}

/// "*" and the like may be there for clang-tidy.
bool is_for_trainlint(llvm::StringRef pattern) {
  return pattern.starts_with(kRulePrefix) ||
         (!pattern.contains('*') && !rules_named_by(pattern).empty());
}

/// The names in the parentheses that start `rest`; with none, everything.
llvm::SmallVector<llvm::StringRef> names_in(llvm::StringRef rest) {
  rest = rest.take_until([](char c) { return c == '\n' || c == '\r'; });
  // clang-tidy takes "NOLINT (x)" for a bare NOLINT, which its writer cannot have meant.
  if (rest.ltrim().starts_with("(" + std::string(kRulePrefix))) rest = rest.ltrim();
  if (!rest.consume_front("(") || !rest.contains(')')) return {"*"};
  llvm::SmallVector<llvm::StringRef> names;
  llvm::SplitString(rest.split(')').first, names, ", \t");
  return names;
}

}  // namespace

Nolints::Nolints(const std::string& path, std::string_view source) {
  if (source.find(kKeyword) == std::string_view::npos) return;
  const std::vector<std::string_view> lines = text::lines(source);
  project::Lexer lexer(source);
  for (auto token = lexer.next(); token.kind != project::TokenKind::kEnd; token = lexer.next()) {
    llvm::StringRef rest = token.kind == project::TokenKind::kComment ? token.text : "";
    while (rest.contains(kKeyword)) {
      rest = rest.substr(rest.find(kKeyword));
      const llvm::StringRef keyword = rest.take_while(llvm::isAlpha);
      rest = rest.drop_front(keyword.size());
      const auto next_line = std::ranges::upper_bound(
          lines, keyword.data(), {}, [](std::string_view line) { return line.data(); });
      Comment comment{.at = {path, static_cast<uint32_t>(next_line - lines.begin()),
                             static_cast<uint32_t>(keyword.data() - next_line[-1].data() + 1),
                             static_cast<uint32_t>(keyword.size())},
                      .keyword = keyword.str()};
      for (const llvm::StringRef name : names_in(rest)) comment.names.push_back({name.str()});
      add(std::move(comment));
    }
  }
}

void Nolints::add(Comment comment) {
  const uint32_t line = comment.at.line;
  if (comment.keyword == "NOLINT" || comment.keyword == "NOLINTNEXTLINE") {
    comment.first_line = comment.last_line = comment.keyword == "NOLINT" ? line : line + 1;
  } else if (comment.keyword == "NOLINTEND") {
    for (Comment& open : llvm::reverse(comments_)) {
      if (open.keyword == "NOLINTBEGIN" && open.last_line == 0 &&
          std::ranges::is_permutation(open.names, comment.names, {}, &Name::pattern,
                                      &Name::pattern)) {
        open.first_line = open.at.line;
        open.last_line = line;
        return;
      }
    }
  } else if (comment.keyword != "NOLINTBEGIN") {
    return;
  }
  comments_.push_back(std::move(comment));
}

bool Nolints::silence(std::string_view rule, uint32_t line) {
  bool is_silenced = false;
  for (Comment& comment : comments_) {
    if (line < comment.first_line || line > comment.last_line) continue;
    // The last name that matches decides, and "-name" takes a rule back.
    for (Name& name : llvm::reverse(comment.names)) {
      llvm::StringRef pattern = name.pattern;
      const bool is_negative = pattern.consume_front("-");
      if (!matches(pattern, rule)) continue;
      name.is_used = true;
      is_silenced = is_silenced || !is_negative;
      break;
    }
  }
  return is_silenced;
}

std::vector<Note> Nolints::mistakes() const {
  std::vector<Note> found;
  for (const Comment& comment : comments_) {
    for (const Name& name : comment.names) {
      if (!is_for_trainlint(name.pattern)) continue;
      if (comment.last_line == 0) {
        found.push_back(
            {comment.at,
             fmt::format("{} has no {} with the same names", comment.keyword,
                         comment.keyword == "NOLINTEND" ? "NOLINTBEGIN" : "NOLINTEND")});
        break;
      }
      if (rules_named_by(name.pattern).empty()) {
        const std::string rule = name.pattern.substr(kRulePrefix.size());
        found.push_back(
            {comment.at, fmt::format("{} names the unknown rule '{}'{}", comment.keyword, rule,
                                     text::did_you_mean(rule, rules_named_by("*")))});
      }
    }
  }
  return found;
}

std::vector<Finding> Nolints::unused(const std::vector<std::string>& rules_run) const {
  const auto has_run = [&](std::string_view rule) { return llvm::is_contained(rules_run, rule); };
  std::vector<Finding> found;
  for (const Comment& comment : comments_) {
    std::vector<std::string> idle;
    for (const auto& [pattern, is_used] : comment.names) {
      if (!is_used && is_for_trainlint(pattern) && llvm::all_of(rules_named_by(pattern), has_run)) {
        idle.push_back(pattern);
      }
    }
    if (idle.empty()) continue;
    found.push_back(
        {.rule = std::string(rules::kUnusedNolint.name),
         .at = comment.at,
         .message = fmt::format("{}({}) silences nothing", comment.keyword, llvm::join(idle, ", ")),
         .help = "remove it, or move it to the line that a finding points to"});
  }
  return found;
}

}  // namespace trainlint::report
