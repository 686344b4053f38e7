#include "analyzer/optimize/statements.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <initializer_list>
#include <span>

#include "analyzer/project/lexer.h"

namespace trainlint::optimize {
namespace {

using project::Token;
using project::TokenKind;
using Tokens = std::span<const Token>;

constexpr int kMaxNesting = 200;

bool is_one_of(const Token& token, std::initializer_list<std::string_view> texts) {
  return llvm::is_contained(texts, token.text);
}

int bracket_change(const Token& token) {
  if (is_one_of(token, {"(", "[", "{"})) return 1;
  return is_one_of(token, {")", "]", "}"}) ? -1 : 0;
}

bool starts_control(const Token& token) {
  return is_one_of(token, {"if", "for", "while", "do", "switch", "try", "{"});
}

/// Without comments. A directive is one token.
std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  project::Lexer lexer(text);
  bool in_directive = false;
  for (Token token = lexer.next(); token.kind != TokenKind::kEnd; token = lexer.next()) {
    if (token.kind == TokenKind::kComment) continue;
    if (token.kind == TokenKind::kDirectiveEnd) {
      in_directive = false;
    } else if (in_directive) {
      tokens.back().text = {tokens.back().text.begin(), token.text.end()};
    } else {
      tokens.push_back(token);
      in_directive = token.kind == TokenKind::kDirectiveStart;
    }
  }
  return tokens;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), tokens_(tokens_of(text)) {}

  Block file(bool runs) {
    Block block{.end = text_.size(), .runs = runs};
    while (next_ < tokens_.size()) block.statements.push_back(statement(runs, 0));
    return block;
  }

 private:
  [[nodiscard]] size_t begin_of(size_t token) const {
    return token < tokens_.size() ? tokens_[token].text.data() - text_.data() : text_.size();
  }
  [[nodiscard]] size_t end_of(size_t token) const {
    return begin_of(token) + tokens_[token].text.size();
  }
  [[nodiscard]] bool comes(std::initializer_list<std::string_view> texts) const {
    return next_ < tokens_.size() && is_one_of(tokens_[next_], texts);
  }
  [[nodiscard]] Tokens tokens_since(size_t first) const {
    return Tokens(tokens_).subspan(first, next_ - first);
  }

  /// Whether the braces that open at the next token hold statements, and not values.
  [[nodiscard]] bool opens_body() const {
    int depth = 0;
    int parentheses = 0;
    for (size_t at = next_; at < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      if (token.text == ";" && parentheses == 0) return true;
      parentheses += is_one_of(token, {"(", ")"}) ? bracket_change(token) : 0;
      depth += bracket_change(token);
      if (depth <= 0) break;
    }
    return next_ == 0 || is_one_of(tokens_[next_ - 1], {")", "else", "do", "try", "const",
                                                        "override", "noexcept", ";", "}"});
  }

  [[nodiscard]] bool line_ends_after_next() const {
    return llvm::StringRef(text_).slice(end_of(next_), begin_of(next_ + 1)).find_first_of("\r\n") !=
           llvm::StringRef::npos;
  }

  static bool heads_class(Tokens head) {
    for (const Token& token : llvm::reverse(head)) {
      if (is_one_of(token, {")", "]"})) return false;
      if (is_one_of(token, {"class", "struct", "union", "enum", "namespace", "extern"}))
        return true;
    }
    return false;
  }

  /// The next token is its opening brace.
  Block block(bool runs, int nesting) {
    Block block{.begin = end_of(next_++), .runs = runs};
    while (next_ < tokens_.size() && !comes({"}"})) {
      block.statements.push_back(statement(runs, nesting + 1));
    }
    block.end = begin_of(next_);
    next_ = std::min(next_ + 1, tokens_.size());
    return block;
  }

  Statement statement(bool runs, int nesting) {
    const size_t first = next_;
    Statement statement{.begin = begin_of(first)};
    if (tokens_[first].kind == TokenKind::kDirectiveStart || comes({"}"})) {
      ++next_;
    } else if (comes({"case", "default", "public", "protected", "private"})) {
      while (next_ < tokens_.size() && tokens_[next_++].text != ":") {
      }
    } else {
      read_to_end(statement, runs, nesting);
    }
    statement.end = end_of(next_ - 1);
    return statement;
  }

