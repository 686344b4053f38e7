#include "analyzer/frontend/recovery/tokens.h"

#include <llvm/ADT/STLExtras.h>

namespace trainlint::frontend {

Tokens::Tokens(std::vector<Token> tokens)
    : tokens_(std::move(tokens)), group_ends_(size(), size()) {
  std::vector<size_t> open;
  for (size_t i = 0; i < size(); ++i) {
    if (opens_group(i)) {
      open.push_back(i);
      continue;
    }
    group_ends_[i] = i + 1;
    // A brace also ends the parentheses that half-typed code left open inside it.
    for (; is(i, "}") && !open.empty() && !is(open.back(), "{"); open.pop_back()) {
      group_ends_[open.back()] = i;
    }
    if (closes_group(i) && !open.empty() && is(i, "}") == is(open.back(), "{")) {
      group_ends_[open.back()] = i + 1;
      open.pop_back();
    }
  }
}

bool Tokens::is(size_t index, std::string_view text) const {
  const Token& token = (*this)[index];
  return token.kind != TokenKind::kString && token.text == text;
}

bool Tokens::opens_group(size_t index) const {
  return is(index, "(") || is(index, "[") || is(index, "{");
}

bool Tokens::closes_group(size_t index) const {
  return index >= size() || is(index, ")") || is(index, "]") || is(index, "}");
}

size_t Tokens::after(size_t index) const { return index < size() ? group_ends_[index] : size(); }

size_t Tokens::find(size_t index, std::string_view text) const {
  while (!closes_group(index) && !is(index, text)) index = after(index);
  return index;
}

size_t Tokens::after_statement(size_t index) const {
  while (is(index, "[") && is(index + 1, "[")) index = after(index);
  while (is(index, "if")) {
    index = after_statement(after(find(index, "(")));
    if (!is(index, "else")) return index;
    ++index;
  }
  if (is(index, "{")) return after(index);
  if (is(index, "for") || is(index, "while") || is(index, "switch")) {
    return after_statement(after(index + 1));
  }
  if (is(index, "try")) {
    for (index = after(index + 1); is(index, "catch");) index = after(after(index + 1));
    return index;
  }
  if (is(index, "case") || is(index, "default")) return after_statement(find(index, ":") + 1);
  index = find(is(index, "do") ? after_statement(index + 1) : index, ";");
  return is(index, ";") ? index + 1 : index;
}

size_t Tokens::after_template_arguments(size_t index) const {
  if (!is(index, "<")) return 0;
  int depth = 0;
  for (; !closes_group(index); index = after(index)) {
    const Token& token = (*this)[index];
    if (token.kind == TokenKind::kString) return 0;
    if (token.kind != TokenKind::kPunctuation) continue;
    if (token.text == "<") {
      ++depth;
    } else if (token.text == ">" || token.text == ">>") {
      depth -= static_cast<int>(token.text.size());
      if (depth <= 0) return index + 1;
    } else if (token.text == "&&") {
      if (!is(index + 1, ">") && !is(index + 1, ",")) return 0;
    } else if (!llvm::is_contained<std::string_view, std::string_view>(
                   {"::", ",", "*", "&", "(", "[", "...", "+", "-"}, token.text)) {
      return 0;
    }
  }
  return 0;
}

}  // namespace trainlint::frontend
