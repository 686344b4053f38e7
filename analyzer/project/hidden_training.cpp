#include "analyzer/project/hidden_training.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <vector>

#include "analyzer/project/lexer.h"

namespace trainlint::project {
namespace {

using Words = std::vector<std::string_view>;

/// A directive, or the code between two, without its comments and parentheses.
struct Piece {
  std::string_view text;
  Words words;
  bool is_directive = false;
};

std::vector<Piece> pieces_of(std::string_view code) {
  std::vector<Piece> pieces(1);
  Lexer lexer(code);
  for (Token token = lexer.next(); token.kind != TokenKind::kEnd; token = lexer.next()) {
    if (token.kind == TokenKind::kDirectiveStart || token.kind == TokenKind::kDirectiveEnd) {
      pieces.push_back(
          {.text = token.text, .is_directive = token.kind == TokenKind::kDirectiveStart});
    } else if (token.kind != TokenKind::kComment && pieces.size() > 1) {
      Piece& piece = pieces.back();
      piece.text = {piece.text.begin(), token.text.end()};
      if (token.text != "(" && token.text != ")") piece.words.push_back(token.text);
    }
  }
  std::erase_if(pieces, [](const Piece& piece) { return piece.words.empty(); });
  return pieces;
}

bool calls_backward(const Words& words) {
  const auto holds = [&](const Words& call) { return !std::ranges::search(words, call).empty(); };
  return holds({".", "backward"}) || holds({"-", ">", "backward"}) ||
         holds({"autograd", "::", "backward"});
}

/// The macro whose absence the directive tests, if that is all that it does.
std::string_view guard_of(const Words& words) {
  const std::string_view name = words.back();
  return words == Words{"ifndef", name} || words == Words{"if", "!", "defined", name} ? name : "";
}

/// An #if whose #endif has not come yet.
struct Conditional {
  const Piece* opening = nullptr;
  const Piece* branch = nullptr;
  bool is_dead = false;     ///< No macro could make the present branch count.
  bool is_decided = false;  ///< Nor any later one.

  void enter(const Piece& directive) {
    const Words& words = directive.words;
    const auto is_literal = [&](std::string_view number, std::string_view name) {
      return words.size() == 2 && words[0].ends_with("if") &&
             (words[1] == number || words[1] == name);
    };
    branch = &directive;
    is_dead = is_decided || is_literal("0", "false");
    is_decided = is_decided || is_literal("1", "true");
  }

  [[nodiscard]] std::string condition() const {
    const auto first_line = [](const Piece* directive) {
      return llvm::StringRef(directive->text).split('\n').first.rtrim().str();
    };
    return branch == opening ? first_line(branch)
                             : first_line(opening) + " ... " + first_line(branch);
  }
};

}  // namespace

std::optional<HiddenTraining> find_hidden_training(std::string_view code, size_t skipped_from) {
  const auto offset_of = [&](const Piece& piece) -> size_t {
    return piece.text.data() - code.data();
  };
  const std::vector<Piece> pieces = pieces_of(code);
  std::vector<Conditional> open;
  std::optional<HiddenTraining> hidden;
  for (const Piece& piece : pieces) {
    const Words& words = piece.words;
    const std::string_view directive = piece.is_directive ? words.front() : "";
    if (directive.starts_with("if")) open.push_back({.opening = &piece});
    if (open.empty()) break;
    const Conditional& outer = open.front();
    const bool was_skipped = offset_of(piece) >= skipped_from;
    if (directive.starts_with("if") || directive.starts_with("el")) {
      open.back().enter(piece);
    } else if (directive == "endif") {
      open.pop_back();
    } else if (was_skipped && directive == "define" && words.size() > 1 &&
               words[1] == guard_of(outer.branch->words)) {
      return std::nullopt;
    } else if (!hidden && std::ranges::none_of(open, &Conditional::is_dead) &&
               calls_backward(words)) {
      if (!was_skipped) return std::nullopt;
      hidden = {offset_of(*outer.branch), outer.condition()};
    }
  }
  return hidden;
}

}  // namespace trainlint::project
