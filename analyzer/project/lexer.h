#pragma once

#include <cstdint>
#include <string_view>

namespace trainlint::project {

enum class TokenKind : uint8_t {
  kEnd,
  kWord,
  kLiteral,
  kPunctuation,  ///< One character, or "::".
  kComment,
  kDirectiveStart,  ///< The '#'.
  kDirectiveEnd,
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  std::string_view text;  ///< Points into the source.
};

/// Splits C++ into tokens without preprocessing it and without Clang. It accepts any bytes.
class Lexer {
 public:
  explicit Lexer(std::string_view source);
  Token next();
  /// Reads the "name" or <name> of an #include with its delimiters; empty if neither follows.
  std::string_view header_name();

 private:
  Token take(TokenKind kind, size_t length);
  [[nodiscard]] size_t line_length() const;
  [[nodiscard]] size_t quoted_length() const;
  [[nodiscard]] size_t length_through(std::string_view closer, size_t from) const;
  Token word_or_number();

  std::string_view rest_;
  bool at_line_start_ = true;
  bool in_directive_ = false;
};

}  // namespace trainlint::project
