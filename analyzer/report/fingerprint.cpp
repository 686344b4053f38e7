#include "analyzer/report/fingerprint.h"

#include <fmt/format.h>

#include <map>

#include "analyzer/project/lexer.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"

namespace trainlint::report {

std::string tokens_of(std::string_view line) {
  using project::TokenKind;
  std::string code;
  bool follows_word = false;
  project::Lexer lexer(line);
  for (auto token = lexer.next(); token.kind != TokenKind::kEnd; token = lexer.next()) {
    if (token.kind == TokenKind::kComment) continue;
    const bool is_word = token.kind == TokenKind::kWord || token.kind == TokenKind::kLiteral;
    if (is_word && follows_word) code += ' ';
    code += token.text;
    follows_word = is_word;
  }
  return code;
}

Identity identity_of(const Finding& finding, const SourceLines& sources,
                     const std::string& folder) {
  return {text::valid_utf8(paths::relative(finding.at.file, folder)), finding.rule,
          text::valid_utf8(finding.function),
          text::valid_utf8(tokens_of(sources.line(finding.at.file, finding.at.line)))};
}

std::vector<std::string> fingerprints(const std::vector<Finding>& findings,
                                      const SourceLines& sources, const std::string& folder) {
  std::map<Identity, unsigned> seen;
  std::vector<std::string> hashes;
  hashes.reserve(findings.size());
  for (const Finding& finding : findings) {
    const Identity id = identity_of(finding, sources, folder);
    const std::string hash =
        text::digest(fmt::format("{}\n{}\n{}\n{}", id.file, id.rule, id.function, id.code));
    hashes.push_back(fmt::format("{}:{}", hash, ++seen[id]));
  }
  return hashes;
}

}  // namespace trainlint::report