  void read_to_end(Statement& statement, bool runs, int nesting) {
    const size_t first = next_;
    const bool is_control = starts_control(tokens_[first]);
    const bool is_do = comes({"do"});
    bool in_expression = comes({"return"});
    for (int depth = 0; next_ < tokens_.size() && (depth > 0 || !comes({"}"}));) {
      const bool is_lambda = depth > 0 || in_expression;
      if (comes({"{"}) && nesting < kMaxNesting && opens_body() &&
          (!is_lambda || line_ends_after_next())) {
        statement.blocks.push_back(block(is_lambda || !heads_class(tokens_since(first)), nesting));
        if (is_lambda || is_do || comes({"else", "catch", ";"})) continue;
        return;
      }
      const Token& token = tokens_[next_++];
      depth = std::max(0, depth + bracket_change(token));
      if (depth > 0) continue;
      if (token.text == ";" && !(is_control && comes({"else"}))) return;
      if (token.text == ";") in_expression = false;
      if (runs && is_one_of(token, {"=", "return"})) in_expression = true;
    }
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
};

/// Skips a name such as a::b<c>::d.
Tokens after_name(Tokens tokens) {
  bool wants_word = true;
  while (!tokens.empty()) {
    const Token& token = tokens.front();
    if (token.text == "<" && tokens.size() > 1 && tokens[1].text != "<") {
      int depth = 0;
      do {
        depth +=
            static_cast<int>(tokens.front().text == "<") - (tokens.front().text == ">" ? 1 : 0);
        tokens = tokens.subspan(1);
      } while (depth > 0 && !tokens.empty());
      continue;
    }
    if (token.text != "::" && (!wants_word || token.kind != TokenKind::kWord)) break;
    wants_word = token.text == "::";
    tokens = tokens.subspan(1);
  }
  return tokens;
}

bool is_declaration(Tokens tokens) {
  if (tokens.empty() || starts_control(tokens.front()) ||
      is_one_of(tokens.front(), {"return", "throw", "delete", "goto"})) {
    return false;
  }
  if (tokens.front().text == "auto" || tokens.front().kind == TokenKind::kDirectiveStart)
    return true;
  const Tokens rest = after_name(tokens);
  return rest.size() < tokens.size() && rest.size() > 1 &&
         (rest[0].kind == TokenKind::kWord ||
          (is_one_of(rest[0], {"&", "*"}) && rest[1].text != "="));
}

std::string_view text_of(const Statement& statement, std::string_view text) {
  return text.substr(statement.begin, statement.end - statement.begin);
}

}  // namespace

Block parse_statements(std::string_view text) { return Parser(text).file(/*runs=*/false); }

bool may_declare(std::string_view statements) {
  return llvm::any_of(Parser(statements).file(/*runs=*/true).statements, [&](const Statement& one) {
    return is_declaration(tokens_of(text_of(one, statements)));
  });
}

std::vector<std::string> cut_at_initializers(std::string_view declaration) {
  const std::vector<Token> tokens = tokens_of(declaration);
  if (!is_declaration(tokens)) return {};
  std::vector<std::string> pieces;
  const char* start = declaration.data();
  const auto cut = [&](const char* end) {
    pieces.push_back(llvm::StringRef(start, end - start).trim().str());
    start = end;
  };
  int depth = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    depth += bracket_change(token);
    if (depth != 0) continue;
    const bool in_initializer = pieces.size() % 2 == 1;
    const bool next_is_declared = token.text == "," && at + 2 < tokens.size() &&
                                  tokens[at + 1].kind == TokenKind::kWord &&
                                  is_one_of(tokens[at + 2], {"=", ";"});
    if (token.text == "=" && !in_initializer) cut(token.text.end());
    if (in_initializer && (token.text == ";" || next_is_declared)) cut(token.text.begin());
    if (token.text == ";" && at + 1 < tokens.size()) return {};
  }
  if (pieces.empty() || pieces.size() % 2 == 1) return {};
  cut(declaration.end());
  return pieces;
}

bool can_be_enclosed(std::string_view statements) {
  int open_conditions = 0;
  for (const Statement& statement : Parser(statements).file(/*runs=*/true).statements) {
    const std::vector<Token> tokens = tokens_of(text_of(statement, statements));
    llvm::StringRef first = tokens.front().text;
    if (first == "case" || (tokens.size() > 1 && tokens[1].text == ":")) return false;
    if (!first.consume_front("#")) continue;
    first = first.ltrim();
    if (first.starts_with("if")) ++open_conditions;
    if ((first.starts_with("el") || first.starts_with("endif")) && open_conditions == 0)
      return false;
    if (first.starts_with("endif")) --open_conditions;
  }
  return open_conditions == 0;
}

}  // namespace trainlint::optimize
