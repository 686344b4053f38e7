#include "analyzer/frontend/recovery/tokens.h"

#include <gtest/gtest.h>

#include <sstream>

namespace trainlint::frontend {
namespace {

Tokens split(const std::string& text) {
  std::istringstream words(text);
  std::vector<Token> tokens;
  for (std::string word; words >> word;) {
    tokens.push_back(
        {std::isalnum(word[0]) != 0 ? TokenKind::kIdentifier : TokenKind::kPunctuation, word});
  }
  return Tokens(std::move(tokens));
}

std::string after_first_statement(const std::string& text) {
  const Tokens tokens = split(text);
  return tokens[tokens.after_statement(0)].text;
}

TEST(Tokens, FindTheEndOfAStatement) {
  EXPECT_EQ(after_first_statement("if ( a ) b ; else if ( c ) { } else d ; next"), "next");
  EXPECT_EQ(after_first_statement("do { } while ( a ) ; next"), "next");
  EXPECT_EQ(after_first_statement("for ( ; ; ) try { } catch ( a ) { } next"), "next");
  EXPECT_EQ(after_first_statement("f ( [ ] { a ; } ) ; next"), "next");
}

TEST(Tokens, ABraceClosesAHalfTypedCall) {
  EXPECT_EQ(after_first_statement("{ f ( a ; } next"), "next");
}

TEST(Tokens, TellTemplateArgumentsFromComparisons) {
  EXPECT_EQ(split("< a :: b < c >> (").after_template_arguments(0), 7U);
  EXPECT_EQ(split("< a && b > c").after_template_arguments(0), 0U);
  EXPECT_EQ(split("< a ; b > c").after_template_arguments(0), 0U);
}

}  // namespace
}  // namespace trainlint::frontend
