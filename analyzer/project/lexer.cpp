#include "analyzer/project/lexer.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <string>
#include <utility>

#include "analyzer/support/text.h"

namespace trainlint::project {
namespace {

bool is_word_character(char c) { return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c); }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// The length of a backslash and the line end that it cancels at the start of `text`, or 0.
size_t splice_length(std::string_view text) {
  if (text.size() < 2 || text[0] != '\\' || !is_line_end(text[1])) return 0;
  return text.starts_with("\\\r\n") ? 3 : 2;
}

bool is_raw_prefix(std::string_view word) {
  return word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
}

}  // namespace

Lexer::Lexer(std::string_view source) : rest_(text::without_bom(source)) {}

Token Lexer::take(TokenKind kind, size_t length) {
  const Token token{kind, rest_.substr(0, length)};
  rest_.remove_prefix(token.text.size());
  if (kind != TokenKind::kComment) at_line_start_ = false;
  return token;
}

size_t Lexer::line_length() const {
  size_t length = 0;
  while (length < rest_.size() && !is_line_end(rest_[length])) {
    length += std::max<size_t>(1, splice_length(rest_.substr(length)));
  }
  return length;
}

size_t Lexer::quoted_length() const {
  size_t length = 1;
  while (length < rest_.size() && !is_line_end(rest_[length])) {
    if (rest_[length] == rest_.front()) return length + 1;
    length += rest_[length] == '\\' ? std::max<size_t>(2, splice_length(rest_.substr(length))) : 1;
  }
  return length;
}

size_t Lexer::length_through(std::string_view closer, size_t from) const {
  const size_t at = rest_.find(closer, from);
  return at == std::string_view::npos ? rest_.size() : at + closer.size();
}

Token Lexer::word_or_number() {
  const bool is_number = llvm::isDigit(rest_.front());
  size_t length = 1;
  while (length < rest_.size() &&
         (is_word_character(rest_[length]) ||
          (is_number && (rest_[length] == '\'' || rest_[length] == '.')))) {
    ++length;
  }
  if (rest_.substr(length).starts_with('"') && is_raw_prefix(rest_.substr(0, length))) {
    constexpr size_t kLongestDelimiter = 16;
    const std::string_view head = rest_.substr(length + 1, kLongestDelimiter + 1);
    if (const size_t open = head.find('('); open != std::string_view::npos) {
      const std::string closer = ")" + std::string(head.substr(0, open)) + "\"";
      return take(TokenKind::kLiteral, length_through(closer, length + 1 + open));
    }
  }
  return take(is_number ? TokenKind::kLiteral : TokenKind::kWord, length);
}

Token Lexer::next() {
  while (!rest_.empty() && !(in_directive_ && is_line_end(rest_.front()))) {
    const char c = rest_.front();
    if (llvm::isSpace(c)) {
      at_line_start_ = at_line_start_ || is_line_end(c);
      rest_.remove_prefix(1);
    } else if (const size_t splice = splice_length(rest_); splice > 0) {
      rest_.remove_prefix(splice);
    } else if (is_word_character(c)) {
      return word_or_number();
    } else if (c == '"' || c == '\'') {
      return take(TokenKind::kLiteral, quoted_length());
    } else if (rest_.starts_with("//")) {
      return take(TokenKind::kComment, line_length());
    } else if (rest_.starts_with("/*")) {
      return take(TokenKind::kComment, length_through("*/", 2));
    } else if (c == '#' && at_line_start_) {
      in_directive_ = true;
      return take(TokenKind::kDirectiveStart, 1);
    } else {
      return take(TokenKind::kPunctuation, rest_.starts_with("::") ? 2 : 1);
    }
  }
  return take(std::exchange(in_directive_, false) ? TokenKind::kDirectiveEnd : TokenKind::kEnd, 0);
}

std::string_view Lexer::header_name() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
  if (!rest_.starts_with('"') && !rest_.starts_with('<')) return {};
  const size_t end = rest_.find_first_of(rest_.front() == '<' ? ">\r\n" : "\"\r\n", 1);
  if (end == std::string_view::npos || is_line_end(rest_[end])) return {};
  return take(TokenKind::kLiteral, end + 1).text;
}

}  // namespace trainlint::project
